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

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// apiVersion is the version in which the API sends its objects. Listed events keep the version that they were made in.
const apiVersion = "2026-05-27.dahlia"

// maxListed ends a list that is held whole, such as a payment's refunds, if its pages go round in a circle.
const maxListed = 10_000

var errMissing = errors.New("the API has no such object")

// A client reads one account. It returns bytes, so that the API's objects go through the same readers as the
// webhooks' do.
type client struct {
	http         *http.Client
	baseURL, key string
	account      string // a connected one, or empty for the key's own
}

func (c client) get(ctx context.Context, path string, query url.Values) ([]byte, error) {
	status, body, err := provider.Get(ctx, c.http, c.baseURL+"/v1/"+path+"?"+query.Encode(), func(request *http.Request) {
		request.Header.Set("Authorization", "Bearer "+c.key)
		request.Header.Set("Stripe-Version", apiVersion)
		if c.account != "" {
			request.Header.Set("Stripe-Account", c.account)
		}
	})
	switch {
	case err != nil:
	case status < http.StatusBadRequest:
		return body, nil
	case !json.Valid(body) || !gjson.GetBytes(body, "error").IsObject():
		err = errors.New("the answer is not one of Stripe's; check api.base_url")
	case gjson.GetBytes(body, "error.code").Str == "resource_missing":
		err = errMissing
	default:
		err = provider.StatusError(status)
	}
	return nil, fmt.Errorf("GET /v1/%s: %w", path, err)
}

// object reads one object of a collection, and expands the fields that are named.
func (c client) object(ctx context.Context, collection, id string, expand ...string) (snapshot, error) {
	if strings.ContainsAny(id, "./") || id == "search" { // ids come from webhooks, and must not choose the route
		return snapshot{}, errMissing
	}
	queried := time.Now()
	body, err := c.get(ctx, collection+"/"+url.PathEscape(id), url.Values{"expand[]": expand})
	if err != nil {
		return snapshot{}, err
	}
	return snapshotAt(body, queried)
}

// snapshotAt dates an object by when it was requested, in Stripe's whole seconds, so that the event of any
// change which the answer lacks is not older than it.
func snapshotAt(body []byte, queried time.Time) (snapshot, error) {
	object, err := jsonfield.Parse(body)
	if err != nil {
		return snapshot{}, fmt.Errorf("the API's answer: %w", err)
	}
	return snapshot{Object: object, apiVersion: apiVersion, at: queried.Truncate(time.Second).UnixMicro()}, nil
}

// objects reads all of a list or of a search.
func (c client) objects(ctx context.Context, path string, query url.Values) ([]snapshot, error) {
	var all []snapshot
	queried := time.Now()
	for page, err := range c.pages(ctx, path, query) {
		if err != nil {
			return nil, err
		}
		if len(all)+len(page) > maxListed {
			return nil, fmt.Errorf("GET /v1/%s: the list has more than %d entries", path, maxListed)
		}
		for _, body := range page {
			object, err := snapshotAt(body, queried)
			if err != nil {
				return nil, err
			}
			all = append(all, object)
		}
	}
	return all, nil
}

// items are the objects of one page.
type items []json.RawMessage

// UnmarshalJSON counts the items before it builds any.
func (i *items) UnmarshalJSON(text []byte) error {
	array := gjson.ParseBytes(text)
	count := array.Get("#").Int()
	if !array.IsArray() || count > jsonfield.MaxItems {
		return errors.New("not an array, or too long")
	}
	*i = make(items, 0, count)
	for _, item := range array.ForEach {
		*i = append(*i, json.RawMessage(item.Raw))
	}
	return nil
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
				Data     items  `json:"data"`
				HasMore  bool   `json:"has_more"`
				NextPage string `json:"next_page"`
			}
			if json.Unmarshal(body, &page) != nil || page.Data == nil {
				yield(nil, fmt.Errorf("GET /v1/%s: the answer is not a list of up to %d objects", path, jsonfield.MaxItems))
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
