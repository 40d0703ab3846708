-- +goose Up

-- Only new tables, which processes from before this migration do not use.

-- Every event before a destination's positions was delivered, was not for it, or is in deliveries. The two change in
-- one transaction, so a restore takes them back together.
CREATE TABLE destinations (
    name       text COLLATE "C" PRIMARY KEY,
    added_at   timestamptz NOT NULL DEFAULT now(),
    topic_id   text        NOT NULL,
    positions  jsonb       NOT NULL, -- in the status topic, by partition
    -- Until it has started, the positions are only where the topic ended when it was added.
    started    boolean     NOT NULL DEFAULT false,
    -- One processor delivers at a time. Each of its writes raises the revision, so it notices lost commits too.
    holder     text        NOT NULL DEFAULT '',
    held_until timestamptz NOT NULL DEFAULT '-infinity',
    revision   bigint      NOT NULL DEFAULT 0,
    state      text        NOT NULL DEFAULT 'up', -- as that processor last saw it
    paused     boolean     NOT NULL DEFAULT false,
    retries    bigint      NOT NULL DEFAULT 0,    -- how often an operator has asked for one
    waiting    bigint      NOT NULL DEFAULT 0,    -- its rows in deliveries, which may be too many to count
    -- Set from when the status topic lost events until an operator acknowledges it.
    gap        text        NOT NULL DEFAULT '',
    gap_at     timestamptz
) WITH (fillfactor = 50);

-- The events that wait: one that failed, the later ones of its order, and all while a destination is down or paused.
CREATE TABLE deliveries (
    id              bigint GENERATED ALWAYS AS IDENTITY, -- only breaks ties in lists
    sequence        bigint           NOT NULL,
    "offset"        bigint           NOT NULL,
    before_ms       bigint           NOT NULL DEFAULT 0, -- the timestamp of the record before it, for the watermark
    published_at    timestamptz      NOT NULL,
    next_attempt_at timestamptz, -- set for exactly one event of each order; the others wait behind it
    last_attempt_at timestamptz,
    earliest_at     timestamptz, -- if the destination was unavailable: how far the wait may be cut, which Retry-After decides
    partition       integer          NOT NULL,
    attempts        integer          NOT NULL,
    last_status     integer          NOT NULL, -- 0 if there was no HTTP answer
    urgent          boolean          NOT NULL DEFAULT false, -- an operator has asked for its next attempt
    destination     text COLLATE "C" NOT NULL,
    order_id        text COLLATE "C" NOT NULL,
    event_id        text COLLATE "C" NOT NULL,
    type            text             NOT NULL,
    last_answer     text             NOT NULL,
    body            bytea            NOT NULL,
    PRIMARY KEY (destination, order_id, sequence, event_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000);
-- The lanes are 0 for untried, 1 for failed and 2 for urgent. The planner would rewrite a test of a boolean, and then miss the index.
CREATE INDEX deliveries_due ON deliveries (destination, (CASE WHEN urgent THEN 2 ELSE least(attempts, 1) END), next_attempt_at)
    WHERE next_attempt_at IS NOT NULL;
CREATE INDEX deliveries_by_time ON deliveries (destination, published_at);
CREATE INDEX deliveries_by_offset ON deliveries (destination, partition, "offset");

-- What operators have done to deliveries.
CREATE TABLE delivery_actions (
    at          timestamptz      NOT NULL DEFAULT clock_timestamp(),
    destination text COLLATE "C" NOT NULL,
    action      text             NOT NULL,
    order_id    text             NOT NULL,
    event_id    text             NOT NULL,
    author      text             NOT NULL,
    note        text             NOT NULL
);
CREATE INDEX delivery_actions_by_time ON delivery_actions (destination, at);

CALL grant_as_on_offsets('destinations, deliveries, delivery_actions');
