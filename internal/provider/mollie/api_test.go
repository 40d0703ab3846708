package mollie_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
	. "github.com/tillwire/tillwire/internal/provider/mollie/mollietest"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func connect(t *testing.T) (*apitest.Server, *provider.Client) {
	t.Parallel()
	server, keys := New(t)
	return server, providertest.Client(t, keys, Key)
}

func TestAPaymentIsFoundWithAllItsRefundsAndChargebacks(t *testing.T) {
	server, api := connect(t)
	fetch := func(kind, id string) string {
		return providertest.Found(api.Fetch(t.Context(), event.Lookup{Kind: kind, ID: id}))
	}
	server.Put("payments", Payment("tr_1", "paid", "A").With("amountRefunded", Amount("1.00")))
	server.Put("refunds", Refund("re_0", "tr_1", "refunded", "1.00"))
	server.Put("chargebacks", Chargeback("chb_1", "tr_1").With("amount", Amount("10.00")))
	const paid = "tr_1 for A: succeeded 5000 EUR, captured 5000, "
	Equal(t, "by its id", fetch("payments", "tr_1"), paid+"refunded 100, lost 1000")
	Equal(t, "requests", server.Count(""), 1)

	for i := range 7 {
		server.Put("refunds", Refund(fmt.Sprint("re_", i), "tr_1", "refunded", "1.00"))
	}
	server.Put("payments", Payment("tr_1", "paid", "A").With("amountRefunded", Amount("7.00")))
	server.Fail("tr_1/refunds", http.StatusForbidden, 1)
	Equal(t, "while the rest of a cut list is refused", fetch("payments", "tr_1"), "GET /payments/tr_1/refunds: "+provider.StatusError(http.StatusForbidden).Error())
	server.Fail("tr_1", http.StatusTooManyRequests, 2)
	Equal(t, "by a refund, after a rate limit", fetch("refunds", "re_2"), paid+"refunded 700, lost 1000")
	Equal(t, "by a chargeback", fetch("chargebacks", "chb_1"), paid+"refunded 700, lost 1000")

	for kind, id := range map[string]string{"payments": "tr_2", "refunds": "re_9"} {
		_, err := api.Fetch(t.Context(), event.Lookup{Kind: kind, ID: id})
		ErrorIs(t, id, err, provider.ErrNotFound)
	}
	Equal(t, "a query for an unknown payment", providertest.Found(api.Query(t.Context(), provider.Query{Only: "tr_2"})), "")
}

func TestListsAreReadBackOnlyAsFarAsTheyMayHaveChanged(t *testing.T) {
	server, api := connect(t)
	aged := func(entity apitest.Entity, days int) apitest.Entity {
		return entity.WithTime("createdAt", apitest.Began.AddDate(0, 0, -days))
	}
	for i := range 5 * apitest.PageSize {
		server.Put("payments", aged(Payment(fmt.Sprint("tr_old", i), "paid", "A"), 1))
	}
	want := []string{}
	for i := range apitest.PageSize + 1 {
		server.Put("payments", Payment(fmt.Sprint("tr_", i), "open", "A"))
		want = append(want, fmt.Sprintf("tr_%d: attempt pending 5000 EUR", i))
	}
	server.Put("refunds", aged(Refund("re_1", "tr_old1", "refunded", "1.00"), 15), aged(Refund("re_2", "tr_old2", "failed", "1.00"), 13), Refund("re_3", "tr_old3", "queued", "1.00"))
	server.Put("chargebacks", aged(Chargeback("chb_1", "tr_old1"), 100).WithTime("reversedAt", time.Now()))
	Equal(t, "changes", providertest.Listed(t, api.ListChanges(t.Context(), apitest.Began, time.Now())),
		append(want, "tr_old1: dispute chb_1 won 5000 EUR (undated)", "tr_old2: refund re_2 failed 100 EUR (undated)"))
	Equal(t, "pages of payments", server.Count("payments"), 2)
}

func TestAKeyOfTheOtherModeIsRefused(t *testing.T) {
	e, _ := providertest.Endpoint(t, classicKeys)
	for _, key := range []string{"test_abc", "access_abc"} {
		_, err := e.Connect(config.Env{"KEY": key}, nil)
		Contains(t, key, fmt.Sprint(err), "KEY must hold a profile's API key of the config's mode, which begins with live_")
	}
}
