-- +goose Up

-- Objects that events ask the reconciler to read from a provider's API.
CREATE TABLE lookups (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    asked_at  timestamptz NOT NULL,
    due_at    timestamptz NOT NULL,
    endpoint  text        NOT NULL,
    kind      text        NOT NULL,
    object_id text        NOT NULL
);
CREATE INDEX lookups_due ON lookups (due_at);
