package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

const minPostgreSQL = 15

// database waits for rawLog only when it has asked all that it needs to.
func (c *checker) database(ctx context.Context, rawLog func() kafka.Log) []Finding {
	s := newReport("database", "server")
	if !c.Processor && !c.endpoints.HasSync() {
		return s.skip("ingest needs it only for providers that ask before they pay")
	}
	db, err := store.Open(ctx, c.Env)
	if s.failed(err, "Set "+config.DatabaseURL+", as in postgres://user:password@host:5432/tillwire. Percent-encode the password.") {
		return s.findings
	}
	defer db.Close()
	if c.Offline {
		return s.skip("offline")
	}
	server, err := db.Inspect(ctx)
	if store.IsMisconfigured(err) {
		s.problem(oneLine(err), "Create the database and its user, or correct them and the password in "+config.DatabaseURL+".")
	} else if err != nil {
		s.problem(oneLine(err), "See that PostgreSQL runs, and that the host, the port and the sslmode in "+config.DatabaseURL+" are right.")
	}
	if err != nil {
		return append(s.findings, newReport("database", "migrations").skip("needs the database")...)
	}
	c.checkServer(s, server)
	findings := s.orOK(fmt.Sprintf("PostgreSQL %d", server.Major))

	migrations, current := c.migrations(ctx, db, server)
	findings = append(findings, migrations...)
	if current && c.Processor {
		findings = append(findings, partitions(ctx, db, rawLog)...)
	}
	return findings
}

func (c *checker) checkServer(s *report, server store.Server) {
	if server.Major < minPostgreSQL {
		s.problem(fmt.Sprintf("it is PostgreSQL %d", server.Major), fmt.Sprintf("Upgrade it to %d or newer.", minPostgreSQL))
	}
	if server.Encoding != "UTF8" {
		s.warn("its encoding is "+server.Encoding+", but ids and notes are UTF-8", "Create the database with ENCODING 'UTF8'.")
	}
	if server.ReadOnly {
		s.problem("it takes no writes", "Point "+config.DatabaseURL+" at the primary, or turn default_transaction_read_only off.")
	}
	if len(server.DurabilityOff) > 0 && c.config.Live() {
		s.warn("a crash can undo commits, with "+strings.Join(server.DurabilityOff, " and ")+" off", "Turn that on, in postgresql.conf or for this user.")
	}
	if len(server.DeniedTables) > 0 && c.Processor {
		s.warn("this user cannot read and write the tables "+strings.Join(server.DeniedTables, ", "),
			"If they are Tillwire's, grant it SELECT, INSERT, UPDATE and DELETE on them.")
	}
}

// migrations also reports whether the schema is this version's.
func (c *checker) migrations(ctx context.Context, db *store.Store, server store.Server) (findings []Finding, current bool) {
	s := newReport("database", "migrations")
	schema, err := db.Schema(ctx)
	pending := "not applied yet: " + strings.Join(schema.Pending, ", ")
	switch {
	case err != nil && !c.Processor && store.IsMisconfigured(err):
		return s.skip("this user may not read them, which ingest does not need"), false
	case err != nil:
		s.problem(oneLine(err), "Give Tillwire a database or a schema of its own, whose tables this user may read.")
	case len(schema.Unknown) > 0:
		s.warn(fmt.Sprintf("the database has %v, which this version does not know", schema.Unknown), "A newer Tillwire has run on it. Upgrade this one.")
	case len(schema.Pending) > 0 && !server.MayCreate && c.Processor:
		s.problem(pending+"; and this user may not create tables", "Grant it CREATE on its schema, or run `tillwire migrate` as a user who has that.")
	case len(schema.Pending) > 0:
		s.warn(pending, "Run `tillwire migrate`, or start a processor, which does so by itself.")
	}
	current = len(s.findings) == 0
	return s.orOK(fmt.Sprintf("all %d are applied", schema.Applied)), current
}

func partitions(ctx context.Context, db *store.Store, rawLog func() kafka.Log) []Finding {
	s := newReport("database", "partitions")
	offsets, err := db.Offsets(ctx)
	if s.failed(err, "Grant this user the rights on Tillwire's tables.") {
		return s.findings
	}
	for _, offset := range offsets {
		if stop := offset.Stop; stop.Reason != "" {
			s.problem(fmt.Sprintf("%d is stopped (%s): %s", offset.Partition, stop.Reason, stop.Detail),
				fmt.Sprintf("Follow docs/operations/runbook.md, which may end in `tillwire resume --partition %d`.", offset.Partition))
		}
	}
	id := rawLog().TopicID
	if id != "" && slices.ContainsFunc(offsets, func(o store.Offset) bool { return o.TopicID != id && o.Stop.Reason == "" }) {
		s.problem("the database's offsets belong to another topic than the one on these brokers",
			"See that "+config.KafkaBrokers+", kafka.topic_prefix and "+config.DatabaseURL+" are of one installation. If the topic was made anew, follow docs/operations/runbook.md.")
	}
	return s.orOK("none is stopped")
}
