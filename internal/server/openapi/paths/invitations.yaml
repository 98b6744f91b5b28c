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
              required: [admin, expiresAt, newcomers]
              properties:
                admin: { type: boolean }
                expiresAt: { $ref: "#/components/schemas/Time" }
                newcomers: { type: boolean, description: It makes accounts. }
                inviterName: { type: string }
                roomName: { type: string }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/invitations/username:
  post:
    operationId: suggestUsername
    tags: [accounts]
    summary: Suggest a free username for a name in any script
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [invitation, displayName]
            properties:
              invitation: { type: string }
              displayName: { type: string }
    responses:
      "200":
        description: The suggestion.
        content:
          application/json:
            schema:
              type: object
              required: [username]
              properties:
                username: { $ref: "#/components/schemas/Username" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/invitations/passkey:
  post:
    operationId: offerFirstPasskey
    tags: [accounts]
    summary: Begin to make an account that has a passkey
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [invitation, username]
            properties:
              invitation: { type: string }
              username: { $ref: "#/components/schemas/Username" }
              displayName: { $ref: "#/components/schemas/DisplayName" }
    responses:
      "200":
        description: "What `navigator.credentials.create` takes, with bytes in base64url."
        content:
          application/json:
            schema:
              type: object
              required: [publicKey]
              properties:
                publicKey: { $ref: "#/components/schemas/WebAuthn" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/accounts:
  post:
    operationId: acceptInvitation
    tags: [accounts]
    summary: "Make an account with an invitation, and sign in"
    description: "It needs a password, a passkey or both."
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [invitation, username]
            properties:
              invitation: { type: string }
              username: { $ref: "#/components/schemas/Username" }
              password: { $ref: "#/components/schemas/Password" }
              passkey: { $ref: "#/components/schemas/WebAuthn" }
              displayName: { $ref: "#/components/schemas/DisplayName" }
              deviceName: { type: string, maxLength: 200 }
    responses:
      "201":
        description: The session. Its token is also set as the cookie.
        content: { application/json: { schema: { $ref: "#/components/schemas/SignedIn" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/invitations/accept:
  post:
    operationId: joinRoom
    tags: [accounts]
    summary: Join a room with its invitation
    description: "A member costs the link no use, so this is safe to repeat."
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [invitation]
            properties:
              invitation: { type: string }
    responses:
      "200":
        description: The room.
        content:
          application/json:
            schema:
              type: object
              required: [roomId]
              properties:
                roomId: { type: string }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/invitations:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  get:
    operationId: listRoomInvitations
    tags: [rooms]
    summary: "List a room's open invitations"
    description: For owners.
    responses:
      "200":
        description: Newest first.
        content:
          application/json:
            schema:
              type: object
              required: [invitations, newcomers]
              properties:
                invitations: { type: array, items: { $ref: "#/components/schemas/Invitation" } }
                newcomers: { type: boolean, description: The caller's links can make accounts. }
      default: { $ref: "#/components/responses/Failure" }
  post:
    operationId: inviteToRoom
    tags: [rooms]
    summary: Make a link to a room
    description: For owners. It ends when its maker stops being one.
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              label: { type: string, maxLength: 100 }
              uses: { type: integer, minimum: 1, maximum: 1000, default: 10 }
              expiresInSeconds: { type: integer, minimum: 1, maximum: 7776000, default: 604800 }
    responses:
      "201":
        description: "The invitation, with its `url`."
        content: { application/json: { schema: { $ref: "#/components/schemas/Invitation" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/invitations/{invitationId}:
  parameters: [{ $ref: "#/components/parameters/roomId" }, { $ref: "#/components/parameters/invitationId" }]
  delete:
    operationId: withdrawFromRoom
    tags: [rooms]
    summary: "Withdraw a room's invitation"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/invitations:
  get:
    operationId: listInvitations
    tags: [admin]
    summary: List the open invitations that make accounts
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
    summary: Make a link to the server
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              admin: { type: boolean, default: false, description: Such a link has one use. }
              label: { type: string, maxLength: 100 }
              uses: { type: integer, minimum: 1, maximum: 1000, default: 1 }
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

/api/v1/qr:
  post:
    operationId: drawLink
    tags: [accounts]
    summary: Draw a link to this server as a QR code
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [url]
            properties:
              url: { type: string, maxLength: 1000 }
    responses:
      "200":
        description: The code.
        content:
          application/json:
            schema:
              type: object
              required: [png]
              properties:
                png: { type: string, contentEncoding: base64 }
      default: { $ref: "#/components/responses/Failure" }
