-- +goose Up
-- A row commits with its message, and goes when its deliveries are made.
-- Without a rowid, every send writes one tree here and not two.
CREATE TABLE push_outbox (
    message_id TEXT PRIMARY KEY,
    room_id    TEXT NOT NULL
) WITHOUT ROWID;
