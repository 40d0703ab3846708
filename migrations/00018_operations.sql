-- +goose Up

SET LOCAL lock_timeout = '2s'; -- as in migration 5

-- A record that stops a partition stops it again after each restart. The offset tells that from a new stop.
ALTER TABLE offsets ADD stopped_at timestamptz, ADD stopped_offset bigint;
ALTER TABLE status_topic ADD stopped_at timestamptz;

-- An acknowledged record stays in quarantine, and raises no warning.
ALTER TABLE rejections ADD acknowledged_at timestamptz, ADD acknowledged_by text, ADD acknowledged_note text;

-- The movements up to summed_to, added up by the quarter of an hour, so that a report need not read each one.
CREATE TABLE movement_sums (
    quarter  timestamptz      NOT NULL,
    count    bigint           NOT NULL,
    amount   numeric          NOT NULL,
    source   text COLLATE "C" NOT NULL,
    currency text COLLATE "C" NOT NULL,
    kind     text COLLATE "C" NOT NULL,
    PRIMARY KEY (quarter, source, currency, kind)
) WITH (fillfactor = 85);

-- Ids are not committed in their order. Those up to seen_to are final once every transaction before seen_by has ended.
CREATE TABLE movements_summed (
    summed_to bigint NOT NULL DEFAULT 0,
    seen_to   bigint NOT NULL DEFAULT 0,
    seen_by   xid8   NOT NULL DEFAULT '0',
    epoch     text   NOT NULL DEFAULT '' -- of seen_by, which means nothing on a server that has loaded a dump
) WITH (fillfactor = 50);
INSERT INTO movements_summed DEFAULT VALUES;

-- Finds the movements after summed_to. A block range index costs their writers next to nothing.
CREATE INDEX movements_by_id ON movements USING brin (id) WITH (autosummarize = on);

CALL grant_as_on_offsets('movement_sums, movements_summed');
