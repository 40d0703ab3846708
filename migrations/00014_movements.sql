-- +goose Up

SET LOCAL lock_timeout = '2s'; -- as in migration 5

-- The money record. Rows are only ever appended. The processors add those of the payments that are already stored.
CREATE TABLE movements (
    id          bigint GENERATED ALWAYS AS IDENTITY,
    booked_at   timestamptz      NOT NULL, -- occurred_at, or else the best time that Tillwire has; reports go by it
    occurred_at timestamptz,               -- the provider's time
    recorded_at timestamptz      NOT NULL,
    amount      bigint           NOT NULL, -- above 0 for money to the shop
    source      text COLLATE "C" NOT NULL,
    payment_id  text COLLATE "C" NOT NULL,
    order_id    text COLLATE "C",
    kind        text COLLATE "C" NOT NULL,
    currency    text COLLATE "C" NOT NULL,
    PRIMARY KEY (booked_at, id)
);
CREATE INDEX movements_by_payment ON movements (payment_id);
CREATE INDEX movements_by_order ON movements (order_id) WHERE order_id IS NOT NULL;

-- The views are a public interface: a later migration may add columns at their end, and changes none.
CREATE VIEW report_orders AS
SELECT id AS order_id, status, amount, currency, captured, refunded, created_at,
       greatest(created_at, timestamptz 'epoch' + sequence * interval '1 microsecond') AS updated_at
FROM orders WHERE status IS NOT NULL;

CREATE VIEW report_payments AS
SELECT source, payment_id, order_id, stage AS status, currency, approved, captured, refunded, lost, renewal, created_at
FROM payments WHERE joined_to IS NULL AND facts::text <> '[]';

CREATE VIEW report_movements AS
SELECT id, source, payment_id, order_id, kind, amount, currency, booked_at, occurred_at, recorded_at FROM movements;

CALL grant_as_on_offsets('movements');
