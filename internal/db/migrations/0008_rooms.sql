-- +goose Up

-- What is particular to an event's type is now JSON in body; see chat/roomlog.
-- Target is only ever the message that the event is about.
ALTER TABLE events ADD COLUMN body TEXT NOT NULL DEFAULT '';
-- When an imported message was first sent. NULL for every other event.
ALTER TABLE events ADD COLUMN imported_at BIGINT;

-- Who has been in a room, and is no longer. A row outlives its room for a
-- while, so that an app which was away can say where the room went.
CREATE TABLE former_members (
    room_id       TEXT NOT NULL,
    actor_id      TEXT NOT NULL,
    -- left, removed or deleted, and who did that.
    reason        TEXT NOT NULL,
    by_actor      TEXT NOT NULL,
    ended_at      BIGINT NOT NULL,
    delivered_seq BIGINT NOT NULL DEFAULT 0,
    read_seq      BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (room_id, actor_id)
);
CREATE INDEX former_members_by_actor ON former_members (actor_id);
CREATE INDEX former_members_of_deleted_rooms ON former_members (ended_at) WHERE reason = 'deleted';

INSERT INTO former_members (room_id, actor_id, reason, by_actor, ended_at)
SELECT e.room_id, e.target, e.detail, e.actor_id, e.created_at
FROM (SELECT room_id, MAX(seq) AS seq FROM events WHERE type = 'member' GROUP BY room_id, target) latest
JOIN events e ON e.room_id = latest.room_id AND e.seq = latest.seq
JOIN rooms r ON r.id = e.room_id
WHERE e.detail IN ('left', 'removed') AND NOT r.deleted;

UPDATE events SET body = '{"kind":"' || detail || '","sensitive":' || CASE WHEN flag THEN 'true}' ELSE 'false}' END
WHERE type = 'message' AND (flag OR detail <> 'text');
UPDATE events SET body = '{"subject":"' || target || '","change":"' || detail || '"}', target = '' WHERE type = 'member';

-- An emoji with and without U+FE0F is one reaction, in one spelling for each message.
-- The quotes that look empty hold U+FE0F and U+FE0E.
CREATE TABLE spellings AS
SELECT target AS message_id, REPLACE(REPLACE(detail, '️', ''), '︎', '') AS bare, MAX(detail) AS emoji
FROM events WHERE type = 'react' GROUP BY 1, 2 HAVING MIN(detail) <> MAX(detail);
CREATE INDEX spellings_by_message ON spellings (message_id);
DELETE FROM reactions WHERE EXISTS (SELECT 1 FROM reactions earlier
    WHERE earlier.message_id = reactions.message_id AND earlier.actor_id = reactions.actor_id AND earlier.seq < reactions.seq
    AND REPLACE(REPLACE(earlier.emoji, '️', ''), '︎', '') = REPLACE(REPLACE(reactions.emoji, '️', ''), '︎', ''));
UPDATE reactions SET emoji = COALESCE((SELECT s.emoji FROM spellings s
    WHERE s.message_id = reactions.message_id AND s.bare = REPLACE(REPLACE(reactions.emoji, '️', ''), '︎', '')), emoji)
WHERE message_id IN (SELECT message_id FROM spellings);
DROP TABLE spellings;

UPDATE events SET body = '{"emoji":"' || REPLACE(REPLACE(detail, '\', '\\'), '"', '\"') || '","on":'
    || CASE WHEN flag THEN 'true}' ELSE 'false}' END
WHERE type = 'react';

ALTER TABLE events DROP COLUMN detail;
ALTER TABLE events DROP COLUMN flag;
CREATE INDEX events_notices ON events (room_id, seq) WHERE type IN ('member', 'room');

-- The maker and their clientRoomId, joined by a space.
ALTER TABLE rooms ADD COLUMN retry_key TEXT;
CREATE UNIQUE INDEX rooms_by_retry_key ON rooms (retry_key);
-- The position of the last imported message.
ALTER TABLE rooms ADD COLUMN imported BIGINT NOT NULL DEFAULT 0;

-- The seq of the event that gave this person their present role; 0 if none did.
ALTER TABLE members ADD COLUMN role_seq BIGINT NOT NULL DEFAULT 0;

-- A deleted account's messages and reactions in a room, which are dealt with up to seq.
CREATE TABLE withdrawals (
    room_id  TEXT NOT NULL,
    actor_id TEXT NOT NULL,
    seq      BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (room_id, actor_id)
);
