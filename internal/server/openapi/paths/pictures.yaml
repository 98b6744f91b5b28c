/api/v1/pictures:
  get:
    operationId: listPictures
    tags: [media]
    summary: "List the pictures of people and of one's rooms"
    description: Ask again after a `person` or `rooms` frame.
    responses:
      "200":
        description: The reference of each, by the ID of its person or room.
        content:
          application/json:
            schema:
              type: object
              required: [people, rooms]
              properties:
                people: { type: object, additionalProperties: { type: string } }
                rooms: { type: object, additionalProperties: { type: string } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/people/{actorId}/picture:
  parameters: [{ $ref: "#/components/parameters/actorId" }]
  put:
    operationId: setPersonPicture
    tags: [media]
    summary: Give a person a picture
    description: By that person or an administrator. Everyone who is signed in can see it.
    requestBody:
      required: true
      content: { application/json: { schema: { $ref: "#/components/schemas/PictureChoice" } } }
    responses:
      "204": { description: Done. Any earlier picture is deleted. }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: removePersonPicture
    tags: [media]
    summary: "Delete a person's picture"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/picture:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  put:
    operationId: setRoomPicture
    tags: [media]
    summary: Give a room a picture
    description: By an owner. The room's members can see it.
    requestBody:
      required: true
      content: { application/json: { schema: { $ref: "#/components/schemas/PictureChoice" } } }
    responses:
      "204": { description: Done. Any earlier picture is deleted. }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: removeRoomPicture
    tags: [media]
    summary: "Delete a room's picture"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }
