Attachment:
  description: "As the server measured it, upright. Audio and files have width and height 0."
  type: object
  required: [ref, mediaType, width, height]
  properties:
    ref: { type: string }
    mediaType: { type: string, description: "A file's is always `application/octet-stream`." }
    width: { type: integer, minimum: 0 }
    height: { type: integer, minimum: 0 }
    durationMs: { type: integer, description: A clip's length. }

MediaInfo:
  type: object
  allOf: [{ $ref: "#/components/schemas/Attachment" }]
  required: [bytes, kind, cleaned]
  properties:
    bytes: { type: integer }
    kind: { type: string, enum: [image, video, audio, file] }
    cleaned: { type: boolean, description: "False for a file, which is stored as it came." }
    name: { type: string, description: A file's name. }
    poster: { type: boolean, description: A video has the sizes `thumb` and `tiny`. }
    converting: { type: boolean, description: A clip's `display` is still being made. Until then it is the original. }

Upload:
  type: object
  allOf: [{ $ref: "#/components/schemas/MediaInfo" }]
  required: [removed]
  properties:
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
