-- +goose Up

SET LOCAL lock_timeout = '2s'; -- as in migration 5

-- Null unless the message comes from a sampled request. Processes from before this migration leave them null.
ALTER TABLE outbox ADD COLUMN traceparent text;
ALTER TABLE deliveries ADD COLUMN traceparent text;
