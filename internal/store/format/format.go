// Package format defines the JSON that Tillwire stores: a payment's facts, an order's internal state, and the
// local events on the raw topic. The golden files in testdata hold an example of each.
//
// Each stored struct mirrors a struct of the core. A field that is added to the core fails the build or the
// tests until it has a stored name here. Decoding is strict: a process that meets a version, field or kind of
// fact that it does not know returns [ErrNewer], and so never rewrites a row without it.
package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// The versions that this build writes to orders.format and payments.format. Raise one when a process of the
// earlier version would misread the row even though it knows every field.
const (
	OrderVersion = 1
	// Version 1 is the same, but for the columns with the payment's totals, which it leaves null.
	PaymentVersion = 2
)

// ErrNewer means that this version of Tillwire cannot read all of what is stored.
var ErrNewer = errors.New("written in a format that this version of Tillwire does not know")

// CheckVersion refuses a row whose version is above the known one.
func CheckVersion(version, known int16) error {
	if version > known {
		return fmt.Errorf("%w: version %d", ErrNewer, version)
	}
	return nil
}

func decode[Stored []Fact | internal | localEvent](text io.Reader) (stored Stored, err error) {
	decoder := json.NewDecoder(text)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&stored); err != nil {
		return stored, fmt.Errorf("%w: %w", ErrNewer, err)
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
