package razorpay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

func (c client) get(ctx context.Context, path string, query url.Values) (jsonfield.Object, error) {
	address := strings.TrimSuffix(c.baseURL+"/"+path+"?"+query.Encode(), "?")
	status, body, err := provider.Get(ctx, c.http, address, func(request *http.Request) { request.SetBasicAuth(c.keyID, c.secret) })
	answer, malformed := jsonfield.Parse(body)
	switch {
	case err != nil:
	case malformed == nil && status == http.StatusOK && answer.Has("entity"):
		return answer, nil
	case malformed == nil && status == http.StatusBadRequest && answer.HasObject("error"):
		err = errBadRequest
	default:
		err = fmt.Errorf("the answer, of status %d, is not one of Razorpay's; check api.base_url", status)
	}
	return answer, fmt.Errorf("GET /%s: %w", path, err)
}

// entity reads one of a collection, if Razorpay knows it.
func (c client) entity(ctx context.Context, collection, id string) (entity jsonfield.Object, known bool, err error) {
	if !plainID.MatchString(id) {
		return absent, false, nil
	}
	if entity, err = c.get(ctx, collection+"/"+id, nil); errors.Is(err, errBadRequest) {
		return absent, false, nil
	}
	return entity, err == nil, err
}

// disputes reads those that were made from one Unix time to another. Razorpay documents no filter for this list.
func (c client) disputes(ctx context.Context, from, until int64) ([]jsonfield.Object, error) {
	all, err := c.listUntil(ctx, "disputes", url.Values{}, func(read []jsonfield.Object) bool {
		newestFirst := slices.IsSortedFunc(read, func(a, b jsonfield.Object) int { return cmp.Compare(b.Count("created_at"), a.Count("created_at")) })
		return newestFirst && read[len(read)-1].Count("created_at") < min(from, read[0].Count("created_at"))
	})
	return slices.DeleteFunc(all, func(dispute jsonfield.Object) bool {
		made := dispute.Count("created_at")
		return made != 0 && (made < from || made > until)
	}), err
}

// children reads a list that belongs to an entity, such as a payment's refunds.
func (c client) children(ctx context.Context, collection, id, list string) ([]jsonfield.Object, error) {
	if !plainID.MatchString(id) {
		return nil, fmt.Errorf("the API's answer: an id among the %s is not one of Razorpay's", collection)
	}
	return c.list(ctx, collection+"/"+id+"/"+list, url.Values{})
}

// list reads all of a collection.
func (c client) list(ctx context.Context, path string, filter url.Values) ([]jsonfield.Object, error) {
	return c.listUntil(ctx, path, filter, func([]jsonfield.Object) bool { return false })
}

// listUntil reads pages until there are no more, or those so far are enough. Pages go by position, so an entity that is
// made meanwhile repeats another.
func (c client) listUntil(ctx context.Context, path string, filter url.Values, enough func([]jsonfield.Object) bool) (all []jsonfield.Object, err error) {
	query, seen := maps.Clone(filter), map[string]bool{}
	query.Set("count", strconv.Itoa(pageSize))
	for number := range maxPages {
		query.Set("skip", strconv.Itoa(number*pageSize))
		page, err := c.get(ctx, path, query)
		if err != nil {
			return nil, err
		}
		page.Require("items")
		items, before := page.Objects("items", jsonfield.MaxItems), len(all)
		for _, item := range items {
			if id := item.Text("id"); !seen[id] {
				seen[id], all = true, append(all, item.Lenient())
			}
		}
		switch {
		case page.Err() != nil:
			return nil, fmt.Errorf("GET /%s: the answer's %w", path, page.Err())
		case len(items) != pageSize || enough(all): // or more than a page, from a list that has no pages
			return all, nil
		case len(all) == before:
			return nil, fmt.Errorf("GET /%s: the list gives the same page again, and may have more", path)
		}
	}
	return nil, fmt.Errorf("GET /%s: the list has more than %d entries", path, maxPages*pageSize)
}
