package razorpay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const (
	pageSize = 100
	maxPages = 1000
)

// Ids come from webhooks, and must not choose the route.
var plainID = regexp.MustCompile(`^[\w-]+$`)

// Razorpay gives an unknown id the answer of any bad request.
var errBadRequest = provider.StatusError(http.StatusBadRequest)

type client struct {
	http                   *http.Client
	baseURL, keyID, secret string
}

func (c client) get(ctx context.Context, path string, query url.Values) (answer jsonfield.Object, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("GET /%s: %w", path, provider.WithoutURL(err))
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.baseURL+"/"+path, nil)
	if err != nil {
		return answer, err
	}
	request.URL.RawQuery = query.Encode()
	request.SetBasicAuth(c.keyID, c.secret)
	response, err := c.http.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil {
		answer, err = jsonfield.Parse(body)
	}
	switch {
	case err == nil && response.StatusCode == http.StatusOK && answer.Has("entity"):
		return answer, nil
	case err == nil && response.StatusCode == http.StatusBadRequest && answer.HasObject("error"):
		return answer, errBadRequest
	default:
		return answer, fmt.Errorf("the answer, of status %d, is not one of Razorpay's; check api.base_url", response.StatusCode)
	}
}

// payment reads a payment, if Razorpay knows it.
func (c client) payment(ctx context.Context, id string) (payment jsonfield.Object, known bool, err error) {
	if !plainID.MatchString(id) {
		return payment, false, nil
	}
	if payment, err = c.get(ctx, "payments/"+id, nil); errors.Is(err, errBadRequest) {
		return payment, false, nil
	}
	return payment, err == nil, err
}

// children reads a list that belongs to an entity, such as a payment's refunds.
func (c client) children(ctx context.Context, collection, id, list string) ([]jsonfield.Object, error) {
	if !plainID.MatchString(id) {
		return nil, fmt.Errorf("the API's answer: an id among the %s is not one of Razorpay's", collection)
	}
	return c.list(ctx, collection+"/"+id+"/"+list, url.Values{})
}

// list reads all of a collection. Pages go by position, so an entity that is made meanwhile repeats another.
func (c client) list(ctx context.Context, path string, filter url.Values) (all []jsonfield.Object, err error) {
	query, seen := maps.Clone(filter), map[string]bool{}
	query.Set("count", strconv.Itoa(pageSize))
	for number := range maxPages {
		query.Set("skip", strconv.Itoa(number*pageSize))
		page, err := c.get(ctx, path, query)
		if err != nil {
			return nil, err
		}
		page.Require("items")
		items, before := page.Objects("items"), len(all)
		for _, item := range items {
			if id := item.Text("id"); !seen[id] {
				seen[id], all = true, append(all, jsonfield.Peek(item.Raw(), "@this")) // with complaints of its own
			}
		}
		switch {
		case page.Err() != nil:
			return nil, fmt.Errorf("GET /%s: the answer's %w", path, page.Err())
		case len(items) != pageSize: // more, from a list that has no pages
			return all, nil
		case len(all) == before:
			return nil, fmt.Errorf("GET /%s: the list gives the same page again, and may have more", path)
		}
	}
	return nil, fmt.Errorf("GET /%s: the list has more than %d entries", path, maxPages*pageSize)
}
