package main

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/test/harness"
)

const watchInterval = 100 * time.Millisecond

// A watch stands in for a container's limit on memory: it kills a service whose peak has passed the cap. The
// kernel keeps that peak, so no spike between two looks is missed.
type watch struct {
	service *harness.Service
	capMiB  uint64
	usage   harness.Usage // at the last look
	failure error
	stop    context.CancelFunc
	running sync.WaitGroup
}

func startWatch(service *harness.Service, capMiB uint64, abort context.CancelCauseFunc) *watch {
	ctx, stop := context.WithCancel(context.Background())
	w := &watch{service: service, capMiB: capMiB, stop: stop}
	w.running.Go(func() {
		for ; ctx.Err() == nil; pause(ctx, watchInterval) {
			if w.failure = w.look(); w.failure != nil {
				service.End(syscall.SIGKILL)
				abort(fmt.Errorf("%s is down", w.service.Program))
				return
			}
		}
	})
	return w
}

func (w *watch) look() error {
	usage, err := harness.UsageOf(w.service.PID())
	if err != nil {
		return fmt.Errorf("%s has died: %w", w.service.Program, err)
	}
	w.usage = usage
	return poll.Require(usage.PeakRSSBytes <= w.capMiB<<20, "%s passed its cap of %d MiB", w.service.Program, w.capMiB)
}

// finish takes a last look, and stops the service.
func (w *watch) finish() error {
	w.stop()
	w.running.Wait()
	if w.failure == nil {
		w.failure = cmp.Or(w.look(), w.service.Stop())
	}
	report("%s: peak %d MiB of %d, %s of CPU", w.service.Program, w.usage.PeakRSSBytes>>20, w.capMiB, w.usage.CPU.Round(100*time.Millisecond))
	return w.failure
}
