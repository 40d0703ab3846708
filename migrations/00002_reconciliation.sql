-- +goose Up

-- Which process reconciles. A row, and not a session's lock, so that it works behind PgBouncer.
CREATE TABLE leases (
    name       text PRIMARY KEY,
    holder     text        NOT NULL,
    expires_at timestamptz NOT NULL
) WITH (fillfactor = 50);

-- Objects that events ask the reconciler to read from a provider's API.
CREATE TABLE lookups (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    asked_at  timestamptz NOT NULL,
    due_at    timestamptz NOT NULL,
    failures  integer     NOT NULL DEFAULT 0,
    endpoint  text        NOT NULL,
    kind      text        NOT NULL, -- in the adapter's terms, or empty for a payment that is in question
    object_id text        NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, vacuum_truncate = false);
CREATE INDEX lookups_due ON lookups (due_at);

-- When each unpaid order is next checked. Only the reconciler writes here.
CREATE TABLE checks (
    order_id    text COLLATE "C" PRIMARY KEY,
    since       timestamptz NOT NULL, -- when the order, or its latest payment, became known
    due_at      timestamptz NOT NULL,
    failures    integer     NOT NULL DEFAULT 0,
    has_payment boolean     NOT NULL
);
CREATE INDEX checks_due ON checks (has_payment, due_at);

-- Finds the latest payments for the schedule. A block range index costs their writers next to nothing.
CREATE INDEX payments_by_time ON payments USING brin (created_at) WITH (autosummarize = on);

-- How far each endpoint's list of events has been read.
CREATE TABLE sweeps (
    endpoint    text PRIMARY KEY,
    swept_until timestamptz NOT NULL
);
