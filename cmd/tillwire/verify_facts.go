package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store/format"
)

// A readEvent is what the processor makes of one event of a body.
type readEvent struct {
	ID         string           `json:"id,omitempty"`
	Type       string           `json:"type,omitempty"`
	Payment    string           `json:"payment,omitempty"`
	Orders     []string         `json:"orders,omitempty"`
	Facts      []format.Fact    `json:"facts,omitempty"`
	Lookup     string           `json:"lookup,omitempty"` // the object to fetch from the provider's API
	Ignored    provider.Ignored `json:"ignored,omitempty"`
	Unreadable string           `json:"unreadable,omitempty"`
}

// readEvents reads a body as the processor would, had ingest accepted the request. A synchronous call has no events.
func readEvents(to *endpoint.Endpoint, request provider.Request, body []byte) []readEvent {
	read := []readEvent{}
	if to.Webhook == nil {
		return read
	}
	parts := [][]byte{body}
	if to.Webhook.Split != nil {
		parts = to.Webhook.Split(body)
	}
	for _, part := range parts {
		events, err := to.Read(provider.Message{
			Header: to.Webhook.StoredHeaders(request.Header), Body: part, ReceivedAt: request.ReceivedAt, BasicAuthOK: to.BasicAuth != nil,
		})
		if err != nil {
			read = append(read, readEvent{Unreadable: err.Error()})
		}
		for _, e := range events {
			ev := readEvent{ID: e.ID, Type: e.Type, Payment: e.Report.Payment, Orders: e.Report.Orders(), Facts: format.Facts(e.Report.Facts), Ignored: e.Ignored}
			if e.Lookup != nil {
				ev.Lookup = e.Lookup.ID
			}
			read = append(read, ev)
		}
	}
	return read
}

func (e readEvent) print(out io.Writer) {
	var rows [][]string
	for _, row := range [][]string{
		{"Event", e.ID}, {"Type", e.Type}, {"Payment", e.Payment}, {"Order", strings.Join(e.Orders, ", ")},
		{"Price", e.price()}, {"Notes", e.notes()}, {"Unused keys", strings.Join(e.payment().UnusedKeys(), ", ")},
		{"Looks up", e.Lookup}, {"Ignored", provider.Explanations[e.Ignored]}, {"Unreadable", e.Unreadable},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	printTable(out, rows...)
	factLayout.printSection(out, slices.DeleteFunc(slices.Clone(e.Facts), func(f format.Fact) bool { return f.Kind == payment.KindUnusedKey }))
}

// payment returns the payment as this event alone would leave it.
func (e readEvent) payment() *payment.Payment {
	p := &payment.Payment{}
	for _, fact := range e.Facts {
		if fact.Kind != payment.KindUnconfirmed { // it would hide the price until the API has confirmed it
			p.Merge([]payment.Fact{payment.Fact(fact)}, "")
		}
	}
	return p
}

// price returns a line such as "50.00 USD - 15.00 USD discount = 35.00 USD", or nothing if there are no adjustments.
func (e readEvent) price() string {
	totals := e.payment().Totals("")
	if len(totals.Price.Adjustments) == 0 {
		return ""
	}
	text := money.Format(totals.Price.Before, totals.Currency)
	for _, a := range totals.Price.Adjustments {
		sign := "+"
		if a.Kind.Lowers() {
			sign = "-"
		}
		text += fmt.Sprintf(" %s %s %s", sign, money.Format(max(a.Amount, -a.Amount), totals.Currency), a.Kind)
	}
	return text + " = " + money.Format(totals.Price.Final(), totals.Currency)
}

// notes explains the facts whose rows have nothing but a name.
func (e readEvent) notes() string {
	var notes []string
	for _, fact := range e.Facts {
		if fact.Kind == payment.KindTrial || fact.Kind == payment.KindRenewal || fact.Kind == payment.KindDelayed {
			notes = append(notes, payment.Fact(fact).Describe(money.Format)+".")
		}
	}
	return strings.Join(notes, " ")
}

var factLayout = layout[format.Fact]{
	heading: []string{"FACT", "ID", "STAGE", "AMOUNT", "CAPTURED", "VERSION", "AT"},
	row: func(f format.Fact) []string {
		var amount, captured, version, at string
		if f.Amount != 0 {
			amount = money.Format(f.Amount, f.Currency)
		}
		if f.Captured != 0 {
			captured = money.Format(f.Captured, f.Currency)
		}
		if f.Numbered {
			version = number(f.Version)
		}
		if f.At != 0 {
			at = when(time.UnixMicro(f.At))
		}
		return []string{string(f.Kind), f.ID, string(f.Stage), amount, captured, version, at}
	},
}
