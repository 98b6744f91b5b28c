/api/v1/rooms/{roomId}/hooks:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  get:
    operationId: listHooks
    tags: [rooms]
    summary: "List what posts into a room, and what passes its events on"
    responses:
      "200":
        description: The hooks and bots.
        content:
          application/json:
            schema:
              type: object
              required: [hooks, webhooks]
              properties:
                hooks:
                  type: array
                  items:
                    type: object
                    required: [hookId, name, createdBy, createdAt]
                    properties:
                      hookId: { type: string }
                      name: { type: string }
                      createdBy: { $ref: "#/components/schemas/ActorId" }
                      createdAt: { $ref: "#/components/schemas/Time" }
                webhooks:
                  description: The room's bots that have a webhook.
                  type: array
                  items: { $ref: "#/components/schemas/ActorId" }
      default: { $ref: "#/components/responses/Failure" }
  post:
    operationId: addHook
    tags: [rooms]
    summary: "Make an incoming hook, as an owner"
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [name]
            properties:
              name: { type: string, maxLength: 64 }
    responses:
      "201":
        description: "The URL is the secret, and is shown only now."
        content:
          application/json:
            schema:
              type: object
              required: [hookId, url]
              properties:
                hookId: { type: string }
                url: { type: string }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/hooks/{hookId}:
  parameters:
    - { $ref: "#/components/parameters/roomId" }
    - { name: hookId, in: path, required: true, schema: { type: string } }
  delete:
    operationId: revokeHook
    tags: [rooms]
    summary: "Revoke a hook, as an owner"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/hooks/{hookToken}:
  parameters: [{ name: hookToken, in: path, required: true, schema: { type: string } }]
  post:
    operationId: postToHook
    tags: [rooms]
    summary: Post through a hook
    security: []
    parameters:
      - name: Idempotency-Key
        in: header
        schema: { $ref: "#/components/schemas/Key" }
    requestBody:
      required: true
      description: "Slack's JSON or `payload` form, plain text, a picture or clip, or a multipart form."
      content: { "*/*": {} }
    responses:
      "200":
        description: Committed to disk.
        content: { text/plain: { schema: { const: ok } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/webhooks:
  get:
    operationId: listWebhooks
    tags: [admin]
    summary: "See how bots' webhooks are doing"
    responses:
      "200":
        description: One for each bot that has a webhook.
        content:
          application/json:
            schema:
              type: object
              required: [webhooks]
              properties:
                webhooks:
                  type: array
                  items:
                    type: object
                    required: [actorId, origin, waiting]
                    properties:
                      actorId: { $ref: "#/components/schemas/ActorId" }
                      origin: { type: string }
                      waiting: { type: integer, description: Events not yet delivered. }
                      failure: { type: string, description: "`unreachable`, `not-allowed`, or `HTTP` and a status." }
                      failures: { type: integer, description: How many attempts in a row have failed. }
                      failedAt: { $ref: "#/components/schemas/Time" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/bots/{actorId}/webhook:
  parameters: [{ $ref: "#/components/parameters/actorId" }]
  put:
    operationId: putWebhook
    tags: [admin]
    summary: "Have each event of a bot's rooms posted to an address"
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [url]
            properties:
              url: { type: string }
    responses:
      "200":
        description: A new Standard Webhooks secret.
        content:
          application/json:
            schema:
              type: object
              required: [secret]
              properties:
                secret: { type: string }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: deleteWebhook
    tags: [admin]
    summary: "End a bot's webhook"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }
