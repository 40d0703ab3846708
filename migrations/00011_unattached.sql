-- +goose Up

-- No table is rewritten, and processes from before this migration keep working after it. See migration 5 for the locks.
SET LOCAL lock_timeout = '2s';

-- All are derived. A payment that has an order keeps the same values, so its updates stay HOT.
ALTER TABLE payments
    ADD renewal       boolean NOT NULL DEFAULT false,
    ADD unattached    boolean,     -- it holds money for no order; null while format is 1
    ADD unattached_at timestamptz; -- an unattached payment's latest change

CREATE INDEX payments_unattached ON payments (unattached, unattached_at, created_at)
WHERE order_id IS NULL AND joined_to IS NULL AND unattached IS NOT FALSE;

-- Only earlier processes read payments_without_order, which has the renewals too.
CREATE INDEX payments_to_attach ON payments (created_at) WHERE order_id IS NULL AND joined_to IS NULL AND NOT renewal;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION forget_totals() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.format := 1;
    NEW.stage := NULL; NEW.currency := NULL;
    NEW.approved := NULL; NEW.captured := NULL; NEW.refunded := NULL; NEW.lost := NULL;
    NEW.unattached := NULL; NEW.unattached_at := NULL;
    RETURN NEW;
END $$;
-- +goose StatementEnd
