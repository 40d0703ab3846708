package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/harness"
)

// A call to a server that is paused or silent is given up after this long, and made again.
const callTimeout = 5 * time.Second

// Query runs a statement around the links, and returns its one value. It repeats it while the database is down.
func Query[Value any](ctx context.Context, s *Site, statement string) (value Value, err error) {
	err = s.Poll.Until(ctx, "the database answers", func() error {
		conn, err := pgx.Connect(ctx, s.Database)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		return conn.QueryRow(ctx, statement).Scan(&value)
	})
	return value, err
}

// Await waits until a condition in SQL holds.
func (s *Site) Await(ctx context.Context, what, condition string) error {
	return s.awaitOn(ctx, s.Database, what, condition)
}

// awaitOn keeps its connection, since making one costs more than the question.
func (s *Site) awaitOn(ctx context.Context, url, what, condition string) error {
	var conn *pgx.Conn
	return s.Poll.Until(ctx, what, func() (err error) {
		if conn == nil || conn.IsClosed() {
			if conn, err = pgx.Connect(ctx, url); err != nil {
				return err
			}
		}
		var holds bool
		if err := conn.QueryRow(ctx, "SELECT coalesce(("+condition+"), false)").Scan(&holds); err != nil || !holds {
			return errors.Join(err, fmt.Errorf("it is not true that %s", condition))
		}
		return conn.Close(ctx)
	})
}

// Applied returns how many records of the raw topic the database has moved past.
func (s *Site) Applied(ctx context.Context) (int64, error) {
	return Query[int64](ctx, s, `SELECT coalesce(sum(next_offset), 0) FROM offsets`)
}

// AwaitApplied waits until the database has moved past all that the raw topic holds now.
func (s *Site) AwaitApplied(ctx context.Context) error {
	ends, err := endOffsets(ctx, s.Installation, harness.RawTopic)
	if err != nil {
		return err
	}
	var conditions []string
	for partition, end := range ends {
		conditions = append(conditions, fmt.Sprintf("coalesce((SELECT next_offset FROM offsets WHERE partition = %d), 0) >= %d", partition, end))
	}
	return s.Await(ctx, "the backlog is applied", strings.Join(conditions, " AND "))
}

// AwaitRecovered is [Site.AwaitApplied], and waits until any catch-up has ended and what it caused is published.
// Unlike Drain, it ends while the load goes on.
func (s *Site) AwaitRecovered(ctx context.Context) error {
	if err := s.AwaitApplied(ctx); err != nil {
		return err
	}
	if err := s.AskAdmin(ctx, "the catch-up has ended", func(api *admin.Client) error {
		status, err := api.Status(ctx)
		return errors.Join(err, poll.Require(!status.CatchingUp && len(status.Stopped) == 0, "the status is %+v", status))
	}); err != nil {
		return err
	}
	last, err := Query[int64](ctx, s, `SELECT coalesce(max(id), 0) FROM outbox`)
	if err != nil {
		return err
	}
	return s.Await(ctx, "the outbox is published", fmt.Sprintf("NOT EXISTS (SELECT FROM outbox WHERE id <= %d)", last))
}

// AwaitPublishedOffsets waits until the group's commits say that all which the raw topic now holds has had its events
// published. Until then, a catch-up takes an order that it finds paid for one whose event was lost with the outbox.
func (s *Site) AwaitPublishedOffsets(ctx context.Context) error {
	ends, err := endOffsets(ctx, s.Installation, harness.RawTopic)
	if err != nil {
		return err
	}
	return s.Poll.Until(ctx, "the group has committed its published offsets", func() error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		commits, err := s.KafkaAdmin.FetchOffsets(ctx, s.Prefix+"tillwire-processor")
		published := map[int32]int64{}
		for partition, commit := range commits[s.Prefix+harness.RawTopic] {
			var metadata struct {
				PublishedTo int64 `json:"published_to"`
			}
			if json.Unmarshal([]byte(commit.Metadata), &metadata) == nil {
				published[partition] = metadata.PublishedTo
			}
		}
		return errors.Join(err, reached(published, ends))
	})
}

// AskAdmin repeats a call until it succeeds, with each processor in turn.
func (s *Site) AskAdmin(ctx context.Context, what string, call func(*admin.Client) error) error {
	turn := 0
	return s.Poll.Until(ctx, what, func() error {
		turn++
		return call(s.Admins[turn%len(s.Admins)])
	})
}

// Troubles returns what would have needed a person, had the next fault not happened to mend it: a service
// that panicked or ended by itself, or a partition that was stopped although its log was not truncated.
func (s *Site) Troubles() (err error) {
	for _, service := range s.Services {
		if !service.Running() {
			err = errors.Join(err, fmt.Errorf("%s has ended", service.Name))
		}
		log, readErr := os.ReadFile(service.LogPath)
		err = errors.Join(err, readErr)
		for line := range strings.Lines(string(log)) {
			if s.isUnprovokedStop(line) || strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal error") {
				err = errors.Join(err, fmt.Errorf("%s logged %s", service.Name, strings.TrimSpace(line)))
				break
			}
		}
	}
	return err
}

func (s *Site) isUnprovokedStop(line string) bool {
	if !strings.Contains(line, `"partition stopped"`) {
		return false
	}
	var stop struct {
		Partition int32
		Reason    string
	}
	return json.Unmarshal([]byte(line), &stop) != nil || stop.Reason != "truncated" || !slices.Contains(s.truncated, stop.Partition)
}
