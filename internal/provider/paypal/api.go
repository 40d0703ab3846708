package paypal

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonapi"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const (
	eventsPath   = "v1/notifications/webhooks-events"
	disputesPath = "v1/customer/disputes"
	// eventsKept is a bound of Tillwire's own: PayPal names none.
	eventsKept = 30 * 24 * time.Hour
)

var baseURLs = map[bool]string{true: "https://api-m.paypal.com", false: "https://api-m.sandbox.paypal.com"}

type apiSettings struct {
	config.API `yaml:",inline"`
	ClientID   string `yaml:"client_id"`
}

type api struct {
	*adapter
	client jsonapi.Client
}

func (a *adapter) connect(env config.Env, httpClient *http.Client) (*provider.Client, error) {
	settings := a.settings.API
	secret, err := env.Require(settings.KeyEnv)
	if err != nil {
		return nil, err
	}
	authorized := &http.Client{Transport: newTokenTransport(httpClient, settings.BaseURL, settings.ClientID, secret)}
	api := api{a, jsonapi.Client{HTTP: authorized, BaseURL: settings.BaseURL}}
	return &provider.Client{Ping: api.Ping, Probe: api.Probe, Query: api.Query, ListEvents: api.ListEvents, EventsKept: eventsKept}, nil
}

func (a api) Ping(ctx context.Context) error {
	_, err := a.client.Get(ctx, eventsPath, url.Values{"page_size": {"1"}})
	return err
}

func (a api) Probe(ctx context.Context) (gaps []provider.Gap) {
	if _, err := a.client.Get(ctx, disputesPath, url.Values{"page_size": {"1"}}); err != nil {
		gaps = append(gaps, provider.Gap{Err: err, Fix: "Turn on the feature for customer disputes in the app's settings at PayPal."})
	}
	if _, err := a.client.Object(ctx, "v1/notifications/webhooks", a.settings.WebhookID, nil); err != nil {
		gaps = append(gaps, provider.Gap{Err: err, Fix: "See that webhook_id is of this app and this mode. With a wrong one, every webhook is rejected.", Optional: true})
	}
	return gaps
}

func (a api) ListEvents(ctx context.Context, from, until time.Time) iter.Seq2[[]provider.Message, error] {
	window := url.Values{
		"start_time": {from.UTC().Format(time.RFC3339)}, "end_time": {until.Add(time.Second).UTC().Format(time.RFC3339)}, "page_size": {"100"},
	}
	return func(yield func([]provider.Message, error) bool) {
		for page, err := range a.pages(ctx, eventsPath, "events", window) {
			messages := make([]provider.Message, len(page))
			for i, event := range page {
				messages[i].Body = event.Raw()
			}
			if !yield(messages, err) {
				return
			}
		}
	}
}

func (a api) pages(ctx context.Context, path, list string, query url.Values) iter.Seq2[[]jsonfield.Object, error] {
	return a.client.Pages(ctx, path, query, func(page jsonfield.Object) (entries []jsonfield.Object, next url.Values) {
		links := page.Objects("links", maxLinks)
		if at := slices.IndexFunc(links, func(link jsonfield.Object) bool { return link.Text("rel") == "next" }); at >= 0 {
			next = jsonapi.QueryOf(links[at].Text("href"))
		}
		return page.Objects(list, jsonfield.MaxItems), next
	})
}

// orderOf returns the id of PayPal's order for a capture or an authorization.
func orderOf(entity jsonfield.Object) string {
	return cmp.Or(relatedID(entity, "order_id"), linked(entity, "orders"))
}
