-- +goose Up

-- Accounts and devices are never deleted: a username is never reused, and a
-- device's message keys have no time limit.
CREATE TABLE accounts (
    id           TEXT PRIMARY KEY, -- the username, in lower case
    display_name TEXT NOT NULL,
    password     TEXT NOT NULL DEFAULT '', -- an argon2id PHC string; empty for a bot
    admin        BOOLEAN NOT NULL DEFAULT FALSE,
    bot          BOOLEAN NOT NULL DEFAULT FALSE,
    disabled     BOOLEAN NOT NULL DEFAULT FALSE,
    receipts     BOOLEAN NOT NULL DEFAULT TRUE,
    created_at   BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE devices (
    id           TEXT PRIMARY KEY,
    actor_id     TEXT NOT NULL REFERENCES accounts (id),
    name         TEXT NOT NULL,
    created_at   BIGINT NOT NULL DEFAULT 0,
    last_seen_at BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX devices_by_actor ON devices (actor_id);

CREATE TABLE sessions (
    id         TEXT PRIMARY KEY, -- the digest of its token
    device_id  TEXT NOT NULL UNIQUE REFERENCES devices (id),
    created_at BIGINT NOT NULL
);

CREATE TABLE invitations (
    id         TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,
    admin      BOOLEAN NOT NULL,
    created_by TEXT NOT NULL, -- empty for a link that makes the first administrator
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
