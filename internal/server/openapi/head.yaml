openapi: 3.1.0
info:
  title: Hagaki
  version: "1"
  description: |
    A self-hosted chat for sharing photos.

    Anything may gain fields, so ignore those you do not know. IDs are opaque. A field that the server
    establishes, such as `actorId`, `seq` or `time`, is ignored in a request. What the caller may not see
    answers 404, exactly like what does not exist. A JSON body holds at most 128 KiB.

    The frames of the socket at `/chat` are the schemas `ClientFrame` and `ServerFrame`.
security:
  - bearer: []
  - cookie: []
tags:
  - { name: accounts, description: "Signing in, devices and one's own account." }
  - { name: admin, description: For administrators. }
  - { name: rooms, description: "Rooms, members and messages." }
  - { name: media, description: Attachments. }
  - { name: notifications, description: "What rings, and what it shows." }
  - { name: server, description: "Health, and this description." }
