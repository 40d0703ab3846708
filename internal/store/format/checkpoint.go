package format

import (
	"bytes"
	"encoding/json"

	"github.com/tillwire/tillwire/internal/core/order"
)

type checkpoint struct {
	Terms       terms        `json:"terms,omitzero"`
	WasPaid     bool         `json:"was_paid,omitempty"`
	Shipped     bool         `json:"shipped,omitempty"`
	Blocked     order.Status `json:"blocked,omitempty"`
	CancelledBy []key        `json:"cancelled_by,omitempty"`
	Payments    []key        `json:"payments,omitempty"`
}

// EncodeCheckpoint returns the value of a status event's checkpoint header.
func EncodeCheckpoint(c order.Checkpoint) []byte {
	encoded, _ := json.Marshal(&checkpoint{ // all of its fields encode
		terms(c.Terms), c.WasPaid, c.Shipped, c.Blocked, storedKeys(c.CancelledBy), storedKeys(c.Payments),
	})
	return encoded
}

// DecodeCheckpoint reads what [EncodeCheckpoint] wrote.
func DecodeCheckpoint(text []byte) (order.Checkpoint, error) {
	stored, err := decode[checkpoint](bytes.NewReader(text))
	return order.Checkpoint{
		Terms: order.Terms(stored.Terms), WasPaid: stored.WasPaid, Shipped: stored.Shipped, Blocked: stored.Blocked,
		CancelledBy: coreKeys(stored.CancelledBy), Payments: coreKeys(stored.Payments),
	}, err
}
