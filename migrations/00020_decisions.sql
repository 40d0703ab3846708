-- +goose Up

-- Processes from before this migration keep working after it. See migration 5 for the locks.
SET LOCAL lock_timeout = '2s';

-- Only an order that the shop has not registered has an entry. Writers lock orders before reviews, and so does this.
CREATE INDEX unregistered_orders ON orders (id) WHERE status IS NULL;

-- When an operator decided the review. The decision itself is stored with the order.
ALTER TABLE reviews ADD decided_at timestamptz;
UPDATE reviews r SET decided_at = closed_at
WHERE closed_at IS NOT NULL AND (SELECT strpos(memory::text, '"review":"' || r.id || '"') > 0 FROM orders WHERE id = r.order_id);
CREATE INDEX decided_reviews ON reviews (decided_at, id) WHERE decided_at IS NOT NULL;
