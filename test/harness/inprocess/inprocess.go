// Package inprocess runs an installation's services inside the test's process, where the race detector and the
// leak check see them. It is apart from the harness so that the tests of one part do not compile the whole product.
package inprocess

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"testing"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

// A Service is ingest or a processor. It stops with the test.
type Service struct {
	*app.Service
	Cancel  context.CancelFunc // does what SIGTERM does
	Stopped chan struct{}
	Err     error // set once it has stopped
}

// Launch starts a service with the installation's config and environment, and does not wait for it.
func Launch(t testing.TB, in *harness.Installation, role app.Role, log io.Writer) *Service {
	t.Helper()
	cfg, err := in.ParsedConfig()
	assert.Must(t, err)
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context())) // it ends in its turn among the cleanups
	s := &Service{Cancel: cancel, Stopped: make(chan struct{})}
	logger := slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s.Service, err = app.New(ctx, app.Options{Config: cfg, Env: maps.Clone(in.Env), Log: logger}, role)
	assert.Must(t, err)
	go func() {
		defer close(s.Stopped)
		s.Err = s.Run(ctx)
	}()
	t.Cleanup(func() { _ = s.Stop() }) // some tests expect it to fail
	return s
}

// Stop lets the service drain, and returns how it ended.
func (s *Service) Stop() error {
	s.Cancel()
	<-s.Stopped
	return s.Err
}
