package stripe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"
	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

var errMissing = errors.New("the API has no such object")

// A client reads one account. It takes answers as bytes, not as stripe-go's types, so that the API's objects
// go through the same readers as the webhooks', and a listed event of any API version can be read.
type client struct {
	backend sdk.RawRequestBackend
	key     string
	account string // a connected one, or empty for the key's own
}

func newBackend(baseURL string, httpClient *http.Client) (sdk.RawRequestBackend, error) {
	backend, ok := sdk.GetBackendWithConfig(sdk.APIBackend, &sdk.BackendConfig{
		URL:               &baseURL,
		HTTPClient:        httpClient,
		MaxNetworkRetries: new(int64(0)), // the HTTP client does that, under the rate, and for 429 and 500 too
		EnableTelemetry:   new(false),
		LeveledLogger:     &sdk.LeveledLogger{Level: sdk.LevelNull}, // it would quote answers
	}).(sdk.RawRequestBackend)
	if !ok {
		return nil, errors.New("stripe-go's backend makes no raw requests")
	}
	return backend, nil
}

func (c client) get(ctx context.Context, path string, query url.Values) ([]byte, error) {
	params := &sdk.RawParams{Params: sdk.Params{Context: ctx}}
	if c.account != "" {
		params.SetStripeAccount(c.account)
	}
	response, err := c.backend.RawRequest(http.MethodGet, "/v1/"+path+"?"+query.Encode(), c.key, "", params)
	if err != nil {
		return nil, fmt.Errorf("GET /v1/%s: %w", path, withoutAnswer(err))
	}
	return response.RawJSON, nil
}

// withoutAnswer replaces stripe-go's errors, which quote the answer's body.
func withoutAnswer(err error) error {
	if _, transport := errors.AsType[*url.Error](err); transport {
		return provider.WithoutURL(err)
	}
	switch refusal, ok := errors.AsType[*sdk.Error](err); {
	case !ok:
		return errors.New("the answer is not one of Stripe's; check api.base_url")
	case refusal.Code == sdk.ErrorCodeResourceMissing:
		return errMissing
	default:
		return provider.StatusError(refusal.HTTPStatusCode)
	}
}

// object reads one object of a collection, and expands the fields that are named.
func (c client) object(ctx context.Context, collection, id string, expand ...string) (snapshot, error) {
	if strings.ContainsAny(id, "./") || id == "search" { // ids come from webhooks, and must not choose the route
		return snapshot{}, errMissing
	}
	asked := time.Now()
	body, err := c.get(ctx, collection+"/"+url.PathEscape(id), url.Values{"expand[]": expand})
	if err != nil {
		return snapshot{}, err
	}
	return snapshotAt(body, asked)
}

// snapshotAt dates an object by when it was asked for, in Stripe's whole seconds, so that the event of any
// change which the answer lacks is not older than it.
func snapshotAt(body []byte, asked time.Time) (snapshot, error) {
	object, err := jsonfield.Parse(body)
	if err != nil {
		return snapshot{}, fmt.Errorf("the API's answer: %w", err)
	}
	return snapshot{Object: object, apiVersion: sdk.APIVersion, at: asked.Truncate(time.Second).UnixMicro()}, nil
}

// objects reads all of a list or of a search.
func (c client) objects(ctx context.Context, path string, query url.Values) ([]snapshot, error) {
	var all []snapshot
	asked := time.Now()
	for page, err := range c.pages(ctx, path, query) {
		if err != nil {
			return nil, err
		}
		for _, body := range page {
			object, err := snapshotAt(body, asked)
			if err != nil {
				return nil, err
			}
			all = append(all, object)
		}
	}
	return all, nil
}

// pages walks a list or a search, newest first.
func (c client) pages(ctx context.Context, path string, filter url.Values) iter.Seq2[[]json.RawMessage, error] {
	return func(yield func([]json.RawMessage, error) bool) {
		query := maps.Clone(filter)
		query.Set("limit", "100")
		for {
			body, err := c.get(ctx, path, query)
			if err != nil {
				yield(nil, err)
				return
			}
			var page struct {
				Data     []json.RawMessage `json:"data"`
				HasMore  bool              `json:"has_more"`
				NextPage string            `json:"next_page"`
			}
			if json.Unmarshal(body, &page) != nil || page.Data == nil {
				yield(nil, fmt.Errorf("GET /v1/%s: the answer is not a list", path))
				return
			}
			if !yield(page.Data, nil) || !page.HasMore {
				return
			}
			name, next := "page", page.NextPage
			if next == "" && len(page.Data) > 0 {
				name, next = "starting_after", gjson.GetBytes(page.Data[len(page.Data)-1], "id").Str
			}
			if next == "" || next == query.Get(name) {
				yield(nil, fmt.Errorf("GET /v1/%s: the list has more, but does not say where", path))
				return
			}
			query.Set(name, next)
		}
	}
}
