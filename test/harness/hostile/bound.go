// Package hostile makes inputs that cost a careless parser far more memory than their size, and checks what a parser
// allocates. The fuzz targets and the overload run share it.
package hostile

import (
	"math"
	"runtime"
	"sync"
	"testing"
)

// A Bound is the most that a parser may allocate: Fixed bytes, and PerByte for each byte of input. It counts garbage
// too, so the memory in use at any moment is less.
type Bound struct{ Fixed, PerByte uint64 }

// Usual is the bound of a parser that has no reason for another.
var Usual = Bound{Fixed: 128 << 10, PerByte: 16}

// EncodingJSON is [Usual] with room for the 10,000 levels of nesting that encoding/json follows before it refuses.
var EncodingJSON = Bound{Fixed: 1 << 20, PerByte: Usual.PerByte}

// Patterns is for an operator's own text that is matched line by line, or part by part. Under the race detector, the
// regexp package makes its 40 KiB of state anew for a quarter of all matches.
var Patterns = Bound{Fixed: 1 << 20, PerByte: 8 << 10}

const tries = 5

// Check fails the test if parse allocates more than the bound allows for an input of that size. Parse runs on
// another goroutine, and may run several times.
//
// The runtime counts allocations only for the whole process. So Check refuses to run in a parallel test, and judges
// the least of several measurements: a background goroutine can add to one, but never take from it.
func (b Bound) Check(t testing.TB, what string, size int, parse func()) {
	t.Helper()
	t.Setenv("TILLWIRE_TEST_MEASURING", "1") // panics in a parallel test
	allowed, least := b.Fixed+b.PerByte*uint64(size), uint64(math.MaxUint64)
	for range tries {
		least = min(least, allocated(parse))
		if least <= allowed {
			return
		}
		runtime.GC() // or the next goroutine could take over the last one's stack, unseen
	}
	t.Errorf("%s allocates %d bytes for an input of %d, and may allocate %d", what, least, size, allowed)
}

// allocated returns the bytes of heap that work allocates, and those by which it grows a new goroutine's stack.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	var running sync.WaitGroup
	running.Go(func() {
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
	})
	running.Wait()
	return after.TotalAlloc - before.TotalAlloc + max(after.StackInuse, before.StackInuse) - before.StackInuse
}
