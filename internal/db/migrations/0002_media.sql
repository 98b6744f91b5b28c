-- +goose Up

-- A row is written before its objects and deleted after them, so the shelf
-- never holds an object that no row names.
CREATE TABLE media_images (
    ref        TEXT PRIMARY KEY,
    actor_id   TEXT NOT NULL,
    -- uploading, then ready, then claimed; and from any of those, deleting.
    state      TEXT NOT NULL,
    -- Set while claimed.
    room_id    TEXT,
    message_id TEXT,
    media_type TEXT NOT NULL,
    width      BIGINT NOT NULL,
    height     BIGINT NOT NULL,
    -- Of all its objects.
    bytes      BIGINT NOT NULL,
    -- The upload never finished, so one of its writes may yet reach the shelf.
    unfinished BOOLEAN NOT NULL,
    -- When the sweeper acts next: an expiry, a retry or the end of a lease. NULL while claimed.
    due_at     BIGINT
);
CREATE INDEX media_images_by_actor ON media_images (actor_id, state, bytes);
CREATE INDEX media_images_by_message ON media_images (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX media_images_by_room ON media_images (room_id) WHERE room_id IS NOT NULL;
CREATE INDEX media_images_by_due ON media_images (due_at) WHERE due_at IS NOT NULL;

-- A size with no row is served from the original.
CREATE TABLE media_objects (
    ref        TEXT NOT NULL REFERENCES media_images (ref) ON DELETE CASCADE,
    -- original, display, thumb or tiny.
    size       TEXT NOT NULL,
    shelf_key  TEXT NOT NULL,
    media_type TEXT NOT NULL,
    bytes      BIGINT NOT NULL,
    sha256     TEXT NOT NULL,
    PRIMARY KEY (ref, size)
);

-- A row to lock for each person, so that their uploads meet the quota one at a time.
CREATE TABLE media_uploaders (
    actor_id TEXT PRIMARY KEY
);

-- No object is removed while a hold lasts. A backup takes one, and keeps renewing it.
CREATE TABLE media_holds (
    id         TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
