-- +goose Up

-- The records that a worker has passed without applying them, and that the processors try again by themselves.
-- A row holds the record's events, not its payload, so it does not depend on the topic's retention.
CREATE TABLE deferred (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    deferred_at timestamptz NOT NULL DEFAULT now(),
    retry_at    timestamptz NOT NULL DEFAULT now(),
    "offset"    bigint      NOT NULL,
    partition   integer     NOT NULL,
    failures    integer     NOT NULL DEFAULT 0, -- of attempts with the full timeout
    endpoint    text        NOT NULL,
    reason      text        NOT NULL,
    detail      text        NOT NULL,
    events      bytea       NOT NULL
);
CREATE INDEX deferred_by_retry ON deferred (reason, retry_at);
