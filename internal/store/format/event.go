package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A localEvent is the body of a local record. Its version is that of the record's format header.
type localEvent struct {
	key
	Type        string       `json:"type"`
	Endpoint    string       `json:"endpoint,omitempty"`
	ReceivedAt  time.Time    `json:"received_at"`
	Report      *report      `json:"report,omitempty"`
	Order       string       `json:"order,omitempty"`
	Terms       *terms       `json:"terms,omitempty"`
	Decision    *decision    `json:"decision,omitempty"`
	ProviderTxn *providerTxn `json:"transaction,omitempty"`
}

type report struct {
	Payment string `json:"payment"`
	Facts   []Fact `json:"facts"`
}

type providerTxn struct {
	Revision int64           `json:"revision"`
	Number   int32           `json:"number"`
	Order    string          `json:"order"`
	Began    time.Time       `json:"began"`
	Expiry   time.Time       `json:"expiry,omitzero"`
	Memo     json.RawMessage `json:"memo"`
}

// payloads says which parts a local event has. The record holds no kind, so they decide it.
type payloads struct{ report, terms, decision, providerTxn bool }

var localKinds = map[payloads]event.Kind{
	{report: true}:                                 event.KindReport,
	{terms: true}:                                  event.KindTerms,
	{decision: true}:                               event.KindDecision,
	{decision: true, report: true}:                 event.KindAttachment,
	{report: true, terms: true}:                    event.KindImport,
	{providerTxn: true, report: true, terms: true}: event.KindCall,
}

// EncodeLocalEvent returns the body of a local event's record.
func EncodeLocalEvent(e *event.Event) ([]byte, error) {
	stored := localEvent{
		key: key(e.Key), Type: e.Type, Endpoint: e.Endpoint, ReceivedAt: e.ReceivedAt,
		Order: e.Order, ProviderTxn: (*providerTxn)(e.ProviderTxn),
	}
	if e.Report != nil {
		stored.Report = &report{e.Report.Payment, Facts(e.Report.Facts)}
	}
	if e.Terms != nil {
		stored.Terms = new(storedTerms(*e.Terms))
	}
	if e.Decision != nil {
		stored.Decision = new(storedDecision(*e.Decision))
	}
	return json.Marshal(&stored)
}

// DecodeLocalEvent reads what [EncodeLocalEvent] wrote. The body is sealed, so if it is valid JSON and still
// cannot be read, a newer version wrote it.
func DecodeLocalEvent(body []byte) (event.Event, error) {
	e, err := decodeLocalEvent(body)
	if err != nil && json.Valid(body) {
		return e, fmt.Errorf("%w: %s", ErrNewer, err.Error())
	}
	return e, err
}

func decodeLocalEvent(body []byte) (event.Event, error) {
	stored, err := decode[localEvent](bytes.NewReader(body))
	if err != nil {
		return event.Event{}, err
	}
	e := event.Event{
		Key: event.Key(stored.key), Type: stored.Type, Endpoint: stored.Endpoint, ReceivedAt: stored.ReceivedAt, Local: true,
		Kind:  localKinds[payloads{stored.Report != nil, stored.Terms != nil, stored.Decision != nil, stored.ProviderTxn != nil}],
		Order: stored.Order, ProviderTxn: (*event.ProviderTxn)(stored.ProviderTxn),
	}
	if e.Kind == "" {
		return event.Event{}, errors.New("its parts fit no kind of event")
	}
	if stored.Terms != nil {
		e.Terms = new(stored.Terms.core())
	}
	if stored.Decision != nil {
		e.Decision = new(stored.Decision.core())
	}
	if stored.Report != nil {
		e.Report = &payment.Report{Payment: stored.Report.Payment}
		e.Report.Facts, err = knownFacts(stored.Report.Facts)
	}
	return e, err
}
