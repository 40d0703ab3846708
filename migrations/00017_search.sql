-- +goose Up

-- No table is rewritten, and processes from before this migration keep working after it. See migration 5 for the locks.
SET LOCAL lock_timeout = '2s';
LOCK TABLE offsets;

-- The total that the shop gave an order with the event.
ALTER TABLE events
    ADD total          bigint,
    ADD total_currency text;

-- The ids of a payment's captures, refunds, disputes and references, in lower case, one to a line. It is derived, and
-- null if there are none. An index on the facts themselves would end all HOT updates; this one ends only those that add an id.
ALTER TABLE payments ADD part_ids text COLLATE "C";
CREATE INDEX payments_by_part ON payments USING gin (string_to_array(part_ids, E'\n')) WITH (fastupdate = off)
WHERE part_ids IS NOT NULL;
