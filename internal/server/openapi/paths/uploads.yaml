/api/v1/uploads:
  options:
    operationId: describeUploads
    tags: [media]
    summary: Read the tus version, extensions and largest size
    responses:
      "204": { description: "In `Tus-Version`, `Tus-Extension` and `Tus-Max-Size`." }
      default: { $ref: "#/components/responses/Failure" }
  post:
    operationId: startUpload
    tags: [media]
    summary: Start an upload that can be resumed
    description: tus 1.0 with creation, termination and expiration. Size, quota and disk space are checked here.
    parameters:
      - { name: Tus-Resumable, in: header, required: true, schema: { type: string, const: 1.0.0 } }
      - { name: Upload-Length, in: header, required: true, schema: { type: integer, minimum: 0 } }
      - name: Upload-Metadata
        in: header
        description: May hold `as` and `filename`, which mean what `as` and `name` do for `POST /media`.
        schema: { type: string }
    responses:
      "201":
        {
          description: "`Location` is its URL, a path from the host's root. That holds the key to its parts, so keep it secret.",
        }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/uploads/{token}:
  parameters: [{ name: token, in: path, required: true, schema: { type: string } }]
  head:
    operationId: inspectUpload
    tags: [media]
    summary: Ask how much has arrived
    parameters:
      - { name: Tus-Resumable, in: header, required: true, schema: { type: string, const: 1.0.0 } }
    responses:
      "200": { description: "In `Upload-Offset`, beside `Upload-Length`, `Upload-Metadata` and `Upload-Expires`." }
      default: { $ref: "#/components/responses/Failure" }
  patch:
    operationId: extendUpload
    tags: [media]
    summary: Send more bytes
    description: A wrong offset is a `conflict`. The first bytes may show that the format or its size is refused, which ends the upload.
    parameters:
      - { name: Tus-Resumable, in: header, required: true, schema: { type: string, const: 1.0.0 } }
      - { name: Upload-Offset, in: header, required: true, schema: { type: integer, minimum: 0 } }
    requestBody:
      content:
        application/offset+octet-stream: {}
    responses:
      "204": { description: They are stored up to `Upload-Offset`. }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: terminateUpload
    tags: [media]
    summary: Give an upload up
    parameters:
      - { name: Tus-Resumable, in: header, required: true, schema: { type: string, const: 1.0.0 } }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }
  post:
    operationId: overrideUploadMethod
    tags: [media]
    summary: Make one of these calls where its method is blocked
    parameters:
      - {
          name: X-HTTP-Method-Override,
          in: header,
          required: true,
          schema: { type: string, enum: [HEAD, PATCH, DELETE] },
        }
    responses:
      "200": { description: As for HEAD. }
      "204": { description: As for PATCH or DELETE. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/uploads/{token}/finish:
  parameters: [{ name: token, in: path, required: true, schema: { type: string } }]
  post:
    operationId: finishUpload
    tags: [media]
    summary: Clean and store an upload that has all its bytes
    description: A large one takes a while. If the answer is lost, ask again.
    responses:
      "201":
        description: As for `POST /media`. A repeat gives the same reference.
        content: { application/json: { schema: { $ref: "#/components/schemas/Upload" } } }
      default: { $ref: "#/components/responses/Failure" }
