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
            required: [username, password]
            properties:
              username: { type: string, description: Letter case is ignored. }
              password: { type: string }
              deviceName: { type: string, maxLength: 200 }
              deviceId:
                type: string
                description: "One's own earlier device is continued, and its old session ends. Any other gives a new device."
    responses:
      "201":
        description: The session. Its token is also set as the cookie.
        content: { application/json: { schema: { $ref: "#/components/schemas/Session" } } }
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

/api/v1/invitations/check:
  post:
    operationId: checkInvitation
    tags: [accounts]
    summary: Check an invitation without using it
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [invitation]
            properties:
              invitation: { type: string, description: "What follows `#invite=` in the link." }
    responses:
      "200":
        description: It can be used.
        content:
          application/json:
            schema:
              type: object
              required: [admin, expiresAt]
              properties:
                admin: { type: boolean }
                expiresAt: { $ref: "#/components/schemas/Time" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/accounts:
  post:
    operationId: acceptInvitation
    tags: [accounts]
    summary: "Make an account with an invitation, and sign in"
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [invitation, username, password]
            properties:
              invitation: { type: string }
              username: { $ref: "#/components/schemas/Username" }
              password: { $ref: "#/components/schemas/Password" }
              displayName: { $ref: "#/components/schemas/DisplayName" }
              deviceName: { type: string, maxLength: 200 }
    responses:
      "201":
        description: The session. Its token is also set as the cookie.
        content: { application/json: { schema: { $ref: "#/components/schemas/Session" } } }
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

/api/v1/me/password:
  put:
    operationId: changePassword
    tags: [accounts]
    summary: "Change one's password"
    description: "Other devices are signed out. A wrong current password is `forbidden`."
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [current, password]
            properties:
              current: { type: string }
              password: { $ref: "#/components/schemas/Password" }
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
