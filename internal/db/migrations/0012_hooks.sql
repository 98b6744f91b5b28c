-- +goose Up

-- Incoming: whoever has the URL may post to one room.
CREATE TABLE hooks (
    id         TEXT PRIMARY KEY,
    room_id    TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    -- Of the token in its URL.
    digest     TEXT NOT NULL UNIQUE,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX hooks_by_room ON hooks (room_id);

-- Outgoing: where a bot's events are posted.
CREATE TABLE webhooks (
    actor_id TEXT PRIMARY KEY,
    url      TEXT NOT NULL,
    secret   TEXT NOT NULL
);

-- How far a bot has been told of a room. The room's log after seq is its queue.
CREATE TABLE webhook_cursors (
    actor_id TEXT NOT NULL REFERENCES webhooks (actor_id) ON DELETE CASCADE,
    room_id  TEXT NOT NULL REFERENCES rooms (id) ON DELETE CASCADE,
    seq      BIGINT NOT NULL,
    -- The time of the next retry, or the end of a node's turn.
    due_at   BIGINT NOT NULL DEFAULT 0,
    -- The attempts that failed in a row, and the last one's cause and time.
    failures  BIGINT NOT NULL DEFAULT 0,
    failure   TEXT NOT NULL DEFAULT '',
    failed_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (actor_id, room_id)
);
CREATE INDEX webhook_cursors_by_room ON webhook_cursors (room_id);
