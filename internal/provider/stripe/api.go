package stripe

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
)

const (
	defaultBaseURL  = "https://api.stripe.com"
	maxTypesPerList = 20
	eventsKept      = 30 * 24 * time.Hour
)

type apiSettings struct {
	config.API `yaml:",inline"`
	// NoSearch is for accounts to which Stripe does not offer search.
	NoSearch bool `yaml:"no_search"`
}

// An api queries the key's own account, and then each connected one.
type api struct {
	*adapter
	clients []client
}

func (a *adapter) connect(env config.Env, httpClient *http.Client) (*provider.Client, error) {
	key, err := env.Require(a.settings.API.KeyEnv)
	if err != nil {
		return nil, err
	}
	// A key sees one mode only. A test key would find no live payment, and would confirm any test one.
	if a.live && strings.Contains(key, "k_test_") || !a.live && strings.Contains(key, "k_live_") {
		return nil, fmt.Errorf("the key in %s is of the other mode, live or test, than the config's", a.settings.API.KeyEnv)
	}
	api := api{adapter: a}
	for _, account := range append([]string{""}, a.settings.Accounts...) {
		api.clients = append(api.clients, client{httpClient, a.settings.API.BaseURL, key, account})
	}
	return &provider.Client{Ping: api.Ping, Probe: api.Probe, Query: api.Query, Fetch: api.Fetch, ListEvents: api.ListEvents, EventsKept: eventsKept}, nil
}

func (a api) Ping(ctx context.Context) error {
	_, err := a.clients[0].get(ctx, "events", url.Values{"limit": {"1"}})
	return err
}

// Query searches even if the order has payments, since the buyer may have paid with another.
func (a api) Query(ctx context.Context, query provider.Query) (findings []provider.Finding, err error) {
	found := func(id string) bool {
		return slices.ContainsFunc(findings, func(f provider.Finding) bool { return f.Payment == id || slices.Contains(f.Aliases(), id) })
	}
	read := func(clients []client, id string) error {
		if found(id) {
			return nil
		}
		more, err := a.find(ctx, clients, collectionOf(id), id)
		for _, finding := range more {
			if !found(finding.Payment) { // any other id leads to its intent
				findings = append(findings, finding)
			}
		}
		return err
	}

	if query.Only != "" {
		err = read(a.clients, query.Only)
		return findings, err
	}
	for _, known := range query.Payments {
		if err := read(a.clients, known.Key.ID); err != nil {
			return findings, err
		}
	}
	if a.settings.API.NoSearch {
		return findings, nil
	}
	for _, collection := range []string{intents, invoices} {
		if collection == invoices && (len(findings) > 0 || !a.readsInvoices()) { // Stripe rations reads
			break
		}
		for _, c := range a.clients {
			ids, err := a.search(ctx, c, collection, query.Order)
			if err != nil && (collection != invoices || !isRefusal(err)) {
				return findings, err
			}
			for _, id := range ids {
				if err := read([]client{c}, id); err != nil {
					return findings, err
				}
			}
		}
	}
	return findings, nil
}

func (a api) Fetch(ctx context.Context, object event.Lookup) ([]provider.Finding, error) {
	return a.find(ctx, a.clients, object.Kind, object.ID)
}

// find reads an object's payment from the first account that has the object.
func (a api) find(ctx context.Context, clients []client, collection, id string) ([]provider.Finding, error) {
	for _, c := range clients {
		if findings, err := (reader{a.adapter, c}).payments(ctx, collection, id); !errors.Is(err, errMissing) {
			return findings, err
		}
	}
	return nil, nil
}

// ListEvents reads one list for each account, since Stripe rations reads. It runs newest first, so an order is not shipped
// just before its refund is found.
func (a api) ListEvents(ctx context.Context, from, until time.Time) iter.Seq2[[]provider.Message, error] {
	filter := url.Values{"created[gte]": {strconv.FormatInt(from.Unix(), 10)}, "created[lte]": {strconv.FormatInt(until.Unix(), 10)}}
	if types := slices.DeleteFunc(slices.Clone(eventTypes), func(name string) bool { return a.types.Ignores(name) != "" }); len(types) <= maxTypesPerList {
		filter["types[]"] = types
	}
	return func(yield func([]provider.Message, error) bool) {
		for _, c := range a.clients {
			for page, err := range c.pages(ctx, "events", filter) {
				var messages []provider.Message
				for _, body := range page {
					if a.types.Ignores(gjson.GetBytes(body, "type").Str) == "" {
						messages = append(messages, provider.Message{Body: body})
					}
				}
				if !yield(messages, err) || err != nil {
					return
				}
			}
		}
	}
}
