package main

import (
	"bufio"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/bench/load"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestOneWrongOrderVoidsARun(t *testing.T) {
	l := load.New(1, 100, false)
	stored, told := map[string]orderstatus.Status{}, map[string]orderstatus.Data{}
	for order := range l.Orders {
		stored[l.OrderID(order)], told[l.OrderID(order)] = l.End(order), orderstatus.Data{Status: l.End(order)}
	}
	Must(t, compare(l, stored, told))

	last := l.OrderID(l.Orders - 1)
	stored[last] = orderstatus.Pending
	True(t, "a wrong status is refused", compare(l, stored, told) != nil)
	stored[last] = told[last].Status
	delete(told, last)
	True(t, "a missing event is refused", compare(l, stored, told) != nil)
}

func TestOnlyASuccessCountsAsAnAnswer(t *testing.T) {
	answers := bufio.NewReader(strings.NewReader("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nok\n" +
		"HTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\nHTTP/1.1 503 Service Unavailable\r\n\r\n"))
	Must(t, readOK(answers))
	Must(t, readOK(answers))
	True(t, "the third is refused", readOK(answers) != nil)
}

func TestEachOrderIsRegisteredOnceBeforeItsWebhooks(t *testing.T) {
	l := load.New(1, 1000, false)
	registered := map[string]bool{}
	requests := shopTraffic(l, registrations(l, "token", "http://admin"), webhooks(l, "http://ingest"))
	for _, r := range requests {
		Equal(t, r.order+" is registered", registered[r.order], !r.registers)
		registered[r.order] = true
	}
	Equal(t, "requests", len(requests), l.Orders+len(l.Events))
}
