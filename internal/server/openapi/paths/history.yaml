/api/v1/rooms/{roomId}/messages:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  get:
    operationId: getPage
    tags: [rooms]
    summary: Read a page of history
    parameters:
      - name: before
        in: query
        description: The page that ends before this seq.
        schema: { $ref: "#/components/schemas/Seq" }
      - name: after
        in: query
        description: "The page that starts after this seq. Not with `before`."
        schema: { $ref: "#/components/schemas/Seq" }
      - name: limit
        in: query
        schema: { type: integer, minimum: 1, maximum: 200, default: 50 }
      - name: kind
        in: query
        description: "Only messages with such an attachment. `media` is an image or a video."
        schema: { type: string, enum: [image, video, media, audio, file] }
    responses:
      "200":
        description: "The latest page, unless `before` or `after` is given."
        content: { application/json: { schema: { $ref: "#/components/schemas/Page" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/messages/{messageId}:
  parameters: [{ $ref: "#/components/parameters/roomId" }, { $ref: "#/components/parameters/messageId" }]
  get:
    operationId: getMessage
    tags: [rooms]
    summary: Read one message
    responses:
      "200":
        description: The message as it is now.
        content: { application/json: { schema: { $ref: "#/components/schemas/MessageEvent" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/gallery:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  get:
    operationId: getGallery
    tags: [rooms]
    summary: "Outline a room's photos and videos by date"
    parameters:
      - name: timeZone
        in: query
        schema: { type: string, default: UTC }
    responses:
      "200":
        description: "Runs of at most 200 messages, in the log's order. Read one with `kind=media`."
        content:
          application/json:
            schema:
              type: object
              required: [days, epoch, through]
              properties:
                days:
                  type: array
                  items:
                    type: object
                    required: [date, count, firstSeq, lastSeq]
                    properties:
                      date: { type: string, format: date, description: When they were first sent. }
                      count: { type: integer, description: Photos and videos. }
                      firstSeq: { $ref: "#/components/schemas/Seq" }
                      lastSeq: { $ref: "#/components/schemas/Seq" }
                epoch: { type: string }
                through: { $ref: "#/components/schemas/Seq" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/import:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  get:
    operationId: getImportProgress
    tags: [rooms]
    summary: See how far an import has got
    responses:
      "200":
        description: The last position stored.
        content: { application/json: { schema: { $ref: "#/components/schemas/ImportProgress" } } }
      default: { $ref: "#/components/responses/Failure" }
  post:
    operationId: importMessages
    tags: [rooms]
    summary: "Append another chat's messages, as an owner"
    description: All or none, in at most 4 MiB. They ring nobody and count as read.
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [source, messages]
            properties:
              source: { type: string, maxLength: 32 }
              messages: { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/ImportMessage" } }
    responses:
      "200":
        description: The last position stored.
        content: { application/json: { schema: { $ref: "#/components/schemas/ImportProgress" } } }
      default: { $ref: "#/components/responses/Failure" }
