-- +goose Up
-- It has one row at most.
CREATE TABLE last_backup (
    id          BIGINT PRIMARY KEY,
    finished_at BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    encrypted   BOOLEAN NOT NULL
);
