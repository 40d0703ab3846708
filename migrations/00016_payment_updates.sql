-- +goose Up

-- A payment is updated about twice in its first minutes, and grows. With room on its page, those updates write no index entries.
ALTER TABLE payments SET (fillfactor = 60);
