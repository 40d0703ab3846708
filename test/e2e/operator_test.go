package e2e

// This file plays the operator: the tillwire command, and the database's backups.

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const tillwireSource = "cmd/tillwire"

// A run is what a command printed.
type run struct {
	t              *testing.T
	line           string
	stdout, stderr string
	err            error
}

// tillwire runs a command line, whose arguments hold no spaces, with the system's config and environment.
func (s *system) tillwire(line string) run {
	s.t.Helper()
	s.Bin = filepath.Dir(Binary(s.t, tillwireSource))
	command, err := s.Tool(s.t.Context(), strings.Fields(line)...)
	Must(s.t, err)
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	err = command.Run()
	return run{s.t, line, stdout.String(), stderr.String(), err}
}

// says checks that the command succeeded and printed each text, however it was aligned.
func (r run) says(texts ...string) run {
	r.t.Helper()
	if r.err != nil {
		r.t.Fatalf("tillwire %s: %v\n%s", r.line, r.err, r.stderr)
	}
	printed := strings.Join(strings.Fields(r.stdout+r.stderr), " ")
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			r.t.Errorf("tillwire %s does not print %q:\n%s%s", r.line, text, r.stdout, r.stderr)
		}
	}
	return r
}

func (r run) failsWith(text string) {
	r.t.Helper()
	if r.err == nil || !strings.Contains(r.stderr, text) {
		r.t.Errorf("tillwire %s: got %v and %q, want a failure with %q", r.line, r.err, r.stderr, text)
	}
}

// review returns the id of an order's one open review.
func (s *system) review(order string) string {
	s.t.Helper()
	s.drain()
	reviews, err := s.API.Reviews(s.t.Context(), admin.ReviewFilter{OrderID: order}, admin.Page{})
	Must(s.t, err)
	if len(reviews.Data) != 1 {
		s.t.Fatalf("order %s has the reviews %+v", order, reviews.Data)
	}
	return reviews.Data[0].ID
}

const eachTable = `DO $$ DECLARE t text; BEGIN
	FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'migrations' LOOP EXECUTE format('%s', t); END LOOP;
END $$;`

// backUp copies the tables. Restoring puts them back in one transaction and drops no connection, so the
// services get no hint of it.
func (s *system) backUp() (restore func()) {
	s.t.Helper()
	Exec(s.t, s.Database, "BEGIN ISOLATION LEVEL REPEATABLE READ; CREATE SCHEMA backup; CREATE TABLE backup.numbers AS SELECT last_value, is_called FROM transaction_numbers;"+
		fmt.Sprintf(eachTable, "CREATE TABLE backup.%1$I AS TABLE %1$I")+"COMMIT")
	return func() {
		s.t.Helper()
		conn := Connect(s.t, s.Database)
		Eventually(s.t, "the restore loses no deadlock", func() bool {
			_, err := conn.Exec(s.t.Context(), fmt.Sprintf(eachTable, "LOCK %I")+
				fmt.Sprintf(eachTable, "TRUNCATE %1$I; INSERT INTO %1$I OVERRIDING SYSTEM VALUE TABLE backup.%1$I")+
				"SELECT setval('transaction_numbers', last_value, is_called) FROM backup.numbers")
			return err == nil
		})
	}
}

// describeOrders returns all that the API says of some orders, less what a rebuild may tell differently.
func (s *system) describeOrders(orders ...string) string {
	s.t.Helper()
	s.drain()
	var text strings.Builder
	for _, id := range orders {
		order := s.order(id)
		order.Version, order.History, order.UpdatedAt = 0, nil, order.CreatedAt
		for i := range order.Reviews {
			order.Reviews[i] = admin.Review{ID: order.Reviews[i].ID, Reason: order.Reviews[i].Reason}
		}
		slices.SortFunc(order.Reviews, func(a, b admin.Review) int { return strings.Compare(a.ID, b.ID) })
		slices.SortFunc(order.Payments, func(a, b admin.Payment) int { return strings.Compare(a.ID, b.ID) })
		Must(s.t, json.NewEncoder(&text).Encode(order))
	}
	return text.String()
}
