ClientFrame:
  description: What a client sends on the socket.
  oneOf:
    - $ref: "#/components/schemas/SocketWrite"
    - $ref: "#/components/schemas/RoomCommand"
    - $ref: "#/components/schemas/ResumeCommand"
    - $ref: "#/components/schemas/ReceiptCommand"
    - $ref: "#/components/schemas/PingCommand"

SocketWrite:
  description: On the socket, a write gives the fields that HTTP can leave out.
  type: object
  allOf: [{ $ref: "#/components/schemas/WriteCommand" }]
  required: [version, type, roomId, clientMessageId]

WriteCommand:
  description: A command that becomes an event.
  oneOf:
    - $ref: "#/components/schemas/SendCommand"
    - $ref: "#/components/schemas/EditCommand"
    - $ref: "#/components/schemas/DeleteCommand"
    - $ref: "#/components/schemas/ReactCommand"

Key:
  description: A retry is the same device, room and key, with no time limit.
  type: string
  minLength: 1
  maxLength: 128

Text:
  type: string
  maxLength: 8000

Write:
  type: object
  properties:
    version: { const: 1 }
    roomId: { type: string }
    clientMessageId: { $ref: "#/components/schemas/Key" }

SendCommand:
  description: It needs a text or an attachment.
  type: object
  allOf: [{ $ref: "#/components/schemas/Write" }]
  properties:
    type: { const: send }
    text: { $ref: "#/components/schemas/Text" }
    attachments: { type: array, items: { type: string }, maxItems: 20, description: The refs of uploads. }
    replyTo: { type: string }
    sensitive: { type: boolean, description: Its notification is at most content-free. }
    forwarded: { type: boolean }

EditCommand:
  type: object
  allOf: [{ $ref: "#/components/schemas/Write" }]
  required: [type, target, text]
  properties:
    type: { const: edit }
    target: { type: string }
    text: { $ref: "#/components/schemas/Text" }

DeleteCommand:
  type: object
  allOf: [{ $ref: "#/components/schemas/Write" }]
  required: [type, target]
  properties:
    type: { const: delete }
    target: { type: string }

ReactCommand:
  type: object
  allOf: [{ $ref: "#/components/schemas/Write" }]
  required: [type, target, emoji]
  properties:
    type: { const: react }
    target: { type: string }
    emoji: { type: string }
    "on": { type: boolean, default: true }

SendForm:
  description: A send with its attachments.
  type: object
  properties:
    text: { $ref: "#/components/schemas/Text" }
    file: { type: array, items: { type: string, contentMediaType: application/octet-stream }, maxItems: 20 }
    clientMessageId: { $ref: "#/components/schemas/Key" }
    replyTo: { type: string }
    sensitive: { type: boolean }

RoomCommand:
  type: object
  required: [version, type, roomId]
  properties:
    version: { const: 1 }
    type: { type: string, enum: [join, unsubscribe, typing] }
    roomId: { type: string }

ResumeCommand:
  type: object
  required: [version, type, roomId, epoch, after]
  properties:
    version: { const: 1 }
    type: { const: resume }
    roomId: { type: string }
    epoch: { type: string }
    after: { $ref: "#/components/schemas/Seq" }
    afterId: { type: string, description: "The `messageId` of the event at `after`." }

ReceiptCommand:
  type: object
  required: [version, type, roomId, state, seq]
  properties:
    version: { const: 1 }
    type: { const: receipt }
    roomId: { type: string }
    state: { type: string, enum: [delivered, read] }
    seq: { $ref: "#/components/schemas/Seq" }

PingCommand:
  type: object
  required: [version, type]
  properties:
    version: { const: 1 }
    type: { const: ping }
