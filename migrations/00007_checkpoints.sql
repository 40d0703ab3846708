-- +goose Up

-- No table is rewritten, and processes from before this migration keep working after it. See migration 5 for the locks.
SET LOCAL lock_timeout = '2s';

-- When the last catch-up began, all that the records below published_to had led to was on the status topic.
-- The last of those records was written at published_at.
ALTER TABLE offsets
    ADD published_to bigint NOT NULL DEFAULT 0,
    ADD published_at timestamptz;

-- What a status event's header tells a catch-up of its order.
ALTER TABLE outbox ADD checkpoint bytea;

-- How much of the status topic this database is known to hold. It has one row.
CREATE TABLE status_topic (
    only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    epoch          text    NOT NULL DEFAULT '', -- the incarnation() that was last compared with the topic
    topic_id       text    NOT NULL DEFAULT '',
    offsets        jsonb   NOT NULL DEFAULT '{}', -- by partition; the database holds every change below them
    -- The rest is about the last catch-up.
    to_read        boolean NOT NULL DEFAULT false, -- it has yet to read the topic from those offsets
    backup_at      timestamptz, -- when the newest record that was applied before it was written
    unsealed       boolean NOT NULL DEFAULT false, -- some of the lost changes came back without a checkpoint
    incomplete     boolean NOT NULL DEFAULT false, -- an operator let it go on without some of the topic
    config_changed boolean NOT NULL DEFAULT false, -- another config or version may have applied the lost records
    stop_reason    text    NOT NULL DEFAULT '',
    stop_detail    text    NOT NULL DEFAULT ''
) WITH (fillfactor = 50);
INSERT INTO status_topic DEFAULT VALUES;
