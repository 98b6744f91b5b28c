Time:
  description: RFC 3339, in UTC, with milliseconds.
  type: string
  format: date-time
  pattern: '\.\d{3}Z$'

ActorId:
  description: A username in lower case. It never changes, and is never reused.
  type: string

Code:
  type: string
  enum:
    - invalid
    - unsupported_version
    - unauthenticated
    - forbidden
    - not_found
    - conflict
    - too_large
    - unsupported_media
    - attachment_unavailable
    - quota_exceeded
    - rate_limited
    - unavailable

Error:
  type: object
  required: [code, message, retryable]
  properties:
    code: { $ref: "#/components/schemas/Code" }
    message: { type: string, description: For people. It may change. }
    reason: { type: string, description: Tells apart the refusals that a person can cause. It is stable. }
    limit: { type: integer, description: "The number that was exceeded or not reached, if the reason has one." }
    retryable: { type: boolean, description: "The outcome is unknown: send the same again." }
