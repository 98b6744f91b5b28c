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
    summary: Check that the node can serve
    security: []
    responses:
      "200":
        description: "`ready`, and then a line each for a full disk and a shelf that is down."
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
