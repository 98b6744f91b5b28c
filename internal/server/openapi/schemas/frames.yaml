ServerFrame:
  description: What the server sends on the socket. Ignore a type that is not here.
  oneOf:
    - $ref: "#/components/schemas/Event"
    - $ref: "#/components/schemas/Ack"
    - $ref: "#/components/schemas/ErrorFrame"
    - $ref: "#/components/schemas/HistoryFrame"
    - $ref: "#/components/schemas/JoinedFrame"
    - $ref: "#/components/schemas/LeftFrame"
    - $ref: "#/components/schemas/RoomsFrame"
    - $ref: "#/components/schemas/PersonFrame"
    - $ref: "#/components/schemas/PresenceFrame"
    - $ref: "#/components/schemas/TypingFrame"
    - $ref: "#/components/schemas/ReceiptFrame"
    - $ref: "#/components/schemas/PongFrame"

Ack:
  description: The command is committed to disk.
  type: object
  required: [type, roomId, clientMessageId, messageId, seq, duplicate]
  properties:
    type: { const: ack }
    roomId: { type: string }
    clientMessageId: { $ref: "#/components/schemas/Key" }
    messageId: { type: string }
    seq: { $ref: "#/components/schemas/Seq" }
    duplicate: { type: boolean }

ErrorFrame:
  description: "The socket stays open, and the key is not used up."
  type: object
  allOf: [{ $ref: "#/components/schemas/Error" }]
  required: [type]
  properties:
    type: { const: error }
    roomId: { type: string }
    clientMessageId: { type: string }

HistoryFrame:
  type: object
  required: [type, roomId, epoch, reset, messages, through, throughId, more]
  properties:
    type: { const: history }
    roomId: { type: string }
    epoch: { type: string }
    reset: { type: boolean, description: "The messages are the latest page, and replace what the client holds." }
    messages: { type: array, items: { $ref: "#/components/schemas/Event" } }
    through: { $ref: "#/components/schemas/Seq" }
    throughId: { type: string }
    more: { type: boolean, description: "With `reset`, older messages exist. Without, more history frames follow." }

JoinedFrame:
  description: "From here on, each event comes once and in order."
  type: object
  required: [type, roomId, receipts]
  properties:
    type: { const: joined }
    roomId: { type: string }
    receipts: { type: array, items: { $ref: "#/components/schemas/Marks" } }

Marks:
  type: object
  required: [actorId, delivered, read]
  properties:
    actorId: { $ref: "#/components/schemas/ActorId" }
    delivered: { $ref: "#/components/schemas/Seq" }
    read: { $ref: "#/components/schemas/Seq" }

LeftFrame:
  type: object
  required: [type, roomId, reason]
  properties:
    type: { const: left }
    roomId: { type: string }
    reason: { type: string, enum: [unsubscribed, removed, deleted] }

RoomsFrame:
  description: A hint to read the room list again.
  type: object
  required: [type]
  properties:
    type: { const: rooms }
    roomIds: { type: array, items: { type: string }, description: "Only these have changed. Without it, any may have." }

PersonFrame:
  description: "A hint that a person's name, picture or rights have changed."
  type: object
  required: [type, actorId]
  properties:
    type: { const: person }
    actorId: { $ref: "#/components/schemas/ActorId" }

PresenceFrame:
  type: object
  required: [type, roomId, actors]
  properties:
    type: { const: presence }
    roomId: { type: string }
    actors: { type: array, items: { $ref: "#/components/schemas/ActorId" } }

TypingFrame:
  type: object
  required: [type, roomId, actorId]
  properties:
    type: { const: typing }
    roomId: { type: string }
    actorId: { $ref: "#/components/schemas/ActorId" }

ReceiptFrame:
  type: object
  required: [type, roomId, actorId, state, seq]
  properties:
    type: { const: receipt }
    roomId: { type: string }
    actorId: { $ref: "#/components/schemas/ActorId" }
    state: { type: string, enum: [delivered, read] }
    seq: { $ref: "#/components/schemas/Seq" }
    gathered:
      description: "In a crowded room, all the receipts that this frame stands for."
      type: array
      items: { $ref: "#/components/schemas/Marks" }

PongFrame:
  type: object
  required: [type]
  properties:
    type: { const: pong }
