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
