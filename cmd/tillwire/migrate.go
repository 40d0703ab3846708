package main

import (
	"context"
	"fmt"
	"io"

	"github.com/tillwire/tillwire/internal/store"
)

type migrateCommand struct{}

type migration struct {
	Applied int `json:"applied"`
}

func (*migrateCommand) Run(ctx context.Context, s *session) error {
	db, err := store.Open(ctx, s.env())
	if err != nil {
		return err
	}
	defer db.Close()
	applied, err := db.Migrate(ctx)
	if err != nil {
		return err
	}
	return show(s, migration{applied}, func(out io.Writer, m migration) {
		fmt.Fprintf(out, "The schema is up to date. Migrations applied now: %d.\n", m.Applied)
	})
}
