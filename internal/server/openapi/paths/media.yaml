/api/v1/media:
  post:
    operationId: upload
    tags: [media]
    summary: Upload an image
    description: The declared type and name are ignored. Location and other metadata are removed.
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
    summary: Download an image
    description: "An unsent image is its uploader's alone; a sent one is for the room's present members."
    parameters:
      - name: size
        in: query
        schema: { $ref: "#/components/schemas/Size" }
      - name: Range
        in: header
        schema: { type: string }
      - name: If-None-Match
        in: header
        schema: { type: string }
    responses:
      "200":
        description: The image.
        content:
          image/*: {}
      "206":
        description: The range asked for.
        content:
          image/*: {}
      "304": { description: "The caller may still see it, and it has not changed." }
      default: { $ref: "#/components/responses/Failure" }
  head:
    operationId: inspectImage
    tags: [media]
    summary: "Read an image's headers"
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
