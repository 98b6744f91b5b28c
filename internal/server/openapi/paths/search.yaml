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
        description: Newest first. A page of long messages ends early.
        content:
          application/json:
            schema:
              type: object
              required: [messages, indexing]
              properties:
                messages:
                  type: array
                  items:
                    type: object
                    allOf: [{ $ref: "#/components/schemas/MessageEvent" }]
                    required: [matches]
                    properties:
                      matches:
                        description: Where the words are in `text`, as `[start, end]` in UTF-16 code units. At most 100.
                        type: array
                        items: { type: array, minItems: 2, maxItems: 2, items: { type: integer } }
                next: { type: string, description: "Pass it as `before` for more." }
                indexing:
                  { type: boolean, description: "The index is being built, and some messages were not searched." }
      default: { $ref: "#/components/responses/Failure" }
