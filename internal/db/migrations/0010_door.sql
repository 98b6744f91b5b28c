-- +goose Up

-- A deleted account keeps its row, emptied and disabled, so that its username is never reused.
ALTER TABLE accounts ADD COLUMN deleted BOOLEAN NOT NULL DEFAULT FALSE;

-- Its owner chose its name, so a later sign-in does not replace it.
ALTER TABLE devices ADD COLUMN renamed BOOLEAN NOT NULL DEFAULT FALSE;
-- The digest of the cookie that marks the browser in which it last signed in.
ALTER TABLE devices ADD COLUMN browser TEXT NOT NULL DEFAULT '';
CREATE INDEX devices_by_browser ON devices (browser);
-- Its last sign-in was by another device's code, and proved no credential.
ALTER TABLE devices ADD COLUMN by_code BOOLEAN NOT NULL DEFAULT FALSE;

-- When its holder last proved who they are, apart from signing in.
ALTER TABLE sessions ADD COLUMN proved_at BIGINT NOT NULL DEFAULT 0;
-- It has been told of the password resets up to this time.
ALTER TABLE sessions ADD COLUMN told_through BIGINT NOT NULL DEFAULT 0;

CREATE TABLE passkeys (
    id          TEXT PRIMARY KEY, -- the credential's ID, in base64url
    actor_id    TEXT NOT NULL REFERENCES accounts (id),
    user_handle BYTEA NOT NULL,
    name        TEXT NOT NULL,
    credential  TEXT NOT NULL, -- go-webauthn's record, as JSON
    created_at  BIGINT NOT NULL,
    used_at     BIGINT NOT NULL
);
CREATE INDEX passkeys_by_actor ON passkeys (actor_id);

-- Who an account is at an OpenID Connect provider.
CREATE TABLE identities (
    issuer   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    actor_id TEXT NOT NULL UNIQUE REFERENCES accounts (id),
    -- The account was made with it.
    founding BOOLEAN NOT NULL,
    PRIMARY KEY (issuer, subject)
);

CREATE TABLE password_resets (
    id         TEXT PRIMARY KEY,
    actor_id   TEXT NOT NULL REFERENCES accounts (id),
    made_by    TEXT NOT NULL, -- empty for the command line
    created_at BIGINT NOT NULL,
    seen_at    BIGINT NOT NULL DEFAULT 0 -- when its notice was first dismissed
);
CREATE INDEX password_resets_by_actor ON password_resets (actor_id);

-- Secrets that work once: reset links, passkey challenges and visits to a provider.
CREATE TABLE tickets (
    digest     TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    actor_id   TEXT NOT NULL,
    made_by    TEXT NOT NULL,
    data       TEXT NOT NULL, -- JSON
    expires_at BIGINT NOT NULL
);

CREATE TABLE device_codes (
    session_id  TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    -- Of the code while open, and then of the claim that replaced it.
    digest      TEXT NOT NULL UNIQUE,
    state       TEXT NOT NULL, -- open, then claimed, then confirmed
    device_name TEXT NOT NULL DEFAULT '',
    number      TEXT NOT NULL DEFAULT '', -- what both devices show
    expires_at  BIGINT NOT NULL
);

ALTER TABLE invitations ADD COLUMN label TEXT NOT NULL DEFAULT '';
ALTER TABLE invitations ADD COLUMN uses BIGINT NOT NULL DEFAULT 1;
ALTER TABLE invitations ADD COLUMN used BIGINT NOT NULL DEFAULT 0;
-- Whether its maker could invite people who have no account.
ALTER TABLE invitations ADD COLUMN newcomers BOOLEAN NOT NULL DEFAULT TRUE;
-- Empty for an invitation to the server alone.
ALTER TABLE invitations ADD COLUMN room_id TEXT NOT NULL DEFAULT '';
-- Since when its maker had owned the room. A link does not outlive that ownership.
ALTER TABLE invitations ADD COLUMN owner_since BIGINT NOT NULL DEFAULT 0;

-- The choices that administrators make in the app. One that has no row is off.
CREATE TABLE switches (
    name TEXT PRIMARY KEY
);

-- What nodes share of --domain.
CREATE TABLE certificates (
    domain      TEXT NOT NULL,
    authority   TEXT NOT NULL, -- the URL of its directory
    account_key BYTEA NOT NULL, -- PKCS #8
    pair        TEXT NOT NULL DEFAULT '', -- the key and the chain, as PEM
    -- The challenge under way, which the authority may put to any node.
    token       TEXT NOT NULL DEFAULT '',
    -- One node is asking the authority until then.
    lease_end   BIGINT NOT NULL DEFAULT 0,
    -- After a failure, no node asks before then.
    retry_at    BIGINT NOT NULL DEFAULT 0,
    failures    BIGINT NOT NULL DEFAULT 0,
    trouble     TEXT NOT NULL DEFAULT '', -- why the last try failed
    PRIMARY KEY (domain, authority)
);
