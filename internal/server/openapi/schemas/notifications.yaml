Level:
  description: How much a notification may show, from the least.
  type: string
  enum: [none, content-free, sender, preview]

Reason:
  description: Who chose the level.
  type: string
  enum: [server, room, sensitive, member, device]

Fields:
  description: What the notification gives away.
  type: array
  items: { type: string, enum: [sender, room, text, image, file] }

DeviceSettings:
  type: object
  required: [deviceId, level, locale, serverLevel, vapidKey, push]
  properties:
    deviceId: { type: string }
    level: { $ref: "#/components/schemas/Level" }
    locale: { type: string }
    serverLevel: { $ref: "#/components/schemas/Level" }
    vapidKey: { type: string, description: "The `applicationServerKey` to subscribe with." }
    push: { oneOf: [{ $ref: "#/components/schemas/PushSummary" }, { type: "null" }] }
    pushLost:
      description: Why the device lost its push target without asking to.
      type: string
      enum: [target-gone, signed-out, moved]
    cover:
      description: Only where the server sends cover pushes.
      type: object
      required: [covered, among, pushesPerDay, slotSeconds]
      properties:
        covered: { type: boolean }
        among: { type: integer, description: How many devices are covered. }
        pushesPerDay: { type: integer, description: What each of them got in the last 24 hours. }
        slotSeconds: { type: number }

RoomChoice:
  type: object
  required: [level, mentionsOnly]
  properties:
    level: { $ref: "#/components/schemas/Level" }
    mentionsOnly: { type: boolean }

PushSummary:
  type: object
  required: [type, host]
  properties:
    type: { type: string, enum: [webpush, ntfy, feed] }
    host: { type: string }

PushTarget:
  description: "A browser's `PushSubscription` as JSON, or an ntfy topic's URL."
  type: object
  required: [endpoint]
  properties:
    type: { type: string, enum: [webpush, ntfy], default: webpush }
    endpoint: { type: string }
    keys: { $ref: "#/components/schemas/PushKeys" }
    token: { type: string, description: For an ntfy topic that needs one. }

PushKeys:
  type: object
  required: [p256dh, auth]
  properties:
    p256dh: { type: string }
    auth: { type: string }

Outcome:
  type: object
  required: [level, reason, status]
  properties:
    level: { $ref: "#/components/schemas/Level" }
    reason: { $ref: "#/components/schemas/Reason" }
    status: { type: string, enum: [waiting, delivered, failed, skipped] }
    skip:
      type: string
      enum:
        [deleted, not-member, own-message, no-target, mentions-only, quiet-hours, already-read, level-none, signed-out]
    failure: { type: string, enum: [busy, unreachable, target-gone, rejected, not-allowed, expired] }
    code: { type: integer, description: The HTTP status that the push service gave. }
    said: { type: string, description: "For a test push, the service's own reason for a refusal." }

Decision:
  type: object
  allOf: [{ $ref: "#/components/schemas/Outcome" }]
  required: [messageId, roomId, deviceId, deviceName, time, fields, attempts]
  properties:
    messageId: { type: string }
    roomId: { type: string }
    deviceId: { type: string }
    deviceName: { type: string }
    time: { $ref: "#/components/schemas/Time" }
    fields: { $ref: "#/components/schemas/Fields" }
    attempts: { type: integer }
    folded: { type: boolean, description: It shared one push with other messages. }

QuietHours:
  type: object
  required: [timeZone, spans]
  properties:
    timeZone: { type: string, description: Such as Asia/Tokyo. }
    spans: { type: array, items: { $ref: "#/components/schemas/QuietSpan" }, maxItems: 50 }

QuietSpan:
  type: object
  required: [days, from, to]
  properties:
    days: { type: array, items: { type: string, enum: [mon, tue, wed, thu, fri, sat, sun] } }
    from: { type: string, description: "Such as 22:00." }
    to: { type: string, description: "On the next day, unless it is later than `from`." }

Supposition:
  description: "What is left out is the caller's real setting, or a sample."
  type: object
  properties:
    levels: { $ref: "#/components/schemas/Levels" }
    roomId: { type: string }
    sensitive: { type: boolean }
    locale: { type: string }
    sender: { type: string }
    room: { type: string }
    text: { type: string }
    image: { type: boolean }

Levels:
  type: object
  properties:
    server: { $ref: "#/components/schemas/Level" }
    room: { $ref: "#/components/schemas/Level" }
    member: { $ref: "#/components/schemas/Level" }
    device: { $ref: "#/components/schemas/Level" }

Payload:
  description: "Declarative Web Push. At content-free, the same bytes for every message."
  type: object
  required: [web_push, notification]
  properties:
    web_push: { const: 8030 }
    notification: { $ref: "#/components/schemas/Notification" }

Notification:
  type: object
  required: [title, tag, navigate]
  properties:
    title: { type: string }
    body: { type: string }
    image: { type: string }
    tag: { type: string }
    navigate: { type: string }
