Username:
  description: Letters a-z in either case, digits and _, with . or - allowed between them.
  type: string
  minLength: 1
  maxLength: 64

Password:
  type: string
  minLength: 8
  maxLength: 1024

DisplayName:
  type: string
  maxLength: 100

Session:
  type: object
  required: [token, actorId, deviceId]
  properties:
    token: { type: string }
    actorId: { $ref: "#/components/schemas/ActorId" }
    deviceId: { type: string }

Me:
  type: object
  required: [actorId, displayName, admin, bot, deviceId, receipts]
  properties:
    actorId: { $ref: "#/components/schemas/ActorId" }
    displayName: { $ref: "#/components/schemas/DisplayName" }
    admin: { type: boolean }
    bot: { type: boolean }
    deviceId: { type: string }
    receipts: { type: boolean, description: Whether others see what this person has read. }

Device:
  type: object
  required: [deviceId, name, createdAt, lastSeenAt, current]
  properties:
    deviceId: { type: string }
    name: { type: string }
    createdAt: { $ref: "#/components/schemas/Time" }
    lastSeenAt: { $ref: "#/components/schemas/Time" }
    current: { type: boolean }

Person:
  type: object
  required: [actorId, displayName, bot, disabled]
  properties:
    actorId: { $ref: "#/components/schemas/ActorId" }
    displayName: { $ref: "#/components/schemas/DisplayName" }
    bot: { type: boolean }
    disabled: { type: boolean }

Account:
  type: object
  allOf: [{ $ref: "#/components/schemas/Person" }]
  required: [admin, createdAt, signedIn]
  properties:
    admin: { type: boolean }
    createdAt: { $ref: "#/components/schemas/Time" }
    signedIn: { type: boolean, description: "It has a session. For a bot, a token." }

Invitation:
  type: object
  required: [invitationId, admin, createdBy, createdAt, expiresAt]
  properties:
    invitationId: { type: string }
    admin: { type: boolean }
    createdBy: { $ref: "#/components/schemas/ActorId" }
    createdAt: { $ref: "#/components/schemas/Time" }
    expiresAt: { $ref: "#/components/schemas/Time" }
    url: { type: string, description: Only when it has just been made. }
