package mollie

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonapi"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const defaultBaseURL = "https://api.mollie.com/v2"

// runningTotals names a payment's sum of each list that it can embed.
var runningTotals = map[string]string{refunds: "amountRefunded", chargebacks: "amountChargedBack"}

type api struct {
	*adapter
	client jsonapi.Client
}

// connect refuses a key of the other mode, which would find none of the payments.
func (a *adapter) connect(env config.Env, httpClient *http.Client) (*provider.Client, error) {
	key, err := env.Require(a.settings.API.KeyEnv)
	if err != nil {
		return nil, err
	}
	if kind, _, _ := strings.Cut(key, "_"); kind != a.mode && (kind == "live" || kind == "test" || kind == "access") {
		return nil, fmt.Errorf("%s must hold a profile's API key of the config's mode, which begins with %s_", a.settings.API.KeyEnv, a.mode)
	}
	api := api{a, jsonapi.Client{HTTP: httpClient, BaseURL: a.settings.API.BaseURL, Header: http.Header{"Authorization": {"Bearer " + key}}}}
	return &provider.Client{Ping: api.Ping, Query: api.Query, Fetch: api.Fetch, ListChanges: api.ListChanges, EventsKept: changesKept}, nil
}

func (a api) Ping(ctx context.Context) error {
	_, err := a.client.Get(ctx, payments, url.Values{"limit": {"1"}})
	return err
}

// Query reads only the known payments, since Mollie cannot search by metadata. The backfill finds the others.
func (a api) Query(ctx context.Context, query provider.Query) (findings []provider.Finding, _ error) {
	for _, id := range query.IDs() {
		found, err := a.find(ctx, id)
		if err != nil && !errors.Is(err, provider.ErrNotFound) {
			return findings, err
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

// Fetch finds the payment of a refund or a chargeback at the head of a list that starts from it. No other route does without the
// payment's id.
func (a api) Fetch(ctx context.Context, lookup event.Lookup) ([]provider.Finding, error) {
	if lookup.Kind == payments {
		return a.find(ctx, lookup.ID)
	}
	page, err := a.client.Get(ctx, lookup.Kind, url.Values{"from": {lookup.ID}, "limit": {"1"}})
	if err != nil && !errors.Is(err, provider.StatusError(http.StatusBadRequest)) { // which is the answer to an unknown "from"
		return nil, err
	}
	for _, entity := range page.Object("_embedded").Objects(lookup.Kind, jsonfield.MaxItems) {
		if entity.Text("id") == lookup.ID {
			return a.find(ctx, entity.Text("paymentId"))
		}
	}
	return nil, provider.ErrNotFound
}

// find returns a payment only with its refunds and chargebacks, since its status stays paid after those.
func (a api) find(ctx context.Context, id string) ([]provider.Finding, error) {
	seenAt := time.Now().UnixMicro()
	p, err := a.client.Object(ctx, payments, id, url.Values{"embed": {refunds + "," + chargebacks}})
	if err != nil {
		return nil, err
	}
	report, ignored := a.report(payments, p, seenAt)
	switch {
	case p.Err() != nil:
		return nil, provider.Unreadable(p.Err())
	case ignored == provider.UnknownStatus:
		return []provider.Finding{{Report: report, Verdict: provider.Unclear}}, nil
	case ignored != "":
		return nil, nil
	}
	for _, collection := range []string{refunds, chargebacks} {
		facts, err := a.factsOfList(ctx, p, collection, seenAt)
		if err != nil {
			return nil, err
		}
		report.Facts = append(report.Facts, facts...)
	}
	return []provider.Finding{provider.FindingOf(report)}, nil
}

// factsOfList reads a payment's refunds or chargebacks. Mollie does not say whether an embedded list is whole, so one that comes
// to less than the payment's own total is read again in pages.
func (a api) factsOfList(ctx context.Context, p jsonfield.Object, collection string, seenAt int64) (facts []payment.Fact, err error) {
	entities := p.Object("_embedded").Objects(collection, jsonfield.MaxItems)
	var sum int64
	for _, entity := range entities {
		if transferStages[entity.Text("status")] != payment.StageFailed && !entity.Has("reversedAt") {
			sum = money.Add(sum, amountOf(entity, "amount").Units)
		}
	}
	if sum < optionalAmount(p, runningTotals[collection]).Units {
		if entities, err = jsonapi.All(a.pages(ctx, payments+"/"+url.PathEscape(p.Text("id"))+"/", collection)); err != nil {
			return nil, err
		}
	}
	for _, entity := range entities {
		report, _ := a.report(collection, entity, seenAt)
		facts, err = append(facts, report.Facts...), cmp.Or(err, entity.Err())
	}
	return facts, provider.Unreadable(cmp.Or(err, p.Err()))
}

// pages yields a list under a path, the newest first.
func (a api) pages(ctx context.Context, under, collection string) iter.Seq2[[]jsonfield.Object, error] {
	return a.client.Pages(ctx, under+collection, url.Values{"limit": {"250"}}, func(page jsonfield.Object) (entries []jsonfield.Object, next url.Values) {
		if from := jsonapi.QueryOf(page.Object("_links").Object("next").Text("href")).Get("from"); from != "" {
			next = url.Values{"from": {from}}
		}
		return page.Object("_embedded").Objects(collection, jsonfield.MaxItems), next
	})
}
