package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"
)

// BackUp makes a base backup of the running server, in a directory that [Start] can run on. It uses PostgreSQL's
// low-level backup API, because the downloaded build has no pg_basebackup.
func (s *Server) BackUp(ctx context.Context, dir string) error {
	owner, err := newAccount(dir, s.BinDir)
	if err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, s.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// The temporary slot keeps the write-ahead log until this session ends.
	if _, err := conn.Exec(ctx, `
		SELECT pg_create_physical_replication_slot('backup_' || pg_backend_pid(), immediately_reserve => true, temporary => true);
		SELECT pg_backup_start('tillwire', fast => true)`); err != nil {
		return fmt.Errorf("start a backup: %w", err)
	}
	data := filepath.Join(dir, "data")
	if err := owner.copyTree(s.data, data, "pg_wal", "pg_replslot", "postmaster.pid"); err != nil {
		return err
	}
	var label []byte
	if err := conn.QueryRow(ctx, `SELECT labelfile FROM pg_backup_stop(wait_for_archive => false)`).Scan(&label); err != nil {
		return fmt.Errorf("end the backup: %w", err)
	}
	return errors.Join(
		owner.copyTree(filepath.Join(s.data, "pg_wal"), filepath.Join(data, "pg_wal")),
		owner.write(filepath.Join(data, "backup_label"), label),
		owner.write(filepath.Join(dir, "password"), []byte(s.password)))
}

// copyTree copies a directory that is being written to, but for the contents of some of its entries.
func (a account) copyTree(from, to string, except ...string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		target, excepted := filepath.Join(to, name), slices.Contains(except, name)
		var content []byte
		if err == nil && !entry.IsDir() {
			content, err = os.ReadFile(filepath.Join(from, name))
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // dropped meanwhile, which the log will repeat
			return nil
		case err != nil:
			return err
		case !entry.IsDir() && excepted:
			return nil
		case !entry.IsDir():
			return a.write(target, content)
		}
		if err := errors.Join(os.MkdirAll(target, 0o700), a.own(target)); err != nil || !excepted {
			return err
		}
		return fs.SkipDir
	})
}
