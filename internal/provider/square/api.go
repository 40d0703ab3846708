package square

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"sync"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonapi"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const apiVersion = "2025-08-20"

var baseURLs = map[bool]string{true: "https://connect.squareup.com", false: "https://connect.squareupsandbox.com"}

type api struct {
	*adapter
	client jsonapi.Client
}

func (a *adapter) connect(env config.Env, httpClient *http.Client) (*provider.Client, error) {
	token, err := env.Require(a.settings.API.KeyEnv)
	if err != nil {
		return nil, err
	}
	api := api{a, jsonapi.Client{
		HTTP: httpClient, BaseURL: a.settings.API.BaseURL,
		Header: http.Header{"Authorization": {"Bearer " + token}, "Square-Version": {apiVersion}},
	}}
	return &provider.Client{
		Ping: api.Ping, Probe: api.Probe, Query: api.Query, Fetch: api.Fetch, ListChanges: api.ListChanges, EventsKept: changesKept,
	}, nil
}

func (a api) Ping(ctx context.Context) error {
	_, err := a.client.Get(ctx, "v2/payments", url.Values{"limit": {"1"}})
	return err
}

func (a api) Probe(ctx context.Context) (gaps []provider.Gap) {
	try := func(path, permission string, optional bool) {
		if _, err := jsonapi.OrNothing(a.client.Get(ctx, path, nil)); err != nil {
			gaps = append(gaps, provider.Gap{Err: err, Fix: "Give the access token the permission " + permission + ".", Optional: optional})
		}
	}
	try("v2/disputes", "DISPUTES_READ", false)
	try("v2/orders/unknown", "ORDERS_READ, unless every payment has its own reference_id", true)
	if len(a.settings.Locations) == 0 {
		try("v2/locations", "MERCHANT_PROFILE_READ, or list the endpoint's locations", false)
	}
	return gaps
}

// Query reads only the known payments, since Square cannot search for an order's. The backfill finds the others.
func (a api) Query(ctx context.Context, query provider.Query) (findings []provider.Finding, _ error) {
	disputes := a.disputesOnce(ctx)
	for _, id := range query.IDs() {
		found, err := a.find(ctx, id, disputes)
		if err != nil && !errors.Is(err, provider.ErrNotFound) {
			return findings, err
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

// Fetch is for a payment that its webhook has just reported, so it saves reading all the seller's disputes.
func (a api) Fetch(ctx context.Context, lookup event.Lookup) ([]provider.Finding, error) {
	return a.find(ctx, lookup.ID, func() ([]jsonfield.Object, error) { return nil, nil })
}

// disputesOnce reads all the seller's disputes when they are first needed. No list has those of one payment.
func (a api) disputesOnce(ctx context.Context) func() ([]jsonfield.Object, error) {
	return sync.OnceValues(func() ([]jsonfield.Object, error) { return jsonapi.All(a.pages(ctx, "disputes", url.Values{})) })
}

// find returns a payment only with its order, refunds and disputes. Without one of them it could ship the wrong order.
func (a api) find(ctx context.Context, id string, disputes func() ([]jsonfield.Object, error)) ([]provider.Finding, error) {
	p, err := a.object(ctx, "payment", id)
	if err != nil {
		return nil, err
	}
	report, ignored := a.report("payment", p)
	order := jsonfield.Absent()
	if ignored == "" && a.needsOrder(p) {
		if order, err = a.object(ctx, "order", p.Text("order_id")); err != nil && !errors.Is(err, provider.ErrNotFound) {
			return nil, err
		}
		report, ignored = a.readPayment(p, order)
	}
	switch {
	case p.Err() != nil || order.Err() != nil:
		return nil, provider.Unreadable(cmp.Or(p.Err(), order.Err()))
	case ignored == provider.UnknownStatus:
		return []provider.Finding{{Report: report, Verdict: provider.Unclear}}, nil
	case ignored != "":
		return nil, nil
	case report.Facts[0].Stage == payment.StageSucceeded:
		if err := a.addRefundsAndDisputes(ctx, &report, p, disputes); err != nil {
			return nil, err
		}
	}
	// A new order can appear after its payment. The finding is good without it.
	return []provider.Finding{provider.FindingOf(report)}, err
}

func (a api) addRefundsAndDisputes(ctx context.Context, report *payment.Report, p jsonfield.Object, disputes func() ([]jsonfield.Object, error)) error {
	add := func(name string, entity jsonfield.Object) error {
		more, _ := a.report(name, entity)
		report.Facts = append(report.Facts, more.Facts...)
		return provider.Unreadable(entity.Err())
	}
	for _, id := range p.Texts("refund_ids", jsonfield.MaxItems) {
		refund, err := a.object(ctx, "refund", id)
		if errors.Is(err, provider.ErrNotFound) {
			err = errors.New("the API does not know one of the payment's refunds yet")
		}
		if err = cmp.Or(err, add("refund", refund)); err != nil {
			return err
		}
	}
	all, err := disputes()
	for _, dispute := range all {
		if disputedPayment(dispute) == report.Payment {
			err = cmp.Or(err, add("dispute", dispute))
		}
	}
	return cmp.Or(err, provider.Unreadable(p.Err()))
}

// object reads a payment, a refund or an order.
func (a api) object(ctx context.Context, name, id string) (jsonfield.Object, error) {
	answer, err := a.client.Object(ctx, "v2/"+name+"s", id, nil)
	return answer.Object(name), err
}

// pages follows a list's cursor. A short page is not the end, and an empty list has no field at all.
func (a api) pages(ctx context.Context, collection string, query url.Values) iter.Seq2[[]jsonfield.Object, error] {
	return a.client.Pages(ctx, "v2/"+collection, query, func(page jsonfield.Object) (entries []jsonfield.Object, next url.Values) {
		if cursor := page.Text("cursor"); cursor != "" {
			next = url.Values{"cursor": {cursor}}
		}
		return page.Objects(collection, jsonfield.MaxItems), next
	})
}
