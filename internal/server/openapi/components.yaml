securitySchemes:
  bearer: { type: http, scheme: bearer, description: A session's or a bot's token. }
  cookie: { type: apiKey, in: cookie, name: hagaki_session }
parameters:
  actorId: { name: actorId, in: path, required: true, schema: { type: string } }
  deviceId: { name: deviceId, in: path, required: true, schema: { type: string } }
  invitationId: { name: invitationId, in: path, required: true, schema: { type: string } }
  messageId: { name: messageId, in: path, required: true, schema: { type: string } }
  ref: { name: ref, in: path, required: true, schema: { type: string } }
  roomId: { name: roomId, in: path, required: true, schema: { type: string } }
responses:
  Failure:
    description: |
      400 `invalid`, `unsupported_version`; 401 `unauthenticated`; 403 `forbidden`; 404 `not_found`;
      409 `conflict`, `attachment_unavailable`; 413 `too_large`, `quota_exceeded`; 415 `unsupported_media`;
      429 `rate_limited`; 503 `unavailable`.
    headers:
      Retry-After: { description: "Seconds to wait, if the failure is retryable.", schema: { type: integer } }
    content:
      application/json:
        schema:
          type: object
          required: [error]
          properties:
            error: { $ref: "#/components/schemas/Error" }
