package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/rig"
)

const (
	endpointName   = "stripe"
	secretVariable = "SECRET"
	// All limits are the defaults.
	configFormat = `
kafka: {topic_prefix: %s.}
orders: {unknown: create}
endpoints: {stripe: {provider: stripe, secrets: [{env: SECRET}]}}
`
)

// A stage is one scenario's installation. Its database, topics and processes are new, so its peaks are its own.
type stage struct {
	*servers
	flags
	name, configText string
	config           *config.Config
	env              config.Env
	stripe           provider.Webhook
	db               *pgx.Conn
	abort            context.CancelCauseFunc
	watches          []*watch

	ingest *rig.Service
	api    *admin.Client
}

// play runs one scenario, and then reports and judges each service's memory.
func (s *servers) play(parent context.Context, name string, f flags) error {
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	defer time.AfterFunc(f.Timeout, func() { abort(fmt.Errorf("it took longer than %s", f.Timeout)) }).Stop()
	stage := &stage{servers: s, flags: f, name: name, abort: abort}
	if err := stage.prepare(ctx); err != nil {
		return err
	}
	defer stage.db.Close(parent)

	err := scenarios[name](ctx, stage)
	if ctx.Err() != nil { // all other failures follow from that
		err = context.Cause(ctx)
	}
	for _, w := range stage.watches {
		err = errors.Join(err, w.finish())
	}
	return err
}

func (s *stage) prepare(ctx context.Context) (err error) {
	s.configText = fmt.Sprintf(configFormat, s.name)
	if s.config, err = config.Parse("tillwire.yaml", []byte(s.configText)); err != nil {
		return err
	}
	endpoints, err := endpoint.NewSet(s.config)
	if err != nil {
		return err
	}
	s.stripe = endpoints[endpointName].Adapter.(provider.Webhook)
	s.env = config.Env{
		config.KafkaBrokers: s.kafka.Brokers(),
		config.DatabaseURL:  s.postgres.URL(s.name),
		config.SealKeys:     rand.Text() + rand.Text(),
		config.AdminToken:   rand.Text(),
		secretVariable:      "whsec_" + rand.Text(),
	}

	maintenance, err := pgx.Connect(ctx, s.postgres.URL("postgres"))
	if err != nil {
		return err
	}
	defer maintenance.Close(ctx)
	if _, err := maintenance.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{s.name}.Sanitize()); err != nil {
		return err
	}
	s.db, err = pgx.Connect(ctx, s.env[config.DatabaseURL])
	return err
}

func (s *stage) startIngest(ctx context.Context) (err error) {
	s.ingest, err = s.start(ctx, s.binaries.Ingest, s.IngestCap)
	return err
}

func (s *stage) startProcessor(ctx context.Context) error {
	processor, err := s.start(ctx, s.binaries.Processor, s.ProcessorCap)
	if err != nil {
		return err
	}
	s.api = &admin.Client{BaseURL: processor.URL, Token: s.env[config.AdminToken]}
	return nil
}

func (s *stage) startBoth(ctx context.Context) error {
	if err := s.startIngest(ctx); err != nil {
		return err
	}
	return s.startProcessor(ctx)
}

func (s *stage) start(ctx context.Context, binary string, capMiB uint64) (*rig.Service, error) {
	env := maps.Clone(s.env)
	env["GOMEMLIMIT"] = fmt.Sprint(capMiB*3/4, "MiB") // the rest is for the binary's own pages, and for bursts
	service, err := rig.Start(ctx, rig.Options{
		Binary: binary, Dir: filepath.Join(s.dir, "logs", s.name, filepath.Base(binary)), Config: s.configText, Env: env,
	})
	if err != nil {
		return nil, err
	}
	if err := service.WaitReady(ctx); err != nil {
		service.End(syscall.SIGKILL)
		return nil, err
	}
	s.watches = append(s.watches, startWatch(service, capMiB, s.abort))
	return service, nil
}

// drain waits until all that is in the topic is applied, and all news of it published.
func (s *stage) drain(ctx context.Context) (time.Duration, error) {
	return await(ctx, "the backlog is gone", func() error {
		status, err := s.api.Status(ctx)
		if err != nil {
			return err
		}
		if status.Backlog+status.Outbox > 1000 {
			pause(ctx, time.Second) // asking takes the database's time too
		}
		return require(status.Backlog == 0 && status.Outbox == 0, "the status is %+v", status)
	})
}

// requireApplied checks that each acknowledged event reached the database.
func (s *stage) requireApplied(ctx context.Context, ids []string) error {
	if _, err := s.drain(ctx); err != nil {
		return err
	}
	var applied int
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM events JOIN unnest($1::text[]) AS acknowledged(event_id) USING (event_id)`, ids).Scan(&applied); err != nil {
		return err
	}
	report("%d events acknowledged, %d of them applied", len(ids), applied)
	return require(applied == len(ids), "%d acknowledged events are lost", len(ids)-applied)
}
