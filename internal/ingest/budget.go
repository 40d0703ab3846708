package ingest

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tillwire/tillwire/internal/provider"
)

const (
	// Large bodies share a budget of memory. Suspect addresses have a small one of their own, so that they
	// cannot use up everyone's.
	largeBodiesBytes        = 32 << 20
	suspectLargeBodiesBytes = 8 << 20
	// An address is also suspect for what it announces beyond this, while those bodies are still to come.
	addressShareBytes = 8 << 20

	budgetWait = time.Second
	// While others wait, a body has this long to arrive. Being shorter than their wait, it frees room in time.
	slowBodyAfter = 750 * time.Millisecond
	recheck       = 100 * time.Millisecond
)

// A budget is memory that requests queue for.
type budget struct {
	bytes   *semaphore.Weighted
	waiting atomic.Int64
}

func newBudget(bytes int64) *budget { return &budget{bytes: semaphore.NewWeighted(bytes)} }

func (b *budget) take(size int64) bool {
	if b.bytes.TryAcquire(size) {
		return true
	}
	b.waiting.Add(1)
	defer b.waiting.Add(-1)
	ctx, cancel := context.WithTimeout(context.Background(), budgetWait)
	defer cancel()
	return b.bytes.Acquire(ctx, size) == nil
}

func (b *budget) give(size int64) { b.bytes.Release(size) }

// cutIfSlow calls cut if a body is overdue while another waits, until the returned function is called. Without
// it, a few senders that never finish would hold all the memory.
func (b *budget) cutIfSlow(cut func()) (arrived func()) {
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for wait := slowBodyAfter; ; wait = recheck {
			select {
			case <-done:
				return
			case <-time.After(wait):
			}
			if b.waiting.Load() > 0 {
				cut()
				return
			}
		}
	})
	return func() {
		close(done)
		watching.Wait()
	}
}

// shares counts the bytes that each address has announced, and not yet finished sending.
type shares struct {
	mu    sync.Mutex
	bytes map[netip.Prefix]int64
}

// add returns the address's new total.
func (s *shares) add(from netip.Addr, size int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := provider.Network(from)
	s.bytes[key] += size
	if s.bytes[key] == 0 {
		delete(s.bytes, key)
	}
	return s.bytes[key]
}
