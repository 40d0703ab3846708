-- +goose Up

-- Processes from before this migration keep working after it. See migration 5 for the locks.
SET LOCAL lock_timeout = '2s';

-- A list of one currency skips the other orders without reading their rows. An index of its own would slow every
-- change of status down. The drop comes first, since taking its stronger lock later could deadlock with a writer.
DROP INDEX orders_by_status;
CREATE INDEX orders_by_status ON orders (status, created_at, currency);
