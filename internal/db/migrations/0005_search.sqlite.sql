-- +goose Up
-- All search_* tables are derived from events. Emptied, they fill again.
CREATE TABLE search_cursors (room_id TEXT PRIMARY KEY, seq BIGINT NOT NULL);

CREATE TABLE search_documents (
    id      INTEGER PRIMARY KEY,
    room_id TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    UNIQUE (room_id, seq)
);

-- Its rowid is the document's id.
CREATE VIRTUAL TABLE search_terms USING fts5 (terms, tokenize = ascii, detail = none, columnsize = 0);
INSERT INTO search_terms (search_terms, rank) VALUES ('secure-delete', 1);
