-- +goose Up

SET LOCAL lock_timeout = '2s';

-- Set while a message that the broker has refused waits for an operator.
ALTER TABLE outbox
    ADD parked_at     timestamptz,
    ADD parked_reason text,
    ADD parked_detail text;
CREATE INDEX outbox_parked ON outbox (key) WHERE parked_at IS NOT NULL;
