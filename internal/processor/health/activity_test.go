package health

import (
	"log/slog"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/storetest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { Main(m) }

func TestCounter_CountsACallOnceAndOutlastsAFailedWrite(t *testing.T) {
	db, url := storetest.New(t)

	at := time.Now().Truncate(time.Minute)
	call := event.Event{Key: event.Key{ID: "call"}, Endpoint: "payme", ReceivedAt: at, Local: true, ProviderTxn: &event.ProviderTxn{}}
	finding := event.Event{Key: event.Key{ID: "finding"}, Endpoint: "payme", ReceivedAt: at.Add(time.Second), Local: true}
	var batch engine.Result
	batch.Entries = []event.Entry{{Event: &call, Outcome: event.Duplicate}, {Event: &finding, Outcome: event.Duplicate}}
	counter := NewActivityCounter(db, slog.New(slog.DiscardHandler))
	counter.Observe(nil, batch)
	restoreWrites := FailWrites(t, url, "last_events", "true", "58030")
	True(t, "the write failed", counter.flush(t.Context()) != nil)
	restoreWrites()
	counter.Observe(nil, batch)
	Must(t, counter.flush(t.Context()))

	traffic, err := db.Traffic(t.Context(), at, time.Minute)
	Must(t, err)
	Equal(t, "counts", traffic.Buckets[0].Counts, store.Counts{Accepted: 1})
	True(t, "the last event is the call", traffic.LastEvent["payme"].Equal(at))
}
