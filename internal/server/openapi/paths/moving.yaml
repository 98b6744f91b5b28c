/api/v1/admin/backup:
  get:
    operationId: getLastBackup
    tags: [admin]
    summary: See when the last backup succeeded
    responses:
      "200":
        description: "`last` is null if none has."
        content:
          application/json:
            schema:
              type: object
              required: [last]
              properties:
                last:
                  type: [object, "null"]
                  required: [time, kind, encrypted]
                  properties:
                    time: { type: string, format: date-time }
                    kind: { enum: [folder, zip] }
                    encrypted: { type: boolean }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/rooms/{roomId}/export:
  parameters: [{ $ref: "#/components/parameters/roomId" }]
  get:
    operationId: exportRoom
    tags: [rooms]
    summary: Download a room as one ZIP file
    parameters:
      - name: tz
        in: query
        description: The time zone of its pages and file names. UTC if it is not given, or not known.
        schema: { type: string }
      - name: lang
        in: query
        description: The language of its pages' own words.
        schema: { enum: [en, ja, ru] }
    responses:
      "200":
        description: It is streamed. A failure on the way cuts the connection.
        content: { application/zip: {} }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/imports:
  get:
    operationId: openImport
    tags: [rooms]
    summary: Open the WebSocket over which the app imports a chat
    description: >-
      The app lists its files, and the server asks for the pieces that it needs. The frames are between the server and
      its own app, and may change. Other programs import with `POST /rooms/{roomId}/import`.
    responses:
      "101": { description: The socket is open. }
      default: { $ref: "#/components/responses/Failure" }
