-- +goose Up

-- One row: the VAPID key, which all nodes share.
CREATE TABLE push_keys (
    name    TEXT PRIMARY KEY,
    private BYTEA NOT NULL
);

-- A device without a row has the defaults and no target.
CREATE TABLE push_devices (
    device_id    TEXT PRIMARY KEY,
    actor_id     TEXT NOT NULL,
    level        TEXT NOT NULL DEFAULT 'content-free',
    locale       TEXT NOT NULL DEFAULT 'en',
    -- The push target. Without one, all six are empty.
    kind         TEXT NOT NULL DEFAULT '', -- webpush or ntfy
    origin       TEXT NOT NULL DEFAULT '',
    endpoint     TEXT NOT NULL DEFAULT '',
    p256dh       TEXT NOT NULL DEFAULT '',
    secret       TEXT NOT NULL DEFAULT '', -- Web Push's auth, or ntfy's token
    not_before   BIGINT NOT NULL DEFAULT 0, -- the end of its latest Retry-After
    feed_at      BIGINT NOT NULL DEFAULT 0, -- when /events was opened; 0 once abandoned
    feed_missed  BOOLEAN NOT NULL DEFAULT FALSE,
    since        BIGINT NOT NULL DEFAULT 0 -- from when it has had a target or a feed
);
CREATE INDEX push_devices_listening ON push_devices (actor_id) WHERE kind <> '' OR feed_at > 0;
CREATE UNIQUE INDEX push_devices_subscription ON push_devices (endpoint, p256dh, secret) WHERE kind = 'webpush';

CREATE TABLE push_rooms (
    room_id       TEXT NOT NULL,
    actor_id      TEXT NOT NULL,
    level         TEXT NOT NULL,
    mentions_only BOOLEAN NOT NULL,
    PRIMARY KEY (room_id, actor_id)
);

CREATE TABLE push_quiet_hours (
    actor_id TEXT PRIMARY KEY,
    hours    TEXT NOT NULL -- JSON, as the API gives it
);

-- The queue and, once a row has ended, the record of what was decided. It
-- holds no text, name or endpoint.
CREATE TABLE push_deliveries (
    device_id  TEXT NOT NULL,
    message_id TEXT NOT NULL,
    room_id    TEXT NOT NULL,
    seq        BIGINT NOT NULL,
    created_at BIGINT NOT NULL, -- the message's time
    lane       TEXT, -- while waiting, the push service's origin or feed:DEVICE; then NULL
    due_at     BIGINT NOT NULL,
    holder     TEXT NOT NULL DEFAULT '', -- the node that has leased it
    lease_end  BIGINT NOT NULL DEFAULT 0,
    status     TEXT NOT NULL DEFAULT 'waiting',
    cause      TEXT NOT NULL DEFAULT '', -- why it was skipped, or why the last attempt failed
    level      TEXT NOT NULL DEFAULT '',
    reason     TEXT NOT NULL DEFAULT '',
    fields     BIGINT NOT NULL DEFAULT 0, -- the disclosure.Fields of all attempts together
    code       BIGINT NOT NULL DEFAULT 0,
    attempts   BIGINT NOT NULL DEFAULT 0,
    folded     BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (device_id, message_id)
);
CREATE INDEX push_deliveries_waiting ON push_deliveries (lane, due_at, device_id, seq) WHERE lane IS NOT NULL;
CREATE INDEX push_deliveries_by_age ON push_deliveries (created_at);
