package main

import (
	"fmt"
	"strings"

	"github.com/tillwire/tillwire/test/bench/load"
)

// A request is signed and encoded beforehand. The generator shares the cores with what it measures, and any work of
// its own would pull every ratio towards 1.
type request struct {
	address string
	text    []byte

	order           string
	registers, pays bool
	// registered is closed by the answer to the order's registration, for which its webhooks wait. It is nil if the order was
	// registered beforehand.
	registered chan struct{}
}

func addressOf(url string) string { return strings.TrimPrefix(url, "http://") }

func webhooks(l *load.Load, url string) []request {
	requests := make([]request, len(l.Events))
	for i, e := range l.Events {
		body := l.Body(e)
		requests[i] = request{address: addressOf(url), order: l.OrderID(e.Order), pays: e.Pays(), text: fmt.Appendf(nil,
			"POST /webhooks/stripe HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json; charset=utf-8\r\n"+
				"Stripe-Signature: %s\r\nContent-Length: %d\r\n\r\n%s", sign(body).Get("Stripe-Signature"), len(body), body)}
	}
	return requests
}

// registrations shares a load's orders among some servers.
func registrations(l *load.Load, token string, urls ...string) []request {
	body := fmt.Sprintf(`{"amount":%d,"currency":%q}`, load.Amount, load.Currency)
	requests := make([]request, l.Orders)
	for order := range requests {
		requests[order] = request{
			address: addressOf(urls[order%len(urls)]), order: l.OrderID(order), registers: true, registered: make(chan struct{}),
			text: fmt.Appendf(nil, "PUT /v1/orders/%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"+
				"Authorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", l.OrderID(order), token, len(body), body),
		}
	}
	return requests
}

// shopTraffic puts each order's registration among a load's webhooks, at the time of its checkout.
func shopTraffic(l *load.Load, registrations, webhooks []request) (requests []request) {
	next := 0
	for i, webhook := range webhooks {
		for ; next < l.Orders && l.Checkouts[next] <= i; next++ {
			requests = append(requests, registrations[next])
		}
		webhook.registered = registrations[l.Events[i].Order].registered
		requests = append(requests, webhook)
	}
	return requests
}
