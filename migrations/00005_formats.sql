-- +goose Up

-- No table is rewritten, and processes from before this migration keep working after it.
-- Every writer of orders reads offsets first, so locking it first cannot deadlock with one. If a long query
-- or a backup holds a table, this gives up rather than keep all writers waiting, and is tried again.
SET LOCAL lock_timeout = '2s';

-- A stop's subject is a seal key's id, an endpoint, or a record's format or kind. The waivers map "reason subject"
-- to the first offset that is not waived. Only earlier processes read waived_detail and waived_to.
ALTER TABLE offsets
    ADD stop_subject text,
    ADD waivers      jsonb NOT NULL DEFAULT '{}';

UPDATE offsets SET waivers = jsonb_build_object(
    CASE
        WHEN waived_detail LIKE 'the config has no endpoint %' THEN 'unknown_endpoint '
        WHEN waived_detail LIKE 'the record''s seal key is unknown%' THEN 'unknown_key '
        ELSE 'unknown_format ' END ||
    CASE
        WHEN waived_detail LIKE 'local event: %' THEN 'local'
        ELSE coalesce(substring(waived_detail FROM '"(.*)"'), '') END,
    waived_to)
WHERE waived_detail <> '';

-- The version of the row's JSON. A process refuses to load a row of a version above its own.
ALTER TABLE orders ADD format smallint NOT NULL DEFAULT 1;

-- What the facts add up to, in minor units of the payment's own currency. They are null for an alias, and
-- while format is 1. They have no index, so that a payment's updates stay HOT.
ALTER TABLE payments
    ADD format   smallint NOT NULL DEFAULT 1,
    ADD stage    text,
    ADD currency text,
    ADD approved bigint,
    ADD captured bigint,
    ADD refunded bigint,
    ADD lost     bigint; -- to disputes

-- The processors fill these in the background.
CREATE INDEX payments_without_totals ON payments (format) WHERE format = 1;

-- An earlier process changes facts and not the totals. It does not set tillwire.writes_totals, so its
-- updates put the row back to format 1, and the totals are never wrong.
-- +goose StatementBegin
CREATE FUNCTION forget_totals() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.format := 1;
    NEW.stage := NULL; NEW.currency := NULL;
    NEW.approved := NULL; NEW.captured := NULL; NEW.refunded := NULL; NEW.lost := NULL;
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER forget_totals BEFORE UPDATE OF facts ON payments FOR EACH ROW
WHEN (current_setting('tillwire.writes_totals', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION forget_totals();

-- Both are null in the rows of earlier processes.
ALTER TABLE reviews ADD cause text;
ALTER TABLE events ADD kind text;

-- Local copies are relayed apart from status events, and neither must be searched for behind a backlog of the other.
CREATE INDEX outbox_local_copies ON outbox (id) WHERE local;
CREATE INDEX outbox_status_events ON outbox (id) WHERE NOT local;
