-- +goose Up

-- What the providers that ask questions were told of each payment. A row is guarded by its payment's lock.
CREATE TABLE transactions (
    source     text COLLATE "C" NOT NULL,
    payment_id text COLLATE "C" NOT NULL,
    revision   bigint           NOT NULL,
    began      timestamptz      NOT NULL,
    expiry     timestamptz,
    number     integer          NOT NULL,
    order_id   text COLLATE "C" NOT NULL,
    memo       json             NOT NULL,
    PRIMARY KEY (source, payment_id)
);
CREATE INDEX transactions_by_time ON transactions (source, began);
CREATE INDEX transactions_by_expiry ON transactions (source, expiry) WHERE expiry IS NOT NULL;

CREATE SEQUENCE transaction_numbers AS integer CYCLE;
