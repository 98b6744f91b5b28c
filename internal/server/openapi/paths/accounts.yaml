/api/v1/sessions:
  post:
    operationId: signIn
    tags: [accounts]
    summary: Sign in
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            description: "A username and a password, or a passkey."
            properties:
              username: { type: string, description: Letter case is ignored. }
              password: { type: string }
              passkey: { $ref: "#/components/schemas/WebAuthn" }
              deviceName: { type: string, maxLength: 200 }
              deviceId:
                type: string
                description: "One's own earlier device is continued, and its old session ends. Any other gives a new device."
    responses:
      "201":
        description: The session. Its token is also set as the cookie.
        content: { application/json: { schema: { $ref: "#/components/schemas/SignedIn" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/sessions/current:
  delete:
    operationId: signOut
    tags: [accounts]
    summary: Sign out
    description: "The session's sockets close, and its push target and queued pushes go."
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me:
  get:
    operationId: getMe
    tags: [accounts]
    summary: "Read one's own account"
    responses:
      "200":
        description: The account.
        content: { application/json: { schema: { $ref: "#/components/schemas/Me" } } }
      default: { $ref: "#/components/responses/Failure" }
  patch:
    operationId: changeMe
    tags: [accounts]
    summary: "Change one's display name or receipts"
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              displayName: { $ref: "#/components/schemas/DisplayName" }
              receipts: { type: boolean }
    responses:
      "200":
        description: The account.
        content: { application/json: { schema: { $ref: "#/components/schemas/Me" } } }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: deleteMe
    tags: [accounts]
    summary: "Delete one's account"
    description: "Its rooms pass to other owners, and its username is never reused. The last administrator gets a `conflict`."
    requestBody:
      content: { application/json: { schema: { $ref: "#/components/schemas/Deletion" } } }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/export:
  get:
    operationId: exportOwn
    tags: [accounts]
    summary: Download all that one sent
    description: "It needs a fresh proof, and includes rooms that one has left."
    parameters:
      - { name: tz, in: query, description: The time zone of the pages., schema: { type: string, default: UTC } }
      - { name: lang, in: query, description: Their language., schema: { type: string, default: en } }
    responses:
      "200":
        description: "`account.json`, and a folder under `rooms/` for each room."
        content: { application/zip: { schema: { type: string, format: binary } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/password:
  put:
    operationId: changePassword
    tags: [accounts]
    summary: "Change one's password"
    description: "Other devices are signed out. A wrong current password is `forbidden`. A fresh proof can stand for it."
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [password]
            properties:
              current: { type: string }
              password: { $ref: "#/components/schemas/Password" }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: removePassword
    tags: [accounts]
    summary: "Remove one's password"
    description: "It needs a fresh proof, and another way of signing in."
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/devices:
  get:
    operationId: listDevices
    tags: [accounts]
    summary: "List one's signed-in devices"
    responses:
      "200":
        description: The calling device first.
        content:
          application/json:
            schema:
              type: object
              required: [devices]
              properties:
                devices: { type: array, items: { $ref: "#/components/schemas/Device" } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/devices/{deviceId}:
  parameters: [{ $ref: "#/components/parameters/deviceId" }]
  delete:
    operationId: revokeDevice
    tags: [accounts]
    summary: "Sign out one of one's devices"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }
  patch:
    operationId: renameDevice
    tags: [accounts]
    summary: "Name one of one's devices"
    requestBody:
      content:
        application/json:
          schema:
            type: object
            required: [name]
            properties:
              name: { type: string, maxLength: 200 }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/people:
  get:
    operationId: listPeople
    tags: [accounts]
    summary: List everyone
    description: Not for bots.
    responses:
      "200":
        description: By username.
        content:
          application/json:
            schema:
              type: object
              required: [people]
              properties:
                people: { type: array, items: { $ref: "#/components/schemas/Person" } }
      default: { $ref: "#/components/responses/Failure" }
