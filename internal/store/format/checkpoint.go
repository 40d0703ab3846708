package format

import (
	"bytes"
	"encoding/json"

	"github.com/tillwire/tillwire/internal/core/order"
)

type checkpoint struct {
	Terms          terms        `json:"terms,omitzero"`
	WasPaid        bool         `json:"was_paid,omitempty"`
	Shipped        bool         `json:"shipped,omitempty"`
	Blocked        order.Status `json:"blocked,omitempty"`
	CancelledBy    []key        `json:"cancelled_by,omitempty"`
	Payments       []key        `json:"payments,omitempty"`
	AwaitsShipping bool         `json:"awaits_shipping,omitempty"`
	PaidAgain      int          `json:"paid_again,omitempty"`
	Historical     bool         `json:"historical,omitempty"`
}

// EncodeCheckpoint returns the value of a status event's checkpoint header.
func EncodeCheckpoint(c order.Checkpoint) []byte {
	encoded, _ := json.Marshal(&checkpoint{ // all of its fields encode
		storedTerms(c.Terms), c.WasPaid, c.Shipped, c.Blocked, storedKeys(c.CancelledBy), storedKeys(c.Payments), c.AwaitsShipping, c.PaidAgain, c.Historical,
	})
	return encoded
}

// DecodeCheckpoint reads what [EncodeCheckpoint] wrote.
func DecodeCheckpoint(text []byte) (order.Checkpoint, error) {
	stored, err := decode[checkpoint](bytes.NewReader(text))
	return order.Checkpoint{
		Terms: stored.Terms.core(), WasPaid: stored.WasPaid, Shipped: stored.Shipped, Blocked: stored.Blocked,
		CancelledBy: coreKeys(stored.CancelledBy), Payments: coreKeys(stored.Payments), AwaitsShipping: stored.AwaitsShipping, PaidAgain: stored.PaidAgain,
		Historical: stored.Historical,
	}, err
}
