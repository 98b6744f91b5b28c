/api/v1/device:
  get:
    operationId: getDevice
    tags: [notifications]
    summary: "Read this device's settings"
    responses:
      "200":
        description: The settings.
        content: { application/json: { schema: { $ref: "#/components/schemas/DeviceSettings" } } }
      default: { $ref: "#/components/responses/Failure" }
  patch:
    operationId: changeDevice
    tags: [notifications]
    summary: "Change this device's settings"
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              level: { $ref: "#/components/schemas/Level" }
              locale: { type: string, description: A language tag. }
              cover: { type: boolean, description: "Whether to take cover pushes, where the server sends them." }
    responses:
      "200":
        description: The settings.
        content: { application/json: { schema: { $ref: "#/components/schemas/DeviceSettings" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/device/push:
  put:
    operationId: setPushTarget
    tags: [notifications]
    summary: "Set this device's one push target"
    description: "The endpoint must be public HTTPS, unless `--push-allow` names its origin."
    requestBody:
      required: true
      content: { application/json: { schema: { $ref: "#/components/schemas/PushTarget" } } }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: removePushTarget
    tags: [notifications]
    summary: "Remove this device's push target"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/device/push/test:
  post:
    operationId: testPush
    tags: [notifications]
    summary: "Ring this device once, now"
    responses:
      "200":
        description: How it went.
        content: { application/json: { schema: { $ref: "#/components/schemas/Outcome" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/notifications:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  get:
    operationId: getRoomChoice
    tags: [notifications]
    summary: "Read one's own choice for a room"
    responses:
      "200":
        description: The choice.
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RoomChoice" }
      default: { $ref: "#/components/responses/Failure" }
  put:
    operationId: setRoomChoice
    tags: [notifications]
    summary: "Change one's own choice for a room"
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              level: { $ref: "#/components/schemas/Level" }
              mentionsOnly: { type: boolean }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/notifications:
  get:
    operationId: listRoomChoices
    tags: [notifications]
    summary: "List one's own choices for rooms"
    responses:
      "200":
        description: "By `roomId`. A room that has the default is left out."
        content:
          application/json:
            schema:
              type: object
              required: [rooms]
              properties:
                rooms: { type: object, additionalProperties: { $ref: "#/components/schemas/RoomChoice" } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/quiet-hours:
  get:
    operationId: getQuietHours
    tags: [notifications]
    summary: "Read one's quiet hours"
    responses:
      "200":
        description: The hours.
        content: { application/json: { schema: { $ref: "#/components/schemas/QuietHours" } } }
      default: { $ref: "#/components/responses/Failure" }
  put:
    operationId: setQuietHours
    tags: [notifications]
    summary: "Replace one's quiet hours"
    requestBody:
      required: true
      content: { application/json: { schema: { $ref: "#/components/schemas/QuietHours" } } }
    responses:
      "200":
        description: The hours.
        content: { application/json: { schema: { $ref: "#/components/schemas/QuietHours" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/notifications:
  get:
    operationId: listDecisions
    tags: [notifications]
    summary: "Learn why a message rang on one's devices, or did not"
    parameters:
      - name: messageId
        in: query
        description: "Without it, the newest 50."
        schema: { type: string }
    responses:
      "200":
        description: "The caller's own."
        content:
          application/json:
            schema:
              type: object
              required: [decisions]
              properties:
                decisions: { type: array, items: { $ref: "#/components/schemas/Decision" } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/notifications/what-if:
  post:
    operationId: whatIf
    tags: [notifications]
    summary: See what a made-up message would show
    requestBody:
      content: { application/json: { schema: { $ref: "#/components/schemas/Supposition" } } }
    responses:
      "200":
        description: Nothing is sent.
        content:
          application/json:
            schema:
              type: object
              required: [level, reason, fields, payload]
              properties:
                level: { $ref: "#/components/schemas/Level" }
                reason: { $ref: "#/components/schemas/Reason" }
                fields: { $ref: "#/components/schemas/Fields" }
                skip:
                  description: Why it would not ring now.
                  type: string
                  enum: [mentions-only, quiet-hours, level-none]
                payload: { oneOf: [{ $ref: "#/components/schemas/Payload" }, { type: "null" }] }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/notifications/notice:
  get:
    operationId: getNotice
    tags: [notifications]
    summary: Get what a visible page may show of a message
    parameters:
      - name: messageId
        in: query
        required: true
        schema: { type: string }
    responses:
      "200":
        description: "Under every limit but the device's."
        content:
          application/json:
            schema:
              type: object
              required: [level, notification]
              properties:
                level: { $ref: "#/components/schemas/Level" }
                notification: { oneOf: [{ $ref: "#/components/schemas/Notification" }, { type: "null" }] }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/events:
  get:
    operationId: followNotifications
    tags: [notifications]
    summary: "Follow this device's notifications as Server-Sent Events"
    description: "`event: notification` carries a `Payload`. `event: resync` says that some were missed."
    responses:
      "200":
        description: The stream.
        content:
          text/event-stream: {}
      default: { $ref: "#/components/responses/Failure" }

/events:
  get:
    operationId: followNotificationsAtRoot
    tags: [notifications]
    summary: The same as /api/v1/events
    responses:
      "200":
        description: The stream.
        content:
          text/event-stream: {}
      default: { $ref: "#/components/responses/Failure" }
