-- +goose Up
CREATE TABLE rooms (
    id           TEXT PRIMARY KEY,
    name         TEXT NOT NULL,
    -- A direct room's two members, sorted and joined by a space.
    pair         TEXT UNIQUE,
    -- Changes when a restore may hand out the same seqs again.
    epoch        TEXT NOT NULL,
    last_seq     BIGINT NOT NULL DEFAULT 0,
    -- The time of the last event, which no later one precedes.
    last_time    BIGINT NOT NULL,
    -- The seq of the newest message.
    last_message BIGINT NOT NULL DEFAULT 0,
    -- How many messages were ever sent here.
    messages     BIGINT NOT NULL DEFAULT 0,
    max_level    TEXT NOT NULL DEFAULT 'preview',
    -- In seconds; 0 keeps messages for good.
    retention    BIGINT NOT NULL DEFAULT 0,
    -- Retention has dealt with every event up to this seq.
    expired_seq  BIGINT NOT NULL DEFAULT 0,
    -- A deleted room has no members; its events are erased in the background.
    deleted      BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE members (
    room_id       TEXT NOT NULL,
    actor_id      TEXT NOT NULL,
    role          TEXT NOT NULL,
    -- The room's last seq when this person was added.
    joined_seq    BIGINT NOT NULL,
    delivered_seq BIGINT NOT NULL DEFAULT 0,
    read_seq      BIGINT NOT NULL DEFAULT 0,
    -- How many of the room's messages are not unread: those that are read,
    -- deleted, this person's own, or from before they joined.
    seen          BIGINT NOT NULL,
    PRIMARY KEY (room_id, actor_id)
);
CREATE INDEX members_by_actor ON members (actor_id);
CREATE INDEX members_with_receipts ON members (room_id) WHERE delivered_seq > 0;

-- The log. A message's row holds its present text, and an edit's holds none,
-- so replacing or erasing text touches one row.
CREATE TABLE events (
    room_id     TEXT NOT NULL,
    seq         BIGINT NOT NULL,
    id          TEXT NOT NULL UNIQUE,
    type        TEXT NOT NULL,
    actor_id    TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    -- Room, device and clientMessageId, joined by spaces; NULL if no command made it.
    retry_key   TEXT UNIQUE,
    -- The message that is replied to, edited, deleted or reacted to, or a member event's subject.
    target      TEXT NOT NULL,
    -- A message's kind, a reaction's emoji or a member event's change.
    detail      TEXT NOT NULL,
    -- A message is sensitive, or a reaction is on.
    flag        BOOLEAN NOT NULL,
    edited      BOOLEAN NOT NULL DEFAULT FALSE,
    deleted     BOOLEAN NOT NULL DEFAULT FALSE,
    -- A JSON array, or '' for none.
    attachments TEXT NOT NULL,
    text        TEXT NOT NULL,
    PRIMARY KEY (room_id, seq)
);
CREATE INDEX events_with_images ON events (room_id, seq) WHERE attachments <> '';

CREATE TABLE reactions (
    message_id TEXT NOT NULL,
    emoji      TEXT NOT NULL,
    actor_id   TEXT NOT NULL,
    room_id    TEXT NOT NULL,
    target_seq BIGINT NOT NULL,
    -- The seq of the event that added it.
    seq        BIGINT NOT NULL,
    PRIMARY KEY (message_id, emoji, actor_id)
);
CREATE INDEX reactions_by_room ON reactions (room_id, target_seq);
