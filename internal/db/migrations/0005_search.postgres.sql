-- +goose Up
-- All search_* tables are derived from events. Emptied, they fill again.
CREATE TABLE search_cursors (room_id TEXT PRIMARY KEY, seq BIGINT NOT NULL);

CREATE TABLE search_documents (
    id      BIGINT PRIMARY KEY,
    room_id TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    terms   TEXT[] COLLATE "C" NOT NULL,
    UNIQUE (room_id, seq)
);
CREATE INDEX search_documents_by_term ON search_documents USING gin (terms);
