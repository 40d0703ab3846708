package admin_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/tillwire/tillwire/pkg/admin"
)

// A shop registers an order at checkout. Here the payment's webhook came first, so it is paid at once.
func Example() {
	tillwire := standIn()
	defer tillwire.Close()

	ctx := context.Background()
	client := &admin.Client{BaseURL: tillwire.URL, Token: "the value of TILLWIRE_ADMIN_TOKEN"}

	order, err := client.RegisterOrder(ctx, "A-1001", admin.Registration{Amount: 5000, Currency: "USD"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(order.ID, "is", order.Status, "with", order.Captured, "captured")

	_, err = client.CancelOrder(ctx, "A-1001")
	if problem, ok := errors.AsType[*admin.Problem](err); ok && problem.Status == http.StatusConflict {
		fmt.Println("too late to cancel:", problem)
	}
	// Output:
	// A-1001 is paid with 5000 captured
	// too late to cancel: the order is already paid (HTTP 409)
}

// A service without a Kafka client follows the feed, and ships what it is told to.
func ExampleClient_FollowChanges() {
	tillwire := standIn()
	defer tillwire.Close()
	client := &admin.Client{BaseURL: tillwire.URL, Token: "a token with the scope read"}

	var cursor string // a real service stores it with the effects
	for changes, err := range client.FollowChanges(context.Background(), admin.Page{Cursor: cursor}) {
		if err != nil {
			fmt.Println("go on from", cursor, "later:", err)
			break
		}
		for _, event := range changes.Data {
			if event.Data.Ship {
				fmt.Println("ship", event.Data.OrderID)
			}
		}
		cursor = changes.Next
	}
	// Output:
	// ship A-1001
	// go on from second later: Service Unavailable (HTTP 503)
}

// standIn takes the place of a running processor.
func standIn() *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /v1/orders/A-1001", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"id": "A-1001", "status": "paid", "amount": 5000, "currency": "USD", "captured": 5000}`)
	})
	mux.HandleFunc("POST /v1/orders/A-1001/cancel", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusConflict)
		fmt.Fprint(w, `{"status": 409, "title": "Conflict", "detail": "the order is already paid"}`)
	})
	mux.HandleFunc("GET /v1/changes", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Query().Get("cursor") {
		case "":
			fmt.Fprint(w, `{"data": [], "next": "first"}`)
		case "first":
			fmt.Fprint(w, `{"data": [{"id": "A-1001:paid", "data": {"order_id": "A-1001", "ship": true}}], "next": "second"}`)
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	return httptest.NewServer(mux)
}
