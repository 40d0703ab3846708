// Package format defines the JSON that Tillwire stores: a payment's facts, an order's internal state, the
// local events on the raw topic and the checkpoints on the status topic. The golden files in testdata show each.
//
// Each stored struct mirrors a struct of the core. A field that is added to the core fails the build or the
// tests until it has a stored name here. Decoding is strict: a version, field or kind of fact that is not
// known is an error, so no process ever rewrites a row without it.
package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// The versions that this build writes to orders.format and payments.format. Raise one with each new field, kind of
// fact or meaning. An earlier process then waits for a newer one, and does not take the row for damaged.
const (
	// Version 2 added change_ids, amendments, and what shipping and a catch-up need.
	OrderVersion = 2
	// Version 2 added the columns with the payment's totals, and several kinds of fact.
	PaymentVersion = 2
)

// Why something that is stored cannot be read.
var (
	ErrNewer      = errors.New("a newer version of Tillwire wrote it")
	ErrUnreadable = errors.New("its JSON cannot be read")
)

// CheckVersion refuses a row whose version is above the known one.
func CheckVersion(version, known int16) error {
	if version > known {
		return fmt.Errorf("%w: version %d", ErrNewer, version)
	}
	return nil
}

func decode[Stored []Fact | internal | checkpoint | localEvent | []webhookEvent](text io.Reader) (stored Stored, err error) {
	decoder := json.NewDecoder(text)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&stored); err != nil {
		return stored, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return stored, nil
}

// convert maps a slice, and keeps nil apart from empty.
func convert[From, To any](all []From, one func(From) To) []To {
	if all == nil {
		return nil
	}
	converted := make([]To, len(all))
	for i := range all {
		converted[i] = one(all[i])
	}
	return converted
}
