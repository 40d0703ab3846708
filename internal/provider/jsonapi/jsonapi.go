// Package jsonapi reads from a provider's JSON API, where an unknown id gives 404.
package jsonapi

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const maxPages = 1000

// Ids come from webhooks, and must not choose the route.
var plainPath = regexp.MustCompile(`^[\w-]+(/[\w=+-]+)*$`)

// A Client reads one API.
type Client struct {
	HTTP    *http.Client // from [provider.NewHTTPClient]
	BaseURL string
	Header  http.Header // of every request
}

// Get reads the object at a path. If the API does not know it, the error is [provider.ErrNotFound].
func (c Client) Get(ctx context.Context, path string, query url.Values) (jsonfield.Object, error) {
	address := strings.TrimSuffix(c.BaseURL+"/"+path+"?"+query.Encode(), "?")
	status, body, err := provider.Get(ctx, c.HTTP, address, func(request *http.Request) { maps.Copy(request.Header, c.Header) })
	answer, malformed := jsonfield.Parse(body)
	switch {
	case err != nil:
	case malformed != nil:
		err = fmt.Errorf("the answer, of status %d, is no JSON object; check api.base_url", status)
	case status == http.StatusNotFound:
		err = provider.ErrNotFound
	case status == http.StatusOK:
		return answer, nil
	default:
		err = provider.StatusError(status)
	}
	return jsonfield.Absent(), fmt.Errorf("GET /%s: %w", path, err)
}

// Object is [Client.Get] for one of a collection. An id that cannot be one of the provider's is not found.
func (c Client) Object(ctx context.Context, collection, id string, query url.Values) (jsonfield.Object, error) {
	if strings.Contains(id, "/") || !plainPath.MatchString(collection+"/"+id) {
		return jsonfield.Absent(), provider.ErrNotFound
	}
	return c.Get(ctx, collection+"/"+id, query)
}

// Pages yields a list's pages. For each, read returns its entries, and the parameters that lead to the next one, if there is one.
// Each entry has complaints of its own. An error is the last thing that it yields.
func (c Client) Pages(ctx context.Context, path string, query url.Values,
	read func(page jsonfield.Object) (entries []jsonfield.Object, next url.Values),
) iter.Seq2[[]jsonfield.Object, error] {
	return func(yield func([]jsonfield.Object, error) bool) {
		query := maps.Clone(query)
		for range maxPages {
			page, err := c.Get(ctx, path, query)
			if errors.Is(err, provider.ErrNotFound) { // of a list, that says nothing about an object
				err = fmt.Errorf("GET /%s: %w; check api.base_url", path, provider.StatusError(http.StatusNotFound))
			}
			entries, next := read(page)
			if err == nil && page.Err() != nil {
				err = fmt.Errorf("GET /%s: the answer's %w", path, page.Err())
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for i, entry := range entries {
				entries[i] = entry.Lenient()
			}
			before := query.Encode()
			maps.Copy(query, next)
			if !yield(entries, nil) || len(next) == 0 {
				return
			}
			if query.Encode() == before {
				yield(nil, fmt.Errorf("GET /%s: the list gives the same page again, and may have more", path))
				return
			}
		}
		yield(nil, fmt.Errorf("GET /%s: the list has more than %d pages", path, maxPages))
	}
}

// All joins the pages of a list.
func All(pages iter.Seq2[[]jsonfield.Object, error]) (all []jsonfield.Object, _ error) {
	for entries, err := range pages {
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}

// QueryOf returns the parameters of a link to the next page. The link itself is not followed, since the key would go with it.
func QueryOf(link string) url.Values {
	_, text, _ := strings.Cut(link, "?")
	query, _ := url.ParseQuery(text) // it keeps those that are well formed
	return query
}

// OrNothing drops [provider.ErrNotFound].
func OrNothing(object jsonfield.Object, err error) (jsonfield.Object, error) {
	if errors.Is(err, provider.ErrNotFound) {
		err = nil
	}
	return object, err
}
