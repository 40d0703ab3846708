package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	minPostgreSQL           = 15
	firstReleasesMigrations = 4
)

// database calls brokersAnswer, which waits for the Kafka checks, only after its own queries.
func (c *checker) database(ctx context.Context, brokersAnswer func() bool) []Finding {
	r := newReport("database", "server")
	if !c.Processor && !c.endpoints.HasSync() {
		return r.skip("ingest needs it only for synchronous providers")
	}
	db, err := store.Open(ctx, c.Env)
	if r.failed(err, "Set "+config.DatabaseURL+", as in postgres://user:password@host:5432/tillwire. Percent-encode the password.") {
		return r.findings
	}
	defer db.Close()
	if c.Offline {
		return r.skip("offline")
	}
	server, err := db.Inspect(ctx)
	if store.IsMisconfigured(err) {
		r.problem(oneLine(err), "Create the database and its user, or correct them and the password in "+config.DatabaseURL+".")
	} else if err != nil {
		r.problem(oneLine(err), "See that PostgreSQL runs, and that the host, the port and the sslmode in "+config.DatabaseURL+" are right.")
	}
	if err != nil {
		return append(r.findings, newReport("database", "migrations").skip("needs the database")...)
	}
	c.checkServer(r, server)
	findings := r.orOK(fmt.Sprintf("PostgreSQL %d", server.Major))

	migrations, current := c.migrations(ctx, db, server)
	findings = append(findings, migrations...)
	if current && c.Processor {
		findings = append(findings, partitions(ctx, db)...)
		findings = append(findings, c.storedDestinations(ctx, db)...)
	}
	if schema, err := db.Schema(ctx); err == nil && schema.Applied >= firstReleasesMigrations && c.Processor {
		findings = append(findings, c.sources(ctx, db)...)
	}
	return append(findings, c.installation(ctx, db, brokersAnswer)...)
}

func (c *checker) checkServer(r *report, server store.Server) {
	if server.Major < minPostgreSQL {
		r.problem(fmt.Sprintf("it is PostgreSQL %d", server.Major), fmt.Sprintf("Upgrade it to %d or newer.", minPostgreSQL))
	}
	if server.Encoding != "UTF8" {
		r.warn("its encoding is "+server.Encoding+", but ids and notes are UTF-8", "Create the database with ENCODING 'UTF8'.")
	}
	if server.ReadOnly {
		r.problem("it is read-only", "Point "+config.DatabaseURL+" at the primary, or turn default_transaction_read_only off.")
	}
	if len(server.DurabilityOff) > 0 && c.config.Live() {
		r.warn("a crash can undo commits, with "+strings.Join(server.DurabilityOff, " and ")+" off", "Turn that on, in postgresql.conf or for this user.")
	}
	if len(server.DeniedTables) > 0 && c.Processor {
		r.warn("this user cannot read and write the tables "+strings.Join(server.DeniedTables, ", "),
			"If they are Tillwire's, grant it SELECT, INSERT, UPDATE and DELETE on them.")
	}
}

// migrations also reports whether the schema is this version's.
func (c *checker) migrations(ctx context.Context, db *store.Store, server store.Server) (findings []Finding, current bool) {
	r := newReport("database", "migrations")
	schema, err := db.Schema(ctx)
	pending := "not applied yet: " + strings.Join(schema.Pending, ", ")
	switch {
	case err != nil && !c.Processor && store.IsMisconfigured(err):
		return r.skip("this user may not read them, which ingest does not need"), false
	case err != nil:
		r.problem(oneLine(err), "Give Tillwire a database or a schema of its own, whose tables this user may read.")
	case len(schema.Unknown) > 0:
		r.warn(fmt.Sprintf("the database has %v, which this version does not know", schema.Unknown), "A newer Tillwire has run on it. Upgrade this one.")
	case len(schema.Pending) > 0 && !server.MayCreate && c.Processor:
		r.problem(pending+"; and this user may not create tables", "Grant it CREATE on its schema, or run `tillwire migrate` as a user who has that.")
	case len(schema.Pending) > 0:
		r.warn(pending, "Run `tillwire migrate`, or start a processor, which does so by itself.")
	}
	current = len(r.findings) == 0
	return r.orOK(fmt.Sprintf("all %d are applied", schema.Applied)), current
}

func partitions(ctx context.Context, db *store.Store) []Finding {
	r := newReport("database", "partitions")
	offsets, err := db.Offsets(ctx)
	if r.failed(err, "Grant this user the rights on Tillwire's tables.") {
		return r.findings
	}
	for _, offset := range offsets {
		if stop := offset.Stop; stop.Reason != "" {
			r.problem(fmt.Sprintf("%d is stopped (%s): %s", offset.Partition, stop.Reason, stop.Detail),
				fmt.Sprintf("Follow docs/operations/runbook.md, which may end in `tillwire resume --partition %d`.", offset.Partition))
		}
	}
	return r.orOK("none is stopped")
}
