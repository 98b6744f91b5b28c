/healthz:
  get:
    operationId: checkAlive
    tags: [server]
    summary: Check that the process answers
    security: []
    responses:
      "200":
        description: It does.
        content:
          text/plain: {}
      default: { $ref: "#/components/responses/Failure" }

/readyz:
  get:
    operationId: checkReady
    tags: [server]
    summary: Check that the database and the shelf answer
    security: []
    responses:
      "200":
        description: "They do, and the node is not shutting down."
        content:
          text/plain: {}
      default: { $ref: "#/components/responses/Failure" }

/api/v1/openapi.yaml:
  get:
    operationId: describe
    tags: [server]
    summary: Read this description
    security: []
    responses:
      "200":
        description: The document.
        content:
          application/yaml: {}
      default: { $ref: "#/components/responses/Failure" }
