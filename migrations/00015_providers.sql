-- +goose Up

-- The body that first came under each transmission id, for providers whose signature does not pin the body. Nothing
-- prunes it, since such a signature never expires.
CREATE TABLE transmissions (
    source      text COLLATE "C" NOT NULL,
    id          text COLLATE "C" NOT NULL,
    body_sha256 bytea NOT NULL,
    PRIMARY KEY (source, id)
);
CALL grant_as_on_offsets('transmissions');

ALTER TABLE lookups ADD COLUMN answer_id text; -- the id of the event that will hold the API's answer
CREATE INDEX lookups_by_object ON lookups (endpoint, kind, object_id);
