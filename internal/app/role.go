package app

import (
	"context"
	"sync"
)

// A Role is ingest or the processor. One process may have both.
type Role struct {
	Name string
	// MetricsAddr is the default address of the health port. The last role's counts.
	MetricsAddr string
	// Add opens the role's ports and registers its work with the service. It waits for no server.
	Add func(context.Context, *Service) error
}

// BeforeReady adds a step that must succeed before the service is ready. Steps run in order.
func (s *Service) BeforeReady(step func(context.Context) error) { s.prepare = append(s.prepare, step) }

// Go adds work that starts at once, and that drains and returns when its context ends.
func (s *Service) Go(work func(context.Context) error) { s.workers = append(s.workers, work) }

// OnClose adds a function that runs after all work has ended. They run in reverse order.
func (s *Service) OnClose(closer func()) { s.closers = append(s.closers, closer) }

// ReadyWhile makes readiness depend on a server.
func (s *Service) ReadyWhile(server string, ping func(context.Context) error) {
	s.checks[server] = ping
}

// UseTopic adds a topic to those that are checked, or created, at the start.
func (s *Service) UseTopic(topic string) { s.topics = append(s.topics, topic) }

// WaitReady waits for the service to be ready, and reports false if it stopped first.
func (s *Service) WaitReady(ctx context.Context) bool {
	select {
	case <-s.ready:
		return true
	case <-ctx.Done():
		return false
	}
}

// InBackground runs work until the returned function is called, even if ctx ends. That function waits for it.
func InBackground(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
