//go:build integration

package e2e

import (
	"net/http"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

func TestAnIncidentAtTheConsoleInABrowser(t *testing.T) {
	s := newSystem(t).withTokens()
	s.withDestination().Answer(receiver.Always(http.StatusInternalServerError))
	s.start().register("A-1001", "A-1002")
	s.send("hmac", paid("A-1001"), paid("A-1002"))
	s.drain()
	s.send("hmac", step(provider.RefundSucceeded, "A-1001"))
	s.post("stripe", s.signed("not JSON"))
	s.post("standard", s.signed("{}"))
	s.post("strpie", s.signed("{}"))
	s.awaitRejections("unknown_endpoint", 1)
	s.awaitDelivery(3)
	Exec(t, s.Database, `INSERT INTO movements (recorded_at, payment_id, source, booked_at, kind, amount, currency)
		SELECT now(), 'p', 'stripe', now() - n * interval '1 day', kind, sign * (900000 + n * n % 53 * 9100 * (n % 7)) / share, currency
		FROM generate_series(1, 29) n, (VALUES ('capture', 1, 1, 'USD'), ('refund', -1, 9, 'USD'), ('capture', 1, 4, 'EUR')) k(kind, sign, share, currency)`)

	b := s.openBrowser()
	b.open("deliveries")
	b.enter("[name=token]", `"`+tokenOf("dana")+`"`)
	b.sees("Retry 2 failed events now")
	b.inspect("deliveries")
	b.fill("[name=note]", "The warehouse is\n<marquee>moving</marquee>")
	Exec(t, s.Database, `UPDATE sessions SET expires_at = now()`)
	b.click("[value=pause]")
	b.sees("Your session has ended")
	b.enter("[name=token]", tokenOf("dana"))
	b.sees("Nothing was done yet", "warehouse Up")
	b.click("[value=pause]")
	b.sees("Resume warehouse, and send 3 events")

	b.open("")
	b.sees("dana paused it", "rejected at /webhooks/strpie", "rejected at standard", "1 record in quarantine at stripe")
	b.inspect("incident")
	b.click("[href$='#quarantine']")
	b.inspect("quarantine")
	b.fill("[name=note]", "A test event")
	b.click("[value=acknowledge]")
	b.sees("dana acknowledged 1 record", "A test event")

	b.open("money")
	b.sees("EUR by day", "Download CSV")
	b.inspect("money")
	b.click(".filters a")
	b.sees("USD by day")
}
