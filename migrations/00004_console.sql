-- +goose Up

-- What became of the events that each endpoint received in a minute. Every processor adds its share.
CREATE TABLE activity (
    minute    timestamptz      NOT NULL,
    accepted  bigint           NOT NULL, -- all of them, the next three included
    duplicate bigint           NOT NULL,
    stale     bigint           NOT NULL,
    ignored   bigint           NOT NULL,
    endpoint  text COLLATE "C" NOT NULL,
    PRIMARY KEY (minute, endpoint)
) WITH (fillfactor = 85);

-- Kept apart from activity, which is pruned: the longer an endpoint is silent, the more it matters.
CREATE TABLE last_events (
    endpoint    text COLLATE "C" PRIMARY KEY,
    received_at timestamptz NOT NULL
) WITH (fillfactor = 50);

-- Who is signed in to the console. The id is a keyed hash of the browser's cookie.
CREATE TABLE sessions (
    id         bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL
);
