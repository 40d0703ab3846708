package main

import (
	"bufio"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/bench/load"
	. "github.com/tillwire/tillwire/test/harness"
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
	Equal(t, "a wrong status is refused", compare(l, stored, told) != nil, true)
	stored[last] = told[last].Status
	delete(told, last)
	Equal(t, "a missing event is refused", compare(l, stored, told) != nil, true)
}

func TestOnlyA200CountsAsAnAnswer(t *testing.T) {
	answers := bufio.NewReader(strings.NewReader("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nok\n" +
		"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\nHTTP/1.1 503 Service Unavailable\r\n\r\n"))
	Must(t, readOK(answers))
	Must(t, readOK(answers))
	Equal(t, "the third is refused", readOK(answers) != nil, true)
}
