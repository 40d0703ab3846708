package square_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/internal/provider/square/squaretest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func connect(t *testing.T) (*apitest.Server, *provider.Client) {
	t.Parallel()
	server, keys := New(t)
	return server, providertest.Client(t, keys, Token)
}

func TestAPaymentIsFoundOnlyWithItsRefundsAndDisputes(t *testing.T) {
	server, api := connect(t)
	query := func(id string) string { return providertest.Found(api.Query(t.Context(), provider.Query{Only: id})) }
	server.Put("payments", Payment("P", "COMPLETED", "A").With("refund_ids", `["R","S"]`), Payment("H", "APPROVED", "B"), Payment("U", "FROZEN", "C"))
	server.Put("refunds", Refund("R", "P", "COMPLETED", 700))
	server.Put("disputes", Dispute("D", "P", "LOST", 3).With("amount_money", Money(1000)))
	for i := range 2 * apitest.PageSize {
		server.Put("disputes", Dispute(fmt.Sprint("other", i), "Q", "LOST", 3))
	}
	Equal(t, "while a refund is missing", query("P"), "the API does not know one of the payment's refunds yet")

	server.Put("refunds", Refund("S", "P", "PENDING", 300))
	server.Fail("disputes", http.StatusForbidden, 1)
	Equal(t, "while disputes are refused", query("P"), "GET /v2/disputes: "+provider.StatusError(http.StatusForbidden).Error())
	server.Fail("payments", http.StatusTooManyRequests, 2)
	Equal(t, "after a rate limit", query("P"), "P for A: succeeded 5000 USD, captured 5000, refunded 700, lost 1000")
	Equal(t, "a hold", query("H"), "H for B: authorized 5000 USD (in progress)")
	Contains(t, "a new status", query("U"), "(unclear)")
	Equal(t, "an unknown id", query("X"), "")

	before := server.Count("")
	Equal(t, "an id that is a path", query("../locations"), "")
	Equal(t, "requests for it", server.Count(""), before)
}

func TestAPaymentLinksOrderIsReadForItsReferenceAndPrice(t *testing.T) {
	server, api := connect(t)
	fetch := func() string {
		return providertest.Found(api.Fetch(t.Context(), event.Lookup{Kind: "payments", ID: "P"}))
	}
	server.Put("payments", Payment("P", "COMPLETED", "").With("amount_money", Money(4900)).With("tip_money", Money(200)))
	_, err := api.Fetch(t.Context(), event.Lookup{Kind: "payments", ID: "P"})
	ErrorIs(t, "before its order appears", err, provider.ErrNotFound)

	order := Order("P", "A").With("total_money", Money(5100)).With("total_tip_money", Money(200)).
		With("total_discount_money", Money(1000)).With("total_service_charge_money", Money(500))
	const paid = "P for A: succeeded 5100 USD, captured 5100, "
	for name, c := range map[string]struct {
		order apitest.Entity
		want  string
	}{
		"added tax":               {order.With("total_tax_money", Money(400)), "discount -1000, tax 400, tip 200, fee 500"},
		"some tax is included":    {order.With("total_tax_money", Money(900)), "discount -1000, tax 400, tip 200, fee 500"},
		"it does not add up":      {order, "tip 200"},
		"a part of a large order": {order.With("total_tax_money", Money(400)).With("total_money", Money(9000)), "tip 200"},
	} {
		server.Put("orders", c.order)
		Equal(t, name, fetch(), paid+c.want)
	}
}

func TestOnlyAPaymentWithoutAReferenceAsksForItsOrder(t *testing.T) {
	_, withAPI := New(t)
	for _, c := range []struct {
		keys, reference string
		events          int
	}{{withAPI, "", 2}, {withAPI, "A", 1}, {keys, "", 1}} {
		e, _ := providertest.Endpoint(t, c.keys)
		events, err := e.Read(paymentEvent(Payment("P", "COMPLETED", c.reference)))
		Must(t, err)
		Equal(t, c.keys+c.reference, len(events), c.events)
	}
}

func TestChangesAreListedForEveryLocation(t *testing.T) {
	server, api := connect(t)
	server.Put("locations", apitest.Entity{}.WithText("id", "L_WEB"))
	want := []string{"OLD: dispute D won 5000 USD", "OLD: refund R succeeded 700 USD"}
	for i := range apitest.PageSize + 1 {
		server.Put("payments", later(Payment(fmt.Sprint("P", i), "COMPLETED", "A"), 30))
		want = append(want, fmt.Sprintf("P%d: attempt succeeded 5000 USD", i))
	}
	server.Put("payments", Payment("OLD", "COMPLETED", "A"), later(Payment("W", "FAILED", "A"), 30).WithText("location_id", "L_WEB"),
		later(Payment("CASH", "COMPLETED", ""), 30).WithText("source_type", "CASH"))
	server.Put("refunds", later(Refund("R", "OLD", "COMPLETED", 700), 30), later(Refund("S", "OLD", "PENDING", 700), 30))
	server.Put("disputes", later(Dispute("D", "OLD", "WON", 2), 30), Dispute("E", "OLD", "LOST", 2))
	server.Fail("refunds", http.StatusServiceUnavailable, 1)
	Equal(t, "changes", providertest.Listed(t, api.ListChanges(t.Context(), apitest.Began.Add(time.Minute), time.Now())), append(want, "W: attempt failed 5000 USD"))
}

func TestAProbeNamesTheMissingPermission(t *testing.T) {
	server, api := connect(t)
	Must(t, api.Ping(t.Context()))
	Equal(t, "gaps", len(api.Probe(t.Context())), 0)
	server.Fail("orders", http.StatusForbidden, apitest.Always)
	gap := api.Probe(t.Context())[0]
	Contains(t, "the fix", gap.Fix, "ORDERS_READ")
	NotContains(t, "the error", gap.Err.Error(), Token)
}
