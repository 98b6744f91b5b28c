/api/v1/rooms:
  get:
    operationId: listRooms
    tags: [rooms]
    summary: "List one's rooms"
    parameters:
      - name: limit
        in: query
        description: Without it, all of them.
        schema: { type: integer, minimum: 1, maximum: 200 }
      - name: before
        in: query
        schema: { type: string }
      - name: roomId
        in: query
        description: Only these.
        schema: { type: array, items: { type: string }, maxItems: 200 }
    responses:
      "200":
        description: Newest activity first.
        content:
          application/json:
            schema:
              type: object
              required: [rooms, unread]
              properties:
                rooms: { type: array, items: { $ref: "#/components/schemas/Room" } }
                next: { type: string, description: "Pass it as `before` for more." }
                unread: { type: integer, description: "The sum over all of one's rooms." }
                gone: { type: array, items: { $ref: "#/components/schemas/GoneRoom" } }
      default: { $ref: "#/components/responses/Failure" }
  post:
    operationId: createRoom
    tags: [rooms]
    summary: Make a room
    description: Its first members make no events. Not for bots.
    parameters:
      - name: Idempotency-Key
        in: header
        description: "In place of `clientRoomId`."
        schema: { $ref: "#/components/schemas/Key" }
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              name: { type: string, maxLength: 100 }
              members: { type: array, items: { $ref: "#/components/schemas/ActorId" } }
              clientRoomId: { type: string, maxLength: 128, description: The same person and key get the same room. }
              direct:
                $ref: "#/components/schemas/ActorId"
                description: "The other person of a direct room, in place of the fields above."
    responses:
      "200":
        description: The room that this pair or key has already.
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
    parameters:
      - name: confirmed
        in: query
        description: "With `false`, a shorter retention is refused with 409, so that a person can be asked first."
        schema: { type: boolean, default: true }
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
    parameters:
      - name: confirmed
        in: query
        description: "With `false`, the last member's leaving is refused with 409, so that a person can be asked first."
        schema: { type: boolean, default: true }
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
