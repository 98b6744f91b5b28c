/api/v1/rooms:
  get:
    operationId: listRooms
    tags: [rooms]
    summary: "List one's rooms"
    responses:
      "200":
        description: Newest activity first.
        content:
          application/json:
            schema:
              type: object
              required: [rooms]
              properties:
                rooms: { type: array, items: { $ref: "#/components/schemas/Room" } }
      default: { $ref: "#/components/responses/Failure" }
  post:
    operationId: createRoom
    tags: [rooms]
    summary: Make a room
    description: Its first members make no events. Not for bots.
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              name: { type: string, maxLength: 100 }
              members: { type: array, items: { $ref: "#/components/schemas/ActorId" } }
              direct:
                $ref: "#/components/schemas/ActorId"
                description: "The other person of a direct room, in place of the fields above."
    responses:
      "200":
        description: "The direct room, which existed already."
        content: { application/json: { schema: { $ref: "#/components/schemas/Room" } } }
      "201":
        description: The new room.
        content: { application/json: { schema: { $ref: "#/components/schemas/Room" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  get:
    operationId: getRoom
    tags: [rooms]
    summary: "Read a room, with its members"
    responses:
      "200":
        description: The room.
        content: { application/json: { schema: { $ref: "#/components/schemas/Room" } } }
      default: { $ref: "#/components/responses/Failure" }
  patch:
    operationId: changeRoom
    tags: [rooms]
    summary: "Change a room, as an owner"
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              name: { type: string, maxLength: 100 }
              maxLevel: { $ref: "#/components/schemas/Level" }
              retentionSeconds: { type: integer, minimum: 0, description: 0 keeps messages for good. }
    responses:
      "200":
        description: The room.
        content: { application/json: { schema: { $ref: "#/components/schemas/Room" } } }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: deleteRoom
    tags: [rooms]
    summary: "Delete a room, as an owner"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/members/{actorId}:
  parameters: [{ $ref: "#/components/parameters/roomId" }, { $ref: "#/components/parameters/actorId" }]
  put:
    operationId: putMember
    tags: [rooms]
    summary: "Add a member or change their role, as an owner"
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              role: { $ref: "#/components/schemas/Role" }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: removeMember
    tags: [rooms]
    summary: "Remove a member as an owner, or leave"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/events:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  post:
    operationId: postEvent
    tags: [rooms]
    summary: "Send, edit, delete or react"
    description: >-
      A key is required, as `clientMessageId` or as the header. The same device, room and key always get the first
      `messageId` and `seq`, whatever the body.
    parameters:
      - name: Idempotency-Key
        in: header
        schema: { $ref: "#/components/schemas/Key" }
    requestBody:
      required: true
      content:
        application/json: { schema: { $ref: "#/components/schemas/WriteCommand" } }
        multipart/form-data: { schema: { $ref: "#/components/schemas/SendForm" } }
    responses:
      "200":
        description: A duplicate. Nothing has changed.
        content: { application/json: { schema: { $ref: "#/components/schemas/Ack" } } }
      "201":
        description: Committed to disk.
        content: { application/json: { schema: { $ref: "#/components/schemas/Ack" } } }
      default: { $ref: "#/components/responses/Failure" }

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
        schema: { type: string, enum: [image] }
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

/api/v1/search:
  get:
    operationId: search
    tags: [rooms]
    summary: "Search one's rooms"
    parameters:
      - name: q
        in: query
        required: true
        schema: { type: string, minLength: 1, maxLength: 200 }
      - name: roomId
        in: query
        schema: { type: string }
      - name: before
        in: query
        schema: { type: string }
      - name: limit
        in: query
        schema: { type: integer, minimum: 1, maximum: 200, default: 20 }
    responses:
      "200":
        description: Newest first.
        content:
          application/json:
            schema:
              type: object
              required: [messages, indexing]
              properties:
                messages: { type: array, items: { $ref: "#/components/schemas/MessageEvent" } }
                next: { type: string, description: "Pass it as `before` for more." }
                indexing: { type: boolean, description: The newest messages have not been searched yet. }
      default: { $ref: "#/components/responses/Failure" }

/chat:
  get:
    operationId: openSocket
    tags: [rooms]
    summary: Open the WebSocket
    description: >-
      Without a valid session the socket is accepted, then closed with 1008. Close codes 1000 and 1008 mean stay
      away; any other means reconnect and resume.
    responses:
      "101": { description: "Each text message is then one `ClientFrame` or one `ServerFrame`." }
      default: { $ref: "#/components/responses/Failure" }
