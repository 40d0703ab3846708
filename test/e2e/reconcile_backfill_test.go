package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestALostRefundIsBackfilledAndItsWebhookIsThenADuplicate(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(backfillingRunner, "")
	s.start().register("A")
	s.deliver(api.Simulate(paid("A")))
	refund := api.SimulateUnlisted(justNow(step(provider.RefundSucceeded, "A")))
	Eventually(t, "the cursor has passed the refund", func() bool {
		return Count(t, s.Database, fmt.Sprintf("sweeps WHERE swept_until > to_timestamp(%d)", time.Now().Unix())) == 1
	})
	Equal(t, "before the list has it", s.story("A"), "paid")

	api.Put(refund)
	s.awaitStory("A", "paid refunded")
	s.deliver(refund)
	s.processor.awaitMetric(`tillwire_events_duplicate_total{endpoint="stripe"}`, 1)
	awaitRise(t, "further backfills", 4, func() int { return api.Requests("/v1/events") })
	Equal(t, "outcomes", s.outcomes(), "applied applied")
	Equal(t, "findings", s.processor.metric("tillwire_reconcile_findings_total"), 1)
}

func TestTheBackfillGoesOnFromItsCursorThroughManyPages(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(backfillingRunner, "")
	s.startProcessor()
	Eventually(t, "there is a cursor", func() bool { return Count(t, s.Database, "sweeps") == 1 })
	s.processor.stop()

	// As if the processor had been down for two days.
	Exec(t, s.Database, "UPDATE sweeps SET swept_until = now() - interval '2 days'")
	const missed = 230
	for i := range missed {
		api.Simulate(paid(fmt.Sprint("A", i)))
	}
	api.Put(fmt.Sprintf(`{"object":"event","id":"evt_bad","type":"charge.succeeded","created":%d,"data":{"object":7}}`, anHourAgo.Unix()))
	// Neither that event, nor one whose order's row is damaged, may hold up the others.
	api.Simulate(paid("damaged"))
	Exec(t, s.Database, `INSERT INTO orders (id, created_at, captured, refunded, version, sequence, currency, memory) VALUES ('damaged', now(), 0, 0, 0, 0, '', '[]')`)
	s.startProcessor()
	s.processor.awaitMetric("tillwire_reconcile_findings_total", missed)
	Equal(t, "unreadable", s.processor.metric("tillwire_reconcile_unreadable_total"), 1)
	s.register("A0")
	Equal(t, "the oldest", s.story("A0"), "paid")
}
