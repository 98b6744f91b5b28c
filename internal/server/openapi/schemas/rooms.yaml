Seq:
  description: An event's place in its room. The first is 1, and there is no gap.
  type: integer
  format: int64
  minimum: 0

Role:
  type: string
  enum: [owner, member]

Room:
  type: object
  required: [roomId, name, epoch, lastSeq, unread, readSeq, joinedSeq, role, maxLevel, retentionSeconds, direct]
  properties:
    roomId: { type: string }
    name: { type: string, description: "In a direct room, the other person's display name." }
    epoch: { type: string, description: It changes when a backup is restored. }
    lastSeq: { $ref: "#/components/schemas/Seq" }
    unread: { type: integer }
    readSeq: { $ref: "#/components/schemas/Seq" }
    joinedSeq: { $ref: "#/components/schemas/Seq", description: The last event from before one was added. }
    role: { $ref: "#/components/schemas/Role" }
    maxLevel: { $ref: "#/components/schemas/Level" }
    retentionSeconds: { type: integer }
    direct: { type: boolean }
    peer: { $ref: "#/components/schemas/ActorId" }
    last: { $ref: "#/components/schemas/MessageEvent" }
    members: { type: array, items: { $ref: "#/components/schemas/Member" }, description: Not in the room list. }

Member:
  type: object
  required: [actorId, displayName, role]
  properties:
    actorId: { $ref: "#/components/schemas/ActorId" }
    displayName: { $ref: "#/components/schemas/DisplayName" }
    role: { $ref: "#/components/schemas/Role" }
    bot: { type: boolean }
    disabled: { type: boolean }

GoneRoom:
  description: "A room that was asked for by ID, and that one is no longer in."
  type: object
  required: [roomId, reason, by]
  properties:
    roomId: { type: string }
    reason: { type: string, enum: [left, removed, deleted] }
    by: { $ref: "#/components/schemas/ActorId" }

Page:
  description: "Oldest first, with the edits, deletions and reactions up to `through` applied."
  type: object
  required: [messages, more, newer, epoch, through]
  properties:
    messages:
      type: array
      items:
        oneOf:
          - $ref: "#/components/schemas/MessageEvent"
          - $ref: "#/components/schemas/MemberEvent"
          - $ref: "#/components/schemas/RoomEvent"
    more: { type: boolean, description: Older ones exist. }
    newer: { type: boolean, description: Later ones exist. }
    epoch: { type: string }
    through: { $ref: "#/components/schemas/Seq" }

Event:
  description: "One entry of a room's log."
  oneOf:
    - $ref: "#/components/schemas/MessageEvent"
    - $ref: "#/components/schemas/EditEvent"
    - $ref: "#/components/schemas/DeleteEvent"
    - $ref: "#/components/schemas/ReactEvent"
    - $ref: "#/components/schemas/MemberEvent"
    - $ref: "#/components/schemas/RoomEvent"

Envelope:
  type: object
  required: [roomId, epoch, seq, messageId, actorId, time]
  properties:
    roomId: { type: string }
    epoch: { type: string }
    seq: { $ref: "#/components/schemas/Seq" }
    messageId: { type: string }
    actorId: { type: string, description: Empty when the server acted by itself. }
    time: { $ref: "#/components/schemas/Time" }
    clientMessageId: { type: string, description: Only for the device that sent it. }

MessageEvent:
  type: object
  allOf: [{ $ref: "#/components/schemas/Envelope" }]
  required: [type, kind, text, attachments]
  properties:
    type: { const: message }
    kind: { type: string, enum: [text, image, video, audio, file], description: That of the first attachment. }
    text: { type: string }
    attachments: { type: array, items: { $ref: "#/components/schemas/Attachment" } }
    replyTo: { type: string }
    sensitive: { type: boolean }
    edited: { type: boolean }
    deleted: { type: boolean, description: Its text and attachments are then empty. }
    reactions: { type: array, items: { $ref: "#/components/schemas/Reaction" } }
    forwarded: { type: boolean }
    imported: { $ref: "#/components/schemas/Imported" }
    hook:
      description: "The incoming hook that posted it. The `actorId` is then one that no account can have."
      type: object
      required: [hookId, name]
      properties:
        hookId: { type: string }
        name: { type: string }

Reaction:
  type: object
  required: [emoji, actors]
  properties:
    emoji: { type: string }
    actors: { type: array, items: { $ref: "#/components/schemas/ActorId" } }

EditEvent:
  type: object
  allOf: [{ $ref: "#/components/schemas/Envelope" }]
  required: [type, target, text]
  properties:
    type: { const: edit }
    target: { type: string }
    text: { type: string }

DeleteEvent:
  type: object
  allOf: [{ $ref: "#/components/schemas/Envelope" }]
  required: [type, target]
  properties:
    type: { const: delete }
    target: { type: string }

ReactEvent:
  type: object
  allOf: [{ $ref: "#/components/schemas/Envelope" }]
  required: [type, target, emoji, "on"]
  properties:
    type: { const: react }
    target: { type: string }
    emoji: { type: string }
    "on": { type: boolean }

MemberEvent:
  type: object
  allOf: [{ $ref: "#/components/schemas/Envelope" }]
  required: [type, subject, change]
  properties:
    type: { const: member }
    subject: { $ref: "#/components/schemas/ActorId" }
    change: { type: string, enum: [added, removed, left, promoted, demoted] }

RoomEvent:
  type: object
  allOf: [{ $ref: "#/components/schemas/Envelope" }]
  required: [type, change]
  properties:
    type: { const: room }
    change: { type: string, enum: [renamed, retention] }
    name: { type: string }
    retentionSeconds: { type: integer }
