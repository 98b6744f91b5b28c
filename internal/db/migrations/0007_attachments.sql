-- +goose Up

-- A row now stands for any attachment, or for an upload that can be resumed,
-- whose state is receiving and whose objects are its parts.
ALTER TABLE media_images RENAME TO media_items;

-- A file's name. A picture or a clip has none.
ALTER TABLE media_items ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE media_items ADD COLUMN duration_ms BIGINT NOT NULL DEFAULT 0;
-- Set while claimed as the picture of a person or a room: which of the two, and its ID.
ALTER TABLE media_items ADD COLUMN portrait TEXT;
ALTER TABLE media_items ADD COLUMN portrait_of TEXT;
CREATE UNIQUE INDEX media_portraits ON media_items (portrait, portrait_of) WHERE portrait IS NOT NULL;

CREATE TABLE media_uploads (
    -- The digest of the token in its URL.
    id       TEXT PRIMARY KEY,
    -- The row that holds its parts and, once it is finished, the attachment.
    ref      TEXT NOT NULL UNIQUE REFERENCES media_items (ref) ON DELETE CASCADE,
    length   BIGINT NOT NULL,
    received BIGINT NOT NULL DEFAULT 0,
    parts    BIGINT NOT NULL DEFAULT 0,
    -- Counts the requests that brought bytes. Only the latest may add a part.
    turn     BIGINT NOT NULL DEFAULT 0,
    -- Upload-Metadata, encrypted like the parts, in base64.
    metadata TEXT NOT NULL,
    -- What cleaning took out, joined by spaces. NULL until it is finished.
    removed  TEXT
);
CREATE INDEX media_uploads_unfinished ON media_uploads (length, received) WHERE removed IS NULL;

-- What is still to be made from an attachment's stored original.
CREATE TABLE media_jobs (
    ref      TEXT PRIMARY KEY REFERENCES media_items (ref) ON DELETE CASCADE,
    -- display, convert or reclean.
    task     TEXT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    -- When it may be taken: at once, for a retry, or at the end of a lease.
    due_at   BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX media_jobs_by_task ON media_jobs (task, due_at);

-- The first release left some trailers in pictures.
INSERT INTO media_jobs (ref, task) SELECT ref, 'reclean' FROM media_items WHERE state IN ('ready', 'claimed');

-- A choice of attachments, waiting to be downloaded as one ZIP file.
CREATE TABLE media_archives (
    id         TEXT PRIMARY KEY,
    actor_id   TEXT NOT NULL,
    -- Joined by spaces.
    refs       TEXT NOT NULL,
    time_zone  TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
