// Package decode turns a record of the raw topic into events. It checks the seal before it parses anything.
package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// The reasons for which a record can never be applied, and is quarantined.
const (
	BadSeal    = "bad_seal"
	Unreadable = "unreadable"
)

// The reasons for which a record cannot be applied by this process, and stops its partition.
const (
	UnknownFormat   = "unknown_format"
	UnknownKey      = "unknown_key"
	UnknownEndpoint = "unknown_endpoint"
)

// A Fault is why a record gives no events. Its detail never quotes the body.
type Fault struct {
	Reason string
	Detail string
}

// Stops reports whether a newer or better configured processor could apply the record.
func (f *Fault) Stops() bool { return f.Reason != BadSeal && f.Reason != Unreadable }

// A Reading is what one record holds.
type Reading struct {
	Position event.Position
	Record   record.Record // zero unless the seal is good
	Events   []event.Event
	Ignored  []provider.Event
	Fault    *Fault
}

// A Decoder reads records with today's keys and settings. It is safe for concurrent use.
type Decoder struct {
	Keys      *record.Keyring
	Endpoints endpoint.Set
}

// Decode reads one record.
func (d Decoder) Decode(sealed *kgo.Record) Reading {
	reading := Reading{Position: event.Position{Partition: sealed.Partition, Offset: sealed.Offset}}
	var err error
	switch reading.Record, err = d.Keys.Open(sealed); {
	case errors.Is(err, record.ErrUnknownFormat):
		reading.Fault = &Fault{UnknownFormat, err.Error()}
	case errors.Is(err, record.ErrUnknownKey):
		reading.Fault = &Fault{UnknownKey, err.Error()}
	case err != nil:
		reading.Fault = &Fault{BadSeal, err.Error()}
	case reading.Record.Kind == record.Webhook:
		reading.Fault = d.readWebhook(&reading)
	case reading.Record.Kind == record.Local:
		reading.Fault = readLocal(&reading)
	case reading.Record.Kind == record.Rejection:
		reading.Fault = &Fault{Unreadable, "it is a record of another topic"}
	default:
		reading.Fault = &Fault{UnknownFormat, fmt.Sprintf("the record's kind is %q", reading.Record.Kind)}
	}
	return reading
}

func (d Decoder) readWebhook(reading *Reading) *Fault {
	r, position := reading.Record, reading.Position
	from := d.Endpoints[r.Endpoint]
	if from == nil {
		return &Fault{UnknownEndpoint, fmt.Sprintf("the config has no endpoint %q", r.Endpoint)}
	}
	events, err := from.Read(provider.Message{Header: r.Header, Body: r.Body, Vouched: r.Vouched})
	if err != nil {
		return &Fault{Unreadable, err.Error()}
	}
	for _, e := range events {
		if e.Ignored != "" {
			reading.Ignored = append(reading.Ignored, e)
			continue
		}
		read := event.Event{
			// The source is the sealed one, so that renaming it in the config cannot make old events new.
			Key:        event.Key{Source: r.Source, ID: e.ID},
			Type:       e.Type,
			Endpoint:   r.Endpoint,
			ReceivedAt: r.ReceivedAt,
			Lookup:     e.Lookup,
			Position:   &position,
		}
		if e.Lookup == nil {
			read.Report = &e.Report
		}
		reading.Events = append(reading.Events, read)
	}
	return nil
}

// readLocal refuses unknown fields: a newer Tillwire wrote them, and half of its event must not be applied.
func readLocal(reading *Reading) *Fault {
	position := reading.Position
	local := event.Event{Local: true, Position: &position}
	body := json.NewDecoder(bytes.NewReader(reading.Record.Body))
	body.DisallowUnknownFields()
	if err := body.Decode(&local); err != nil {
		return &Fault{UnknownFormat, "local event: " + err.Error()}
	}
	reading.Events = []event.Event{local}
	return nil
}
