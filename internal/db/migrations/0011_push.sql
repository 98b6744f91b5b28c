-- +goose Up

-- Where the device reached the server when it set its target; '' for the public URL.
ALTER TABLE push_devices ADD COLUMN base_url TEXT NOT NULL DEFAULT '';
-- The target's latest attempt got no answer, or a server error.
ALTER TABLE push_devices ADD COLUMN failing BOOLEAN NOT NULL DEFAULT FALSE;
-- Why the device lost its target without asking to: target-gone, signed-out, moved or ''.
ALTER TABLE push_devices ADD COLUMN lost TEXT NOT NULL DEFAULT '';
-- Whether it takes cover pushes. NULL leaves that to its push service's default.
ALTER TABLE push_devices ADD COLUMN cover BOOLEAN;

CREATE INDEX push_rooms_by_actor ON push_rooms (actor_id);

-- The slots in which covered devices rang. Of several nodes, the one that
-- writes a slot's row queues its pushes.
CREATE TABLE push_rounds (
    slot BIGINT PRIMARY KEY
);
