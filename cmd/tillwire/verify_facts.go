package main

import (
	"io"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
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
		{"Looks up", e.Lookup}, {"Ignored", provider.Explanations[e.Ignored]}, {"Unreadable", e.Unreadable},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	printTable(out, rows...)
	factLayout.printSection(out, e.Facts)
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
