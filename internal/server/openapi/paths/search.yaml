/api/v1/search:
  get:
    operationId: search
    tags: [rooms]
    summary: "Search one's rooms"
    parameters:
      - name: q
        in: query
        required: true
        schema: { type: string, minLength: 1, maxLength: 200 }
      - name: roomId
        in: query
        schema: { type: string }
      - name: before
        in: query
        schema: { type: string }
      - name: limit
        in: query
        schema: { type: integer, minimum: 1, maximum: 200, default: 20 }
    responses:
      "200":
        description: Newest first.
        content:
          application/json:
            schema:
              type: object
              required: [messages, indexing]
              properties:
                messages: { type: array, items: { $ref: "#/components/schemas/MessageEvent" } }
                next: { type: string, description: "Pass it as `before` for more." }
                indexing: { type: boolean, description: The newest messages have not been searched yet. }
      default: { $ref: "#/components/responses/Failure" }
