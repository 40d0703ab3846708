package stripe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tillwire/tillwire/internal/provider"
)

var quotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// search returns the ids of an order's intents or invoices. The index lags, so neither what it says of them nor an
// empty result can be relied on.
func (a api) search(ctx context.Context, c client, collection, orderID string) (ids []string, err error) {
	clauses := make([]string, len(a.settings.OrderIDKey)) // Stripe takes 10, as many as the config does
	for i, key := range a.settings.OrderIDKey {
		clauses[i] = `metadata["` + quotes.Replace(key) + `"]:"` + quotes.Replace(orderID) + `"`
	}
	objects, err := c.objects(ctx, collection+"/search", url.Values{"query": {strings.Join(clauses, " OR ")}})
	for _, object := range objects {
		if a.orderOf(object.Object).id == orderID { // the search ignores letter case, and the order of the keys
			ids = append(ids, object.Text("id"))
		}
	}
	if status, _ := errors.AsType[provider.StatusError](err); status == http.StatusBadRequest {
		err = fmt.Errorf("%w; if Stripe offers this account no search, set api.no_search", err)
	}
	return ids, err
}

// Probe tries the search, the Sessions and the invoices, which a good key may still be refused.
func (a api) Probe(ctx context.Context) (gaps []provider.Gap) {
	if !a.settings.API.NoSearch {
		if _, err := a.search(ctx, a.clients[0], intents, "tillwire-check"); err != nil {
			gaps = append(gaps, provider.Gap{Err: err, Fix: "Let the key read PaymentIntents. If Stripe offers this account no search, set api.no_search."})
		}
	}
	try := func(collection, fix string) {
		if _, err := a.clients[0].get(ctx, collection, url.Values{"limit": {"1"}}); err != nil {
			gaps = append(gaps, provider.Gap{Err: err, Optional: true, Fix: fix})
		}
	}
	try(sessions, "Let the key read Checkout Sessions, unless the shop has neither Checkout nor Payment Links and every intent names its order.")
	if a.readsInvoices() {
		try(invoicePayments, "Let the key read Invoices, unless the shop has neither invoices nor subscriptions.")
	}
	return gaps
}

func (a api) readsInvoices() bool { return a.types.Ignores("invoice.paid") == "" }
