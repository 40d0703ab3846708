-- +goose Up

-- The Kafka side of the installation that this database belongs to. The first processor writes its one row.
CREATE TABLE IF NOT EXISTS installation (
    single_row   boolean PRIMARY KEY DEFAULT true CHECK (single_row),
    topic        text   NOT NULL, -- the raw topic's name, whose prefix the other topics and the groups share
    topic_id     text   NOT NULL, -- empty if the brokers give none
    cluster_id   text   NOT NULL, -- likewise
    seal_key_ids text[] NOT NULL  -- of every key that its processors have had
);

-- The sources that a processor's start has found in events, which has no index to list them by.
CREATE TABLE IF NOT EXISTS sources (
    source   text COLLATE "C" PRIMARY KEY,
    endpoint text        NOT NULL, -- of the latest event that was found
    last_at  timestamptz NOT NULL
);

-- An installation may run under another role than it migrates with. Whoever may use offsets may use a new table.
-- +goose StatementBegin
CREATE PROCEDURE grant_as_on_offsets(tables text) LANGUAGE plpgsql AS $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee
        FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = 'offsets'::regclass
    LOOP
        EXECUTE format('GRANT %s ON %s TO %s', granted.privilege_type, tables, granted.grantee);
    END LOOP;
END $$;
-- +goose StatementEnd

CALL grant_as_on_offsets('installation, sources, status_topic, deferred');
