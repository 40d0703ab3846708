package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestTheAdminAPIAnswersWithProblems(t *testing.T) {
	s := newSystem(t).start()
	s.register("paid")
	s.send("hmac", paid("paid"))
	s.drain()
	for request, want := range map[string]int{
		`PUT /v1/orders/new {"amount": 1, "currency": "eur"}`:                 http.StatusCreated,
		`PUT /v1/orders/paid {"amount": 5000, "currency": "usd"}`:             http.StatusOK,
		`PUT /v1/orders/paid {"amount": 5001, "currency": "USD"}`:             http.StatusConflict,
		`PUT /v1/orders/paid {"amount": 5000, "currency": "EUR"}`:             http.StatusConflict,
		`PUT /v1/orders/A {"amount": -1, "currency": "USD"}`:                  http.StatusUnprocessableEntity,
		`PUT /v1/orders/A {"amount": 49.99, "currency": "USD"}`:               http.StatusUnprocessableEntity,
		`PUT /v1/orders/A {"amount": 9007199254740992, "currency": "USD"}`:    http.StatusUnprocessableEntity,
		`PUT /v1/orders/A {"currency": "USD"}`:                                http.StatusUnprocessableEntity,
		`PUT /v1/orders/A {"amount": 1, "currency": "ZZZ"}`:                   http.StatusUnprocessableEntity,
		`PUT /v1/orders/A {"amount": 1, "currency": "USD", "endpoint": "no"}`: http.StatusUnprocessableEntity,
		`PUT /v1/orders/A {"amount": 1, "currency": "USD", "total": 1}`:       http.StatusUnprocessableEntity,
		`PUT /v1/orders/A%00 {"amount": 1, "currency": "USD"}`:                http.StatusUnprocessableEntity,
		`PUT /v1/orders/A {`:                         http.StatusBadRequest,
		"POST /v1/orders/paid/cancel":                http.StatusConflict,
		"POST /v1/orders/A/cancel":                   http.StatusNotFound,
		"GET /v1/orders/A":                           http.StatusNotFound,
		"GET /v1/orders/A/events":                    http.StatusNotFound,
		"GET /v1/orders/%FF":                         http.StatusUnprocessableEntity,
		"GET /v1/orders/" + strings.Repeat("x", 201): http.StatusUnprocessableEntity,
		"GET /v1/orders?status=shipped":              http.StatusUnprocessableEntity,
		"GET /v1/orders?cursor=nonsense":             http.StatusUnprocessableEntity,
		"GET /v1/orders?limit=1001":                  http.StatusUnprocessableEntity,
		"GET /v1/reviews?order_id=%00":               http.StatusUnprocessableEntity,
		"GET /v1/nothing":                            http.StatusNotFound,
		"DELETE /v1/orders/paid":                     http.StatusMethodNotAllowed,
	} {
		parts := append(strings.SplitN(request, " ", 3), "")
		got := s.admin(parts[0], parts[1], parts[2])
		Equal(t, request, got.status, want)
		Equal(t, request+" is a problem", got.header.Get("Content-Type") == "application/problem+json", want >= 400)
	}

	for _, token := range []string{"", "wrong", s.API.Token + "x"} {
		_, err := (&admin.Client{BaseURL: s.API.BaseURL, Token: token}).Status(t.Context())
		if problem, ok := errors.AsType[*admin.Problem](err); !ok || problem.Status != http.StatusUnauthorized {
			t.Errorf("with the token %q: got %v", token, err)
		}
	}
}

