package fault

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/test/chaos/site"
	"github.com/tillwire/tillwire/test/harness"
)

const rollsSealKey = "roll out a new seal key" // which takes ten restarts, and so is never repeated

var serviceFaults = []Fault{
	{"kill an ingest", func(ctx context.Context, t *turn) error { return t.kill(ctx, t.pick(t.site.Ingests)) }},
	{"kill a processor", func(ctx context.Context, t *turn) error { return t.kill(ctx, t.pick(t.site.Processors)) }},
	{"pause an ingest", func(ctx context.Context, t *turn) error {
		return t.pause(ctx, t.pick(t.site.Ingests), 2*time.Second, 7*time.Second)
	}},
	{"pause a processor", func(ctx context.Context, t *turn) error {
		return t.pause(ctx, t.pick(t.site.Processors), time.Second, 4*time.Second)
	}},
	// The group evicts a member after 10 seconds, and PostgreSQL ends its open transaction after 15.
	{"pause a processor past the group's timeout", func(ctx context.Context, t *turn) error {
		return t.pause(ctx, t.pick(t.site.Processors), 13*time.Second, 18*time.Second)
	}},
	{"rebalance", rebalance},
	{rollsSealKey, rollSealKey},
}

func (t *turn) kill(ctx context.Context, service *site.Service) error {
	if !service.Running() {
		return errors.New("it had ended by itself")
	}
	service.End(syscall.SIGKILL)
	t.hold(ctx, 0, 2*time.Second)
	return start(ctx, service)
}

func (t *turn) pause(ctx context.Context, service *site.Service, least, most time.Duration) error {
	service.Signal(syscall.SIGSTOP)
	defer service.Signal(syscall.SIGCONT)
	t.hold(ctx, least, most)
	return nil
}

// rebalance has a processor leave the group in good order, and join it again.
func rebalance(ctx context.Context, t *turn) error {
	processor := t.pick(t.site.Processors)
	if err := processor.Stop(); err != nil {
		return err
	}
	t.hold(ctx, time.Second, 3*time.Second)
	return start(ctx, processor)
}

// rollSealKey does as the manual says: it adds the new key last everywhere, and then moves it to the front.
func rollSealKey(ctx context.Context, t *turn) error {
	t.Target = "all services"
	old, fresh := t.site.Ingests[0].Env[config.SealKeys], harness.NewSealKey()
	for _, keys := range []string{old + "," + fresh, fresh + "," + old} {
		t.site.Env[config.SealKeys] = keys
		for _, service := range t.site.AllServices() {
			service.Env[config.SealKeys] = keys
		}
		if err := restartInTurn(ctx, t.site.AllServices()); err != nil {
			return err
		}
	}
	return nil
}

func restartInTurn(ctx context.Context, services []*site.Service) error {
	for _, service := range services {
		if err := service.Stop(); err != nil {
			return err
		}
		if err := start(ctx, service); err != nil {
			return err
		}
	}
	return nil
}

func start(ctx context.Context, service *site.Service) error {
	if err := service.Restart(); err != nil {
		return err
	}
	return service.WaitReady(ctx)
}
