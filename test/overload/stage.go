package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/test/harness"
)

const (
	endpointName   = "stripe"
	secretVariable = "SECRET"
	// All limits are the defaults.
	configText = `
orders: {unknown: create}
endpoints: {stripe: {provider: stripe, secrets: [{env: SECRET}]}}
`
)

// A stage is one scenario's installation. Its database, topics and processes are new, so its peaks are its own.
type stage struct {
	*harness.Servers
	*harness.Installation
	flags
	config    *config.Config
	endpoints endpoint.Set
	stripe    *provider.Webhook
	db        *pgx.Conn
	abort     context.CancelCauseFunc
	watches   []*watch
	ingest    *harness.Service
}

// play runs one scenario, and then reports and judges each service's memory.
func play(parent context.Context, servers *harness.Servers, dir, name string, f flags) error {
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	defer time.AfterFunc(f.Timeout, func() { abort(fmt.Errorf("it took longer than %s", f.Timeout)) }).Stop()
	in, err := servers.Install(ctx, name, filepath.Join(dir, "logs", name))
	if err != nil {
		return err
	}
	defer in.Close()
	in.Bin, in.Config, in.Env[secretVariable] = dir, configText, provider.NewSecret()
	in.Poll = poll.Policy{Interval: 20 * time.Millisecond, Limit: f.Timeout}
	stage := &stage{Servers: servers, Installation: in, flags: f, abort: abort}
	if err := stage.prepare(ctx); err != nil {
		return err
	}
	defer stage.db.Close(parent)

	err = scenarios[name](ctx, stage)
	if ctx.Err() != nil { // all other failures follow from that
		err = context.Cause(ctx)
	}
	for _, w := range stage.watches {
		err = errors.Join(err, w.finish())
	}
	return err
}

func (s *stage) prepare(ctx context.Context) (err error) {
	if err := s.readConfig(); err != nil {
		return err
	}
	s.db, err = pgx.Connect(ctx, s.Database)
	return err
}

func (s *stage) readConfig() (err error) {
	if s.config, err = s.ParsedConfig(); err != nil {
		return err
	}
	if s.endpoints, err = endpoint.NewSet(s.config); err != nil {
		return err
	}
	s.stripe = s.endpoints[endpointName].Webhook
	return nil
}

func (s *stage) startIngest(ctx context.Context) (err error) {
	s.ingest, err = s.start(ctx, "ingest", s.IngestCap)
	return err
}

func (s *stage) startProcessor(ctx context.Context) error {
	_, err := s.start(ctx, "processor", s.ProcessorCap)
	return err
}

func (s *stage) startBoth(ctx context.Context) error {
	if err := s.startIngest(ctx); err != nil {
		return err
	}
	return s.startProcessor(ctx)
}

func (s *stage) start(ctx context.Context, program string, capMiB uint64) (*harness.Service, error) {
	s.Env["GOMEMLIMIT"] = fmt.Sprint(capMiB*3/4, "MiB") // the rest is for the binary's own pages, and for bursts
	service, err := s.Start(ctx, program)
	if err == nil {
		s.watches = append(s.watches, startWatch(service, capMiB, s.abort))
	}
	return service, err
}

// requireApplied checks that each acknowledged event reached the database.
func (s *stage) requireApplied(ctx context.Context, ids []string) error {
	if err := s.Drain(ctx); err != nil {
		return err
	}
	var applied int
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM events JOIN unnest($1::text[]) AS acknowledged(event_id) USING (event_id)`, ids).Scan(&applied); err != nil {
		return err
	}
	report("%d events acknowledged, %d of them applied", len(ids), applied)
	return poll.Require(applied == len(ids), "%d acknowledged events are lost", len(ids)-applied)
}
