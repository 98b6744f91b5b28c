-- +goose Up
-- A row commits with its message, and goes when its deliveries are made.
CREATE TABLE push_outbox (
    message_id TEXT PRIMARY KEY,
    room_id    TEXT NOT NULL
);
