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

SignedIn:
  type: object
  allOf: [{ $ref: "#/components/schemas/Session" }]
  properties:
    roomId: { type: string, description: The room that the invitation led to. }
    passwordResets: { type: array, items: { $ref: "#/components/schemas/PasswordReset" } }

PasswordReset:
  description: One that this session has not dismissed.
  type: object
  required: [by, byName, at]
  properties:
    by: { type: string, description: "The administrator, or empty for the command line." }
    byName: { type: string }
    at: { $ref: "#/components/schemas/Time" }

WebAuthn:
  description: Options or a credential, in the JSON form of Web Authentication Level 3.
  type: object
  additionalProperties: true

Passkey:
  type: object
  required: [passkeyId, name, createdAt, usedAt]
  properties:
    passkeyId: { type: string }
    name: { type: string }
    createdAt: { $ref: "#/components/schemas/Time" }
    usedAt: { $ref: "#/components/schemas/Time" }

Proof:
  description: One of the caller's credentials, unless they gave one in the last five minutes.
  type: object
  properties:
    password: { type: string }
    passkey: { $ref: "#/components/schemas/WebAuthn" }

Deletion:
  type: object
  allOf: [{ $ref: "#/components/schemas/Proof" }]
  required: [messages]
  properties:
    messages: { type: string, enum: [keep, delete] }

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
    passwordResets: { type: array, items: { $ref: "#/components/schemas/PasswordReset" } }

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
    deleted: { type: boolean }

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
  required: [invitationId, label, admin, uses, used, toRoom, newcomers, createdBy, createdAt, expiresAt]
  properties:
    invitationId: { type: string }
    label: { type: string }
    uses: { type: integer }
    used: { type: integer }
    toRoom: { type: boolean }
    newcomers: { type: boolean, description: It makes accounts. }
    admin: { type: boolean }
    createdBy: { $ref: "#/components/schemas/ActorId" }
    createdAt: { $ref: "#/components/schemas/Time" }
    expiresAt: { $ref: "#/components/schemas/Time" }
    url: { type: string, description: Only when it has just been made. }

Settings:
  type: object
  required: [ownersInviteNewcomers, problems]
  properties:
    ownersInviteNewcomers: { type: boolean, description: "Any owner's link to a room can make accounts." }
    problems:
      type: array
      items:
        type: object
        required: [kind, detail]
        properties:
          kind: { type: string, enum: [loopback, no_https, certificate] }
          detail: { type: string, description: "The public URL, or why the certificate could not be had." }
