Imported:
  description: "The importer's word on a message from another chat. The event's `actorId` and `time` stay the server's."
  type: object
  required: [source, author, time]
  properties:
    source: { type: string }
    author: { type: string }
    time: { $ref: "#/components/schemas/Time" }
    reactions: { type: array, items: { $ref: "#/components/schemas/ImportedReaction" } }

ImportedReaction:
  type: object
  required: [emoji, count]
  properties:
    emoji: { type: string }
    count: { type: integer }
    authors: { type: array, items: { type: string } }

ImportMessage:
  type: object
  required: [position, author, time]
  properties:
    position: { type: integer, minimum: 1, description: "It rises through the chat. One already passed is skipped." }
    author: { type: string, maxLength: 100 }
    time: { type: string, format: date-time }
    text: { $ref: "#/components/schemas/Text" }
    attachments: { type: array, items: { type: string }, maxItems: 20 }
    replyTo: { type: integer, description: An earlier position. }
    deleted: { type: boolean }
    edited: { type: boolean }
    forwarded: { type: boolean }
    sensitive: { type: boolean }
    reactions: { type: array, items: { $ref: "#/components/schemas/ImportedReaction" } }

ImportProgress:
  type: object
  required: [through]
  properties:
    through: { type: integer }
