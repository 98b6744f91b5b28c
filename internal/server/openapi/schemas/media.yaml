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
  description: Fits 256 px, fits 800 px, or a full view that any browser shows. Without one, the cleaned original. A video's `tiny` and `thumb` are its poster.
  type: string
  enum: [tiny, thumb, display]

StorageUse:
  type: object
  required: [actorId, bytes, images]
  properties:
    actorId: { $ref: "#/components/schemas/ActorId" }
    bytes: { type: integer }
    images: { type: integer }

Storage:
  type: object
  required: [bytes, images, unfinished, quota, people, disk]
  properties:
    bytes: { type: integer }
    images: { type: integer, description: "How many attachments, of any kind." }
    unfinished: { type: integer, description: The share of `bytes` that uploads under way have taken. }
    quota: { type: integer, description: "Bytes allowed to each person, or 0 for no limit." }
    people: { type: array, items: { $ref: "#/components/schemas/StorageUse" } }
    disk:
      description: "This node's data disk, in bytes."
      type: object
      required: [total, free, reserve, room, low]
      properties:
        total: { type: integer }
        free: { type: integer }
        reserve: { type: integer, description: What uploads leave to the database. }
        room: { type: integer, description: What uploads may still take. }
        low: { type: boolean, description: "The room is under a tenth of the disk, and under 10 GiB." }

MediaLimits:
  type: object
  required: [maxUpload, maxFile, maxAttachments, quota, used, room, posters]
  properties:
    maxUpload: { type: integer, description: The most bytes of a picture. }
    maxFile: { type: integer, description: The most bytes of a clip or a file. }
    maxAttachments: { type: integer, description: In one message. }
    quota: { type: integer, description: 0 for none. }
    used: { type: integer }
    room: { type: integer, description: The largest file that the quota and the server's disk allow now. }
    posters: { type: boolean, description: The server makes the posters of videos. }

PictureChoice:
  type: object
  required: [ref]
  properties:
    ref: { type: string, description: An unsent picture of the caller's. }
