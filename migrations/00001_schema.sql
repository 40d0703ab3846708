-- +goose Up

-- Ids compare as bytes (COLLATE "C"): it is quicker, and it is the order in which writers take locks.
-- There are no foreign keys, since a payment can be known before its order and a refund before its payment.

-- How far each partition of the raw topic is applied. These, not the group's offsets, are the true ones.
CREATE TABLE offsets (
    partition     integer PRIMARY KEY,
    topic_id      text    NOT NULL,
    next_offset   bigint  NOT NULL CHECK (next_offset >= 0),
    leader_epoch  integer NOT NULL,
    last_at       timestamptz, -- when the last applied record was written
    -- While next_offset is below this, the database is reading back commits that it has lost.
    catch_up_to   bigint  NOT NULL DEFAULT 0,
    -- Set while the partition waits for an operator, who may let it go on from resume_offset.
    stop_reason   text,
    stop_detail   text,
    resume_offset bigint,
    -- An operator's word that records below waived_to, if they would stop it with this detail, are quarantined.
    waived_detail text    NOT NULL DEFAULT '',
    waived_to     bigint  NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

-- The orders that a catch-up has given facts, and has yet to derive.
CREATE TABLE unsettled (order_id text COLLATE "C" PRIMARY KEY);

-- Differs after a restart, a failover, and a restore of the server, the database or its tables.
CREATE FUNCTION incarnation() RETURNS text LANGUAGE sql STABLE
RETURN concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), pg_relation_filepath('offsets'));

-- The incarnation that is known to hold every local event on the topic. No other may decide anything.
CREATE TABLE vouched (incarnation text PRIMARY KEY);
INSERT INTO vouched VALUES (incarnation());

-- The dedup records. The body stays in Kafka, at (partition, "offset"); a local event has no such place.
CREATE TABLE events (
    source      text COLLATE "C" NOT NULL,
    event_id    text COLLATE "C" NOT NULL,
    received_at timestamptz      NOT NULL,
    "offset"    bigint,
    partition   integer,
    stale       boolean          NOT NULL,
    subject     text COLLATE "C" NOT NULL, -- the payment's id as the event gave it, or else the order's
    type        text             NOT NULL,
    endpoint    text             NOT NULL,
    facts       json,                      -- what it said of the payment
    PRIMARY KEY (event_id, source) -- the id first: it settles a comparison, and can be searched for alone
);
CREATE INDEX events_by_subject ON events (subject);
CREATE INDEX events_by_time ON events (received_at);

CREATE TABLE payments (
    source     text COLLATE "C" NOT NULL,
    payment_id text COLLATE "C" NOT NULL,
    created_at timestamptz      NOT NULL,
    order_id   text COLLATE "C",
    joined_to  text COLLATE "C", -- set if payment_id is only an alias; that payment has the facts
    facts      json             NOT NULL,
    PRIMARY KEY (payment_id, source),
    CHECK (order_id IS NULL OR joined_to IS NULL)
) WITH (fillfactor = 85);
CREATE INDEX payments_by_order ON payments (order_id) WHERE order_id IS NOT NULL;
CREATE INDEX payments_without_order ON payments (created_at) WHERE order_id IS NULL AND joined_to IS NULL;

-- An order has a row once anything names it, and a status once it is registered.
CREATE TABLE orders (
    id         text COLLATE "C" PRIMARY KEY,
    created_at timestamptz NOT NULL,
    amount     bigint CHECK (amount >= 0),
    captured   bigint NOT NULL CHECK (captured >= 0),
    refunded   bigint NOT NULL CHECK (refunded >= 0),
    version    bigint NOT NULL,
    sequence   bigint NOT NULL,
    status     text COLLATE "C" CHECK (status IN ('pending', 'authorized', 'failed', 'cancelled', 'paid',
                                                  'partially_refunded', 'refunded', 'disputed', 'charged_back')),
    currency   text NOT NULL,
    memory     json NOT NULL
) WITH (fillfactor = 85);
CREATE INDEX orders_by_status ON orders (status, created_at);

CREATE TABLE history (
    order_id    text COLLATE "C" NOT NULL,
    version     bigint           NOT NULL,
    at          timestamptz      NOT NULL,
    type        text             NOT NULL,
    from_status text             NOT NULL,
    to_status   text             NOT NULL,
    PRIMARY KEY (order_id, version)
);

CREATE TABLE reviews (
    id        text COLLATE "C" PRIMARY KEY,
    order_id  text COLLATE "C" NOT NULL,
    opened_at timestamptz      NOT NULL,
    closed_at timestamptz,
    reason    text             NOT NULL,
    proposed  text             NOT NULL,
    detail    text             NOT NULL
);
CREATE INDEX open_reviews ON reviews (opened_at) WHERE closed_at IS NULL;
CREATE INDEX open_reviews_by_order ON reviews (order_id) WHERE closed_at IS NULL;
CREATE INDEX closed_reviews ON reviews (closed_at) WHERE closed_at IS NOT NULL;

-- Refused requests, counted by the minute, and quarantined records, which have a place in the raw topic.
CREATE TABLE rejections (
    id        text COLLATE "C" PRIMARY KEY,
    first_at  timestamptz NOT NULL,
    last_at   timestamptz NOT NULL,
    count     bigint      NOT NULL,
    "offset"  bigint,
    partition integer,
    endpoint  text        NOT NULL,
    reason    text        NOT NULL,
    detail    text        NOT NULL,
    address   text        NOT NULL
);
CREATE INDEX rejections_by_time ON rejections (last_at);

-- Each row dies within moments, so vacuum goes by a count and not by a share of the table.
CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_at timestamptz NOT NULL,
    local      boolean     NOT NULL, -- a local event's copy for the raw topic, not an order-status event
    key        text        NOT NULL,
    body       bytea       NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, vacuum_truncate = false);
