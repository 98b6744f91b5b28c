/api/v1/media:
  post:
    operationId: upload
    tags: [media]
    summary: Upload a picture, a clip or a file
    description: Formats are told apart by content. A picture or a clip loses its location and other metadata.
    parameters:
      - name: as
        in: query
        description: Keep unchanged what cannot be cleaned, instead of refusing it.
        schema: { type: string, enum: [file] }
      - name: name
        in: query
        description: The name of a file. Without it, that in the form.
        schema: { type: string }
    requestBody:
      required: true
      content:
        application/octet-stream: {}
        multipart/form-data:
          schema:
            type: object
            required: [file]
            properties:
              file: { type: string, contentMediaType: application/octet-stream }
    responses:
      "201":
        description: "Its reference, for one message of the uploader."
        content: { application/json: { schema: { $ref: "#/components/schemas/Upload" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/media/{ref}:
  parameters: [{ $ref: "#/components/parameters/ref" }]
  get:
    operationId: download
    tags: [media]
    summary: Download an attachment
    description: "An unsent attachment is its uploader's alone; a sent one is for the room's present members."
    parameters:
      - name: size
        in: query
        schema: { $ref: "#/components/schemas/Size" }
      - name: tz
        in: query
        description: The IANA time zone of the date in the suggested file name. Without a known one, UTC.
        schema: { type: string }
      - name: Range
        in: header
        schema: { type: string }
      - name: If-None-Match
        in: header
        schema: { type: string }
    responses:
      "200":
        description: The content. A file is always `application/octet-stream`, to be saved.
        content:
          "*/*": {}
      "206":
        description: The range asked for.
        content:
          "*/*": {}
      "304": { description: "The caller may still see it, and it has not changed." }
      default: { $ref: "#/components/responses/Failure" }
  head:
    operationId: inspectImage
    tags: [media]
    summary: "Read an attachment's headers"
    parameters:
      - name: size
        in: query
        schema: { $ref: "#/components/schemas/Size" }
    responses:
      "200": { description: As for a download. }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: discardUpload
    tags: [media]
    summary: "Discard one's own unsent upload"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/media/limits:
  get:
    operationId: getMediaLimits
    tags: [media]
    summary: Read what one may upload
    responses:
      "200":
        description: The limits.
        content: { application/json: { schema: { $ref: "#/components/schemas/MediaLimits" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/media/{ref}/info:
  parameters: [{ $ref: "#/components/parameters/ref" }]
  get:
    operationId: getMediaInfo
    tags: [media]
    summary: Describe an attachment
    description: Authorized like a download.
    responses:
      "200":
        description: What the store knows of it.
        content: { application/json: { schema: { $ref: "#/components/schemas/MediaInfo" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/media/{ref}/poster:
  parameters: [{ $ref: "#/components/parameters/ref" }]
  put:
    operationId: setPoster
    tags: [media]
    summary: "Give one's own unsent video a poster"
    requestBody:
      required: true
      description: A picture, which is cleaned.
      content:
        application/octet-stream: {}
    responses:
      "204": { description: It is now the video's `thumb` and `tiny`. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/media/{ref}/copy:
  parameters: [{ $ref: "#/components/parameters/ref" }]
  post:
    operationId: copyMedia
    tags: [media]
    summary: Copy an attachment, to forward it
    responses:
      "201":
        description: "An unsent upload of the caller's, which outlives the original."
        content: { application/json: { schema: { $ref: "#/components/schemas/Upload" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/archives:
  post:
    operationId: prepareArchive
    tags: [media]
    summary: Choose attachments to download as one ZIP file
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [refs]
            properties:
              refs: { type: array, minItems: 1, maxItems: 4000, items: { type: string } }
              timeZone:
                { type: string, description: "The IANA time zone of the dates in the names. Without a known one, UTC." }
    responses:
      "201":
        description: Where the caller can fetch it for an hour. What they may not read is left out.
        content:
          application/json:
            schema:
              type: object
              required: [url, name, count, bytes]
              properties:
                url: { type: string, description: A path from the host's root. }
                name: { type: string }
                count: { type: integer }
                bytes: { type: integer, description: Of the attachments together. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/archives/{archiveId}:
  parameters: [{ name: archiveId, in: path, required: true, schema: { type: string } }]
  get:
    operationId: downloadArchive
    tags: [media]
    summary: Download the chosen attachments
    responses:
      "200":
        description: The originals that the caller may still read.
        content:
          application/zip: {}
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/storage:
  get:
    operationId: getStorage
    tags: [admin]
    summary: Read how much the attachments take, and what room is left
    responses:
      "200":
        description: "In all, and for each person."
        content: { application/json: { schema: { $ref: "#/components/schemas/Storage" } } }
      default: { $ref: "#/components/responses/Failure" }
