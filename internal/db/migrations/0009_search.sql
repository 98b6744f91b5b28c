-- +goose Up
-- All search_* tables are derived from events. Emptied, they fill again.
DROP TABLE IF EXISTS search_terms;
DROP TABLE search_documents;
DROP TABLE search_cursors;

-- A room is indexed through seq.
CREATE TABLE search_rooms (room_id TEXT PRIMARY KEY, seq BIGINT NOT NULL);

-- A room's segments cover those seqs without a gap; see chat/search.
CREATE TABLE search_segments (
    room_id   TEXT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq  BIGINT NOT NULL,
    -- The times of those two events.
    oldest    BIGINT NOT NULL,
    newest    BIGINT NOT NULL,
    postings  BIGINT NOT NULL,
    chunks    BIGINT NOT NULL,
    PRIMARY KEY (room_id, first_seq)
);

CREATE TABLE search_chunks (
    room_id   TEXT NOT NULL,
    first_seq BIGINT NOT NULL,
    chunk     BIGINT NOT NULL,
    data      BYTEA NOT NULL,
    PRIMARY KEY (room_id, first_seq, chunk)
);
