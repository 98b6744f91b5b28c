/api/v1/admin/settings:
  get:
    operationId: getSettings
    tags: [admin]
    summary: "Read the server's settings, and what keeps phones out"
    responses:
      "200":
        description: The settings.
        content: { application/json: { schema: { $ref: "#/components/schemas/Settings" } } }
      default: { $ref: "#/components/responses/Failure" }
  patch:
    operationId: changeSettings
    tags: [admin]
    summary: "Change the server's settings"
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              ownersInviteNewcomers: { type: boolean }
    responses:
      "200":
        description: The settings.
        content: { application/json: { schema: { $ref: "#/components/schemas/Settings" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/people:
  get:
    operationId: listAccounts
    tags: [admin]
    summary: List all accounts
    responses:
      "200":
        description: By username.
        content:
          application/json:
            schema:
              type: object
              required: [people]
              properties:
                people: { type: array, items: { $ref: "#/components/schemas/Account" } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/people/{actorId}:
  parameters: [{ $ref: "#/components/parameters/actorId" }]
  patch:
    operationId: changeAccount
    tags: [admin]
    summary: "Disable, enable, promote or demote an account"
    description: "Disabling ends its sessions, and passes on the rooms that it alone owned. Losing the last administrator is a `conflict`."
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              admin: { type: boolean }
              disabled: { type: boolean }
              displayName: { type: string, maxLength: 100, description: Only a bot's. }
    responses:
      "200":
        description: The account.
        content: { application/json: { schema: { $ref: "#/components/schemas/Account" } } }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: deleteAccount
    tags: [admin]
    summary: Delete an account
    description: "The proof is the administrator's own."
    requestBody:
      content: { application/json: { schema: { $ref: "#/components/schemas/Deletion" } } }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/people/{actorId}/password:
  parameters: [{ $ref: "#/components/parameters/actorId" }]
  put:
    operationId: resetPassword
    tags: [admin]
    summary: "Set a person's password, and sign them out"
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [password]
            properties:
              password: { $ref: "#/components/schemas/Password" }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/bots:
  post:
    operationId: addBot
    tags: [admin]
    summary: Make a bot
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [username]
            properties:
              username: { $ref: "#/components/schemas/Username" }
              displayName: { $ref: "#/components/schemas/DisplayName" }
    responses:
      "201":
        description: "Its token, which is shown only now."
        content: { application/json: { schema: { $ref: "#/components/schemas/Session" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/bots/{actorId}/token:
  parameters: [{ $ref: "#/components/parameters/actorId" }]
  post:
    operationId: replaceBotToken
    tags: [admin]
    summary: "Replace a bot's token"
    responses:
      "201":
        description: "The new token, for the same device, so used keys stay used."
        content: { application/json: { schema: { $ref: "#/components/schemas/Session" } } }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: revokeBotToken
    tags: [admin]
    summary: "Revoke a bot's token"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }
