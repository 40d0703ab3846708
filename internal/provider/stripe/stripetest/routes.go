package stripetest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
)

// collections holds each path, with the value of "object" in what is kept there.
var collections = map[string]string{
	"payment_intents": "payment_intent", "charges": "charge", "checkout/sessions": "checkout.session",
	"refunds": "refund", "disputes": "dispute", "events": "event", "invoices": "invoice", "invoice_payments": "invoice_payment",
}

var (
	arrayIndex    = regexp.MustCompile(`\[\d*\]$`)
	metadataQuery = regexp.MustCompile(`metadata\[("(?:[^"\\]|\\.)*")\]:("(?:[^"\\]|\\.)*")`)
)

// A query has arrays under their bare names, whether they were sent with indexes or without.
type query struct{ url.Values }

func parseQuery(sent url.Values) query {
	q := query{url.Values{}}
	for name, values := range sent {
		name = arrayIndex.ReplaceAllString(name, "")
		q.Values[name] = append(q.Values[name], values...)
	}
	return q
}

func (q query) String() string {
	text, _ := url.QueryUnescape(q.Encode()) // it was just escaped
	return text
}

func (q query) number(name string, fallback int64) int64 {
	if number, err := strconv.ParseInt(q.Get(name), 10, 64); err == nil {
		return number
	}
	return fallback
}

func text(object provider.JSON, field string) string { return gjson.ParseBytes(object[field]).String() }

func created(object provider.JSON) int64 { return gjson.ParseBytes(object["created"]).Int() }

func (a *Account) get(path string, q query, searchLags bool) (status int, body []byte) {
	if path == "payment_intents/search" || path == "invoices/search" {
		return a.search(strings.TrimSuffix(path, "s/search"), q, searchLags)
	}
	for collection, kind := range collections {
		if path == collection {
			return a.list(kind, q)
		}
		if id, ok := strings.CutPrefix(path, collection+"/"); ok {
			return a.retrieve(kind, id, q)
		}
	}
	return refusal(http.StatusNotFound, "", "Unrecognized request URL")
}

func (a *Account) retrieve(kind, id string, q query) (status int, body []byte) {
	object := maps.Clone(a.find(kind, id))
	if object == nil {
		return refusal(http.StatusNotFound, "resource_missing", "No such "+kind+": '"+id+"'")
	}
	if charge := a.find("charge", text(object, "latest_charge")); charge != nil && slices.Contains(q.Values["expand"], "latest_charge") {
		object.Object("latest_charge", charge)
	}
	if kind == "invoice" && slices.Contains(q.Values["expand"], "payments") {
		_, object["payments"] = a.list("invoice_payment", query{url.Values{"invoice": {id}}})
	}
	return http.StatusOK, object.Bytes()
}

func (a *Account) list(kind string, q query) (status int, body []byte) {
	types, now := q.Values["types"], time.Now()
	if len(types) > 20 {
		return refusal(http.StatusBadRequest, "", "You may specify at most 20 types")
	}
	if q.Has("payment[payment_intent]") && !q.Has("payment[type]") {
		return refusal(http.StatusBadRequest, "parameter_missing", "Missing required param: payment[type]")
	}
	objects := a.newestFirst(kind, func(object provider.JSON) bool {
		for _, link := range []string{"payment_intent", "charge", "invoice", "subscription"} {
			if q.Has(link) && text(object, link) != q.Get(link) {
				return false
			}
		}
		if intent := q.Get("payment[payment_intent]"); intent != "" && gjson.GetBytes(object["payment"], "payment_intent").Str != intent {
			return false
		}
		at := created(object)
		return q.number("created[gte]", at) <= at && at <= q.number("created[lte]", at) &&
			(len(types) == 0 || slices.Contains(types, text(object, "type"))) &&
			(kind != "event" || at >= now.AddDate(0, 0, -30).Unix())
	})
	return page("list", objects, q.Get("starting_after"), q)
}

// search takes up to 10 clauses on metadata, joined by OR.
func (a *Account) search(kind string, q query, lags bool) (status int, body []byte) {
	clauses := metadataQuery.FindAllStringSubmatch(q.Get("query"), 10)
	if clauses == nil || metadataQuery.ReplaceAllString(q.Get("query"), "") != strings.Repeat(" OR ", len(clauses)-1) {
		return refusal(http.StatusBadRequest, "", "The search query is not valid")
	}
	return page("search_result", a.newestFirst(kind, func(object provider.JSON) bool {
		return !lags && slices.ContainsFunc(clauses, func(clause []string) bool {
			key, value := gjson.Parse(clause[1]).Str, gjson.Parse(clause[2]).Str
			return strings.EqualFold(gjson.GetBytes(object["metadata"], gjson.Escape(key)).Str, value)
		})
	}), strings.TrimPrefix(q.Get("page"), "after_"), q)
}

func (a *Account) newestFirst(kind string, wanted func(provider.JSON) bool) (objects []provider.JSON) {
	for _, object := range slices.Backward(a.objects[kind]) {
		if wanted(object) {
			objects = append(objects, object)
		}
	}
	slices.SortStableFunc(objects, func(a, b provider.JSON) int { return cmp.Compare(created(b), created(a)) })
	return objects
}

func page(kind string, objects []provider.JSON, after string, q query) (status int, body []byte) {
	limit := int(q.number("limit", 10))
	if limit < 1 || limit > 100 || kind == "search_result" && q.Has("starting_after") {
		return refusal(http.StatusBadRequest, "parameter_invalid_integer", "The paging is not valid")
	}
	objects = objects[slices.IndexFunc(objects, func(object provider.JSON) bool { return text(object, "id") == after })+1:]
	more := len(objects) > limit
	answer := provider.JSON{}.Text("object", kind).Bool("has_more", more)
	if more && kind == "search_result" {
		answer.Text("next_page", "after_"+text(objects[limit-1], "id"))
	}
	answer["data"], _ = json.Marshal(append([]provider.JSON{}, objects[:min(limit, len(objects))]...)) // they hold only valid JSON
	return http.StatusOK, answer.Bytes()
}
