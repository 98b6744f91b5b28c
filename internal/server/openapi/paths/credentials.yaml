/api/v1/sign-in:
  get:
    operationId: describeSignIn
    tags: [accounts]
    summary: Read the ways of signing in that the server offers
    security: []
    responses:
      "200":
        description: The ways.
        content:
          application/json:
            schema:
              type: object
              required: [publicUrl, loopback, passkeys]
              properties:
                publicUrl: { type: string }
                loopback: { type: boolean, description: Links open only on the server's own machine. }
                passkeys: { type: boolean }
                provider: { type: string, description: The name of the OpenID Connect provider. }
                providerSignUp: { type: boolean }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/proof:
  post:
    operationId: prove
    tags: [accounts]
    summary: "Prove who one is, for the next five minutes"
    description: "With an empty body, it checks that there is a fresh proof. Without one, the reason is `proof_needed`."
    requestBody:
      content: { application/json: { schema: { $ref: "#/components/schemas/Proof" } } }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/credentials:
  get:
    operationId: listCredentials
    tags: [accounts]
    summary: "List one's ways of signing in"
    responses:
      "200":
        description: The ways.
        content:
          application/json:
            schema:
              type: object
              required: [password, provider, passkeys, proved]
              properties:
                password: { type: boolean }
                provider: { type: boolean }
                proved: { type: boolean, description: This session has a fresh proof. }
                passkeys: { type: array, items: { $ref: "#/components/schemas/Passkey" } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/passkeys/challenge:
  post:
    operationId: challengePasskey
    tags: [accounts]
    summary: "Begin to sign in, or to prove, with a passkey"
    security: []
    responses:
      "200":
        description: "What `navigator.credentials.get` takes, with bytes in base64url."
        content:
          application/json:
            schema:
              type: object
              required: [publicKey]
              properties:
                publicKey: { $ref: "#/components/schemas/WebAuthn" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/passkeys/options:
  post:
    operationId: offerPasskey
    tags: [accounts]
    summary: Begin to add a passkey
    description: It needs a fresh proof.
    responses:
      "200":
        description: "What `navigator.credentials.create` takes, with bytes in base64url."
        content:
          application/json:
            schema:
              type: object
              required: [publicKey]
              properties:
                publicKey: { $ref: "#/components/schemas/WebAuthn" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/passkeys:
  post:
    operationId: addPasskey
    tags: [accounts]
    summary: Add a passkey
    description: It needs a fresh proof.
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [passkey]
            properties:
              passkey: { $ref: "#/components/schemas/WebAuthn" }
              name: { type: string, maxLength: 200 }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/passkeys/{passkeyId}:
  parameters: [{ name: passkeyId, in: path, required: true, schema: { type: string } }]
  delete:
    operationId: removePasskey
    tags: [accounts]
    summary: Remove a passkey
    description: It needs a fresh proof.
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/oidc/start:
  post:
    operationId: startVisit
    tags: [accounts]
    summary: Begin a visit to the OpenID Connect provider
    description: "To link or prove needs a session, and to link a fresh proof."
    security: []
    requestBody:
      content:
        application/json:
          schema:
            type: object
            properties:
              purpose: { type: string, enum: [sign-in, link, prove], default: sign-in }
    responses:
      "200":
        description: Where to send the browser. A cookie ties the visit to it.
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: { type: string }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/oidc/finish:
  post:
    operationId: finishVisit
    tags: [accounts]
    summary: "Finish the visit, with what the provider put in the query"
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [state, code]
            properties:
              state: { type: string }
              code: { type: string }
              deviceName: { type: string, maxLength: 200 }
              deviceId: { type: string }
    responses:
      "201":
        description: The session. Its token is also set as the cookie.
        content: { application/json: { schema: { $ref: "#/components/schemas/SignedIn" } } }
      "204": { description: "Linked, or proved." }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/provider:
  delete:
    operationId: removeIdentity
    tags: [accounts]
    summary: Stop signing in through the provider
    description: It needs a fresh proof.
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/device-code:
  post:
    operationId: makeDeviceCode
    tags: [accounts]
    summary: Make a code that adds a device
    responses:
      "201":
        description: "It replaces this session's earlier code."
        content:
          application/json:
            schema:
              type: object
              required: [url, expiresAt]
              properties:
                url: { type: string }
                expiresAt: { $ref: "#/components/schemas/Time" }
      default: { $ref: "#/components/responses/Failure" }
  get:
    operationId: getDeviceCode
    tags: [accounts]
    summary: Read whether a device has claimed the code
    responses:
      "200":
        description: "The state, and once claimed what the device shows."
        content:
          application/json:
            schema:
              type: object
              required: [state]
              properties:
                state: { type: string, enum: [none, open, claimed, confirmed] }
                deviceName: { type: string }
                number: { type: string }
      default: { $ref: "#/components/responses/Failure" }
  delete:
    operationId: withdrawDeviceCode
    tags: [accounts]
    summary: "Withdraw the code, or refuse its claim"
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/device-code/confirm:
  post:
    operationId: confirmDeviceCode
    tags: [accounts]
    summary: Let in the device that shows this number
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [number]
            properties:
              number: { type: string }
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/device-codes/claim:
  post:
    operationId: claimDeviceCode
    tags: [accounts]
    summary: Use a code
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [code]
            properties:
              code: { type: string, description: "What follows `#device=` in the link." }
              deviceName: { type: string, maxLength: 200 }
    responses:
      "200":
        description: "The number to show, and the secret that collects the session."
        content:
          application/json:
            schema:
              type: object
              required: [claim, number, actorId, displayName]
              properties:
                claim: { type: string }
                number: { type: string }
                actorId: { $ref: "#/components/schemas/ActorId" }
                displayName: { $ref: "#/components/schemas/DisplayName" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/device-codes/collect:
  post:
    operationId: collectDeviceCode
    tags: [accounts]
    summary: Collect the session of a confirmed claim
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [claim]
            properties:
              claim: { type: string }
              deviceId: { type: string }
    responses:
      "201":
        description: The session. Its token is also set as the cookie.
        content: { application/json: { schema: { $ref: "#/components/schemas/SignedIn" } } }
      "204": { description: Not confirmed yet. Ask again. }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/admin/people/{actorId}/reset-link:
  parameters: [{ $ref: "#/components/parameters/actorId" }]
  post:
    operationId: makeResetLink
    tags: [admin]
    summary: Make a link with which a person chooses a new password
    responses:
      "201":
        description: "It works once, for 24 hours, and replaces any earlier one."
        content:
          application/json:
            schema:
              type: object
              required: [url, expiresAt]
              properties:
                url: { type: string }
                expiresAt: { $ref: "#/components/schemas/Time" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/resets/check:
  post:
    operationId: checkResetLink
    tags: [accounts]
    summary: Check a reset link without using it
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [reset]
            properties:
              reset: { type: string, description: "What follows `#reset=` in the link." }
    responses:
      "200":
        description: Whose it is.
        content:
          application/json:
            schema:
              type: object
              required: [actorId, displayName]
              properties:
                actorId: { $ref: "#/components/schemas/ActorId" }
                displayName: { $ref: "#/components/schemas/DisplayName" }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/resets:
  post:
    operationId: useResetLink
    tags: [accounts]
    summary: "Choose a new password, and sign in"
    description: "The account's other sessions end, and its passkeys go."
    security: []
    requestBody:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [reset, password]
            properties:
              reset: { type: string }
              password: { $ref: "#/components/schemas/Password" }
              deviceName: { type: string, maxLength: 200 }
              deviceId: { type: string }
    responses:
      "201":
        description: The session. Its token is also set as the cookie.
        content: { application/json: { schema: { $ref: "#/components/schemas/SignedIn" } } }
      default: { $ref: "#/components/responses/Failure" }

/api/v1/me/resets:
  delete:
    operationId: dismissResets
    tags: [accounts]
    summary: Stop telling this session of past resets
    responses:
      "204": { description: Done. }
      default: { $ref: "#/components/responses/Failure" }
