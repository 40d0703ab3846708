// Package decode turns a record of the raw topic into events. It checks the seal before it parses anything.
package decode

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/format"
)

// The reasons for which a record can never be applied, and is quarantined.
const (
	BadSeal            = "bad_seal"
	Unreadable         = store.Unreadable
	ReusedTransmission = "reused_transmission"
)

// The reasons for which a record cannot be applied by this process, and stops its partition.
const (
	UnknownFormat   = "unknown_format"
	UnknownKey      = "unknown_key"
	UnknownEndpoint = "unknown_endpoint"
)

// A Fault is why a record gives no events. Its detail never quotes the body.
type Fault struct {
	Reason  string
	Subject string // of a stop: the key id, endpoint, format or kind of record that is unknown
	Detail  string
}

// Stops reports whether a newer or better configured processor could apply the record.
func (f *Fault) Stops() bool {
	return f.Reason == UnknownFormat || f.Reason == UnknownKey || f.Reason == UnknownEndpoint
}

// A Reading is what one record holds.
type Reading struct {
	Position event.Position
	Record   record.Record // zero unless the seal is good
	Events   []event.Event
	Ignored  []provider.Event
	Fault    *Fault
	// Transmission is set, also for a record that is ignored or unreadable, if its provider has one. See [RefuseReused].
	Transmission *event.Transmission
}

// A Decoder reads records with today's keys and settings. It is safe for concurrent use.
type Decoder struct {
	Keys      *record.Keyring
	Endpoints endpoint.Set
}

// Decode reads one record.
func (d Decoder) Decode(sealed *kgo.Record) (reading Reading) {
	reading.Position = event.Position{Partition: sealed.Partition, Offset: sealed.Offset}
	defer func() { // the panic's value may quote the body
		if recover() != nil {
			reading.Events, reading.Ignored, reading.Fault = nil, nil, &Fault{Reason: Unreadable, Detail: "its adapter panicked"}
		}
	}()
	var err error
	reading.Record, err = d.Keys.Open(sealed)
	unknown, _ := errors.AsType[record.UnknownError](err)
	switch {
	case errors.Is(err, record.ErrUnknownFormat):
		reading.Fault = &Fault{UnknownFormat, unknown.Name, err.Error()}
	case errors.Is(err, record.ErrUnknownKey):
		reading.Fault = &Fault{UnknownKey, unknown.Name, err.Error()}
	case err != nil:
		reading.Fault = &Fault{Reason: BadSeal, Detail: err.Error()}
	case reading.Record.Kind == record.Webhook:
		reading.Fault = d.readWebhook(&reading)
	case reading.Record.Kind == record.Local:
		reading.Fault = readLocal(&reading)
	case reading.Record.Kind == record.Rejection:
		reading.Fault = &Fault{Reason: Unreadable, Detail: "it is a record of another topic"}
	default:
		reading.Fault = &Fault{UnknownFormat, string(reading.Record.Kind), fmt.Sprintf("the record's kind is %q", reading.Record.Kind)}
	}
	return reading
}

func (d Decoder) readWebhook(reading *Reading) *Fault {
	r, position := reading.Record, reading.Position
	from := d.Endpoints[r.Endpoint]
	if from == nil {
		return &Fault{UnknownEndpoint, r.Endpoint, fmt.Sprintf("the config has no endpoint %q", r.Endpoint)}
	}
	if from.Webhook != nil && from.Webhook.TransmissionHeader != "" {
		reading.Transmission = &event.Transmission{Source: r.Source, ID: r.Header.Get(from.Webhook.TransmissionHeader), BodySHA256: sha256.Sum256(r.Body)}
	}
	events, err := from.Read(provider.Message{Header: r.Header, Body: r.Body, ReceivedAt: r.ReceivedAt, BasicAuthOK: r.BasicAuthOK})
	if err != nil {
		return &Fault{Reason: Unreadable, Detail: err.Error()}
	}
	for _, e := range events {
		if e.Ignored != "" {
			reading.Ignored = append(reading.Ignored, e)
			continue
		}
		// The source is the sealed one, so that renaming it in the config cannot make old events new.
		key := event.Key{Source: r.Source, ID: e.ID}
		read := event.OfReport(key, e.Type, r.Endpoint, e.Report)
		if e.Lookup != nil {
			read = event.OfLookup(key, e.Type, r.Endpoint, *e.Lookup)
		}
		read.ReceivedAt, read.Position = r.ReceivedAt, &position
		reading.Events = append(reading.Events, read)
	}
	return nil
}

func readLocal(reading *Reading) *Fault {
	local, err := format.DecodeLocalEvent(reading.Record.Body)
	if errors.Is(err, format.ErrNewer) {
		return &Fault{UnknownFormat, string(record.Local), "local event: " + err.Error()}
	} else if err != nil {
		return &Fault{Reason: Unreadable, Detail: "local event: " + err.Error()}
	}
	local.Position = new(reading.Position)
	reading.Events = []event.Event{local}
	return nil
}