func TestManyOrdersAreRegisteredInOneTransaction(t *testing.T) {
	s := newSystem(t).start()
	s.register("same", "dearer", "paid")
	s.send("hmac", paid("paid"), paid("held"))
	s.drain()
	order := func(id string, amount int64, currency string) admin.OrderRegistration {
		return admin.OrderRegistration{ID: id, Registration: admin.Registration{Amount: amount, Currency: currency}}
	}
	orders := []admin.OrderRegistration{
		order("held", total, "usd"), order("same", total, "USD"), order("dearer", total+1, "USD"), order("paid", 1, "USD"),
		order("held", 1, "USD"), order("odd", 1, "ZZZ"), order("a\x00", 1, "USD"),
	}
	want := []string{"created", "unchanged", "updated", "refused already_paid", "refused repeated", "refused invalid", "refused invalid"}
	for len(orders) < 1001 {
		orders, want = append(orders, order(fmt.Sprint("bulk-", len(orders)), 1, "EUR")), append(want, "created")
	}

	_, err := s.API.RegisterOrders(t.Context(), orders)
	if problem, ok := errors.AsType[*admin.Problem](err); !ok || problem.Status != http.StatusUnprocessableEntity {
		t.Errorf("with 1,001 orders: got %v", err)
	}
	results, err := s.API.RegisterOrders(t.Context(), orders[:1000])
	Must(t, err)
	Equal(t, "results", len(results), 1000)
	for i, result := range results {
		Equal(t, "the id", result.ID, orders[i].ID)
		Equal(t, result.ID, strings.TrimSpace(result.Outcome+" "+result.Reason), want[i])
	}
	Equal(t, "the order whose payment was held", s.story("held"), "paid")
	Equal(t, "transactions", Count(t, s.Database, "(SELECT DISTINCT xmin::text FROM orders WHERE id LIKE 'bulk-%') t"), 1)
	Equal(t, "orders", Count(t, s.Database, "orders"), 997)
}

// pages walks a list two at a time.
func pages[T any](t *testing.T, list func(admin.Page) (admin.List[T], error), name func(T) string) (names []string) {
	t.Helper()
	for page := (admin.Page{Limit: 2}); ; {
		got, err := list(page)
		Must(t, err)
		for _, item := range got.Data {
			names = append(names, name(item))
		}
		if got.Next == nil {
			return names
		}
		page.Cursor = *got.Next
	}
}

func TestListsPageNewestFirst(t *testing.T) {
	s := newSystem(t).start()
	Equal(t, "an empty list", strings.TrimSpace(s.admin(http.MethodGet, "/v1/orders", "").body), `{"data":[],"next":null}`)
	s.register("A", "B", "C", "D", "E")
	s.processor.stop() // so that one batch opens all the reviews, at one time
	for _, order := range []string{"A", "C", "E"} {
		tooMuch := paid(order)
		tooMuch.Amount++
		s.send("hmac", tooMuch)
	}
	s.send("hmac", step(provider.DisputeOpened, "A"), step(provider.DisputeWon, "A"))
	s.startProcessor()
	s.drain()

	for status, want := range map[string]string{"": "[E D C B A]", "paid": "[E C A]", "pending": "[D B]", "refunded": "[]"} {
		Equal(t, "orders that are "+status, fmt.Sprint(pages(t,
			func(page admin.Page) (admin.List[admin.OrderSummary], error) {
				return s.API.Orders(t.Context(), admin.OrderFilter{Status: status}, page)
			}, func(o admin.OrderSummary) string { return o.ID })), want)
	}
	Equal(t, "events", fmt.Sprint(pages(t,
		func(page admin.Page) (admin.List[admin.Event], error) { return s.API.Events(t.Context(), "A", page) },
		func(e admin.Event) string { return e.Type })), "[dispute.won dispute.opened payment.succeeded shop.registered]")
	for filter, want := range map[admin.ReviewFilter]string{{}: "[A C E]", {OrderID: "C"}: "[C]", {Reason: "underpaid"}: "[]"} {
		orders := pages(t,
			func(page admin.Page) (admin.List[admin.Review], error) {
				return s.API.Reviews(t.Context(), filter, page)
			},
			func(r admin.Review) string { return r.OrderID })
		slices.Sort(orders)
		Equal(t, fmt.Sprint("reviews of ", filter), fmt.Sprint(orders), want)
	}
}

func TestMoneyAfterTheShopsCancellationOpensAReview(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	for range 2 {
		_, err := s.API.CancelOrder(t.Context(), "A")
		Must(t, err)
	}
	s.send("stripe", paid("A"))
	Equal(t, "history", s.story("A"), "cancelled updated ?forbidden_transition")
	Equal(t, "records, with the copies of the shop's two events", len(s.records(RawTopic)), 3)
}
