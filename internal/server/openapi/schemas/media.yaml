Attachment:
  description: "As the server measured it, upright."
  type: object
  required: [ref, mediaType, width, height]
  properties:
    ref: { type: string }
    mediaType: { type: string }
    width: { type: integer, minimum: 1 }
    height: { type: integer, minimum: 1 }

Upload:
  type: object
  allOf: [{ $ref: "#/components/schemas/Attachment" }]
  required: [bytes, removed]
  properties:
    bytes: { type: integer }
    removed:
      type: array
      items: { type: string }
      description: "The kinds of metadata that went, such as `location`."

Size:
  description: Fits 256 px, fits 800 px, or a full view that any browser shows. Without one, the cleaned original.
  type: string
  enum: [tiny, thumb, display]

StorageUse:
  type: object
  required: [actorId, bytes, images]
  properties:
    actorId: { $ref: "#/components/schemas/ActorId" }
    bytes: { type: integer }
    images: { type: integer }
