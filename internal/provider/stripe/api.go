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

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
)

const (
	defaultBaseURL  = "https://api.stripe.com"
	maxTypesPerList = 20
)

type apiSettings struct {
	config.API `yaml:",inline"`
	// NoSearch is for accounts to which Stripe does not offer search.
	NoSearch bool `yaml:"no_search"`
}

// An api asks the key's own account, and then each connected one.
type api struct {
	*adapter
	clients []client
}

var (
	_ provider.Askable      = (*adapter)(nil)
	_ provider.CartTeller   = (*adapter)(nil)
	_ provider.ObjectReader = api{}
	_ provider.EventLister  = api{}
)

func (a *adapter) Access() *provider.Access {
	if a.settings.API == nil {
		return nil
	}
	return &provider.Access{API: a.settings.API.API, Confirm: a.settings.Confirm}
}

func (a *adapter) OnlyACart(eventType string) bool {
	return eventType == "payment_intent.created" || eventType == "payment_intent.requires_action"
}

func (a *adapter) Connect(key string, httpClient *http.Client) (provider.API, error) {
	// A key sees one mode only. A test key would find no live payment, and vouch for any test one.
	if a.live && strings.Contains(key, "k_test_") || !a.live && strings.Contains(key, "k_live_") {
		return nil, fmt.Errorf("the key in %s is of the other mode, live or test, than the config's", a.settings.API.KeyEnv)
	}
	backend, err := newBackend(a.settings.API.BaseURL, httpClient)
	clients := []client{{backend, key, ""}}
	for _, account := range a.settings.Accounts {
		clients = append(clients, client{backend, key, account})
	}
	return api{a, clients}, err
}

func (a api) Ping(ctx context.Context) error {
	_, err := a.clients[0].get(ctx, "events", url.Values{"limit": {"1"}})
	return err
}

// Ask searches even if the order has payments, since the buyer may have paid with another.
func (a api) Ask(ctx context.Context, question provider.Question) (findings []provider.Finding, err error) {
	found := func(id string) bool {
		return slices.ContainsFunc(findings, func(f provider.Finding) bool { return f.Payment == id })
	}
	read := func(clients []client, id string) error {
		if found(id) {
			return nil
		}
		more, err := a.find(ctx, clients, collectionOf(id), id)
		if len(more) > 0 && !found(more[0].Payment) { // a Charge's or a Session's id leads to its intent
			findings = append(findings, more...)
		}
		return err
	}

	if question.Only != "" {
		err = read(a.clients, question.Only)
		return findings, err
	}
	for _, payment := range question.Payments {
		if err := read(a.clients, payment.Key.ID); err != nil {
			return findings, err
		}
	}
	if a.settings.API.NoSearch {
		return findings, nil
	}
	for _, c := range a.clients {
		ids, err := a.search(ctx, c, question.Order)
		if err != nil {
			return findings, err
		}
		for _, id := range ids {
			if err := read([]client{c}, id); err != nil {
				return findings, err
			}
		}
	}
	return findings, nil
}

var quotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// search returns the ids of an order's intents. The index lags, so neither what it says of them nor an empty
// result can be relied on.
func (a api) search(ctx context.Context, c client, order string) (ids []string, err error) {
	query := `metadata["` + quotes.Replace(a.settings.OrderIDKey) + `"]:"` + quotes.Replace(order) + `"`
	intents, err := c.objects(ctx, "payment_intents/search", url.Values{"query": {query}})
	for _, intent := range intents {
		if a.orderID(intent.Object) == order { // the search ignores letter case
			ids = append(ids, intent.Text("id"))
		}
	}
	return ids, err
}

func (a api) Object(ctx context.Context, object event.Lookup) ([]provider.Finding, error) {
	return a.find(ctx, a.clients, object.Kind, object.ID)
}

// find reads an object's payment from the first account that has the object.
func (a api) find(ctx context.Context, clients []client, collection, id string) ([]provider.Finding, error) {
	for _, c := range clients {
		if findings, err := (reader{a.adapter, c}).payment(ctx, collection, id); !errors.Is(err, errMissing) {
			return findings, err
		}
	}
	return nil, nil
}

func (api) EventsKept() time.Duration { return 30 * 24 * time.Hour }

func (a api) Events(ctx context.Context, from, until time.Time) iter.Seq2[[]provider.Message, error] {
	types := slices.DeleteFunc(slices.Clone(eventTypes), func(name string) bool { return a.types.Ignores(name) != "" })
	slices.Reverse(types) // refunds and disputes first, so that an order is not shipped just before one is found
	return func(yield func([]provider.Message, error) bool) {
		for _, c := range a.clients {
			for some := range slices.Chunk(types, maxTypesPerList) {
				for page, err := range c.pages(ctx, "events", url.Values{
					"types[]":      some,
					"created[gte]": {strconv.FormatInt(from.Unix(), 10)},
					"created[lte]": {strconv.FormatInt(until.Unix(), 10)},
				}) {
					messages := make([]provider.Message, len(page))
					for i, body := range page {
						messages[i].Body = body
					}
					if !yield(messages, err) || err != nil {
						return
					}
				}
			}
		}
	}
}
