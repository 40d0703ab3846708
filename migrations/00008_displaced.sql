-- +goose Up

SET LOCAL lock_timeout = '2s'; -- as in migration 5

-- The facts that the event took the place of. A reprocess that withdraws it brings them back, also if their own
-- events have been pruned.
ALTER TABLE events ADD displaced json;
