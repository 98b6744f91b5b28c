/api/v1/admin/invitations:
  get:
    operationId: listInvitations
    tags: [admin]
    summary: List open invitations
    responses:
      "200":
        description: Newest first.
        content:
          application/json:
            schema:
              type: object
              required: [invitations]
              properties:
                invitations: { type: array, items: { $ref: "#/components/schemas/Invitation" } }
      default: { $ref: "#/components/responses/Failure" }
  post:
    operationId: invite
    tags: [admin]
    summary: Make a one-time invitation link
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              admin: { type: boolean, default: false }
              expiresInSeconds: { type: integer, minimum: 1, maximum: 7776000, default: 604800 }
    responses:
      "201":
        description: "The invitation, with its `url`."
        content: { application/json: { schema: { $ref: "#/components/schemas/Invitation" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/invitations/{invitationId}:
  parameters: [{ $ref: "#/components/parameters/invitationId" }]
  delete:
    operationId: withdrawInvitation
    tags: [admin]
    summary: Withdraw an invitation
    responses:
      "204": { description: Done. }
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
    description: "Disabling ends its sessions. Losing the last administrator is a `conflict`."
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              admin: { type: boolean }
              disabled: { type: boolean }
    responses:
      "200":
        description: The account.
        content: { application/json: { schema: { $ref: "#/components/schemas/Account" } } }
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

/api/v1/admin/storage:
  get:
    operationId: getStorage
    tags: [admin]
    summary: Read how much the images take
    responses:
      "200":
        description: "In all, and for each person."
        content:
          application/json:
            schema:
              type: object
              required: [bytes, images, quota, people]
              properties:
                bytes: { type: integer }
                images: { type: integer }
                quota: { type: integer, description: "Bytes allowed to each person, or 0 for no limit." }
                people: { type: array, items: { $ref: "#/components/schemas/StorageUse" } }
      default: { $ref: "#/components/responses/Failure" }
