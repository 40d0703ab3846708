package event

import (
	"encoding/json"
	"time"
)

// A Transaction is what a provider that asks questions has been told about one payment: every id and time
// that was answered. Each change states all of it again under a higher Revision, so copies can be read
// back in any order.
type Transaction struct {
	Revision int64 `json:"revision"` // 0 until it is first stored
	// Number is Tillwire's own id for it. It fits 32 bits, so it is unique only together with the order.
	Number int32           `json:"number"`
	Order  string          `json:"order"`
	Began  time.Time       `json:"began"`           // on the provider's clock
	Expiry time.Time       `json:"expiry,omitzero"` // when its adapter ends it, unless a call does first
	Memo   json.RawMessage `json:"memo"`            // the rest, in its adapter's own terms
}

// Known reports whether the transaction is a stored one.
func (t Transaction) Known() bool { return t.Revision != 0 }
