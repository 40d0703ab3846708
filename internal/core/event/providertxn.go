package event

import (
	"encoding/json"
	"time"
)

// A ProviderTxn is a synchronous provider's transaction: every id and time that Tillwire has answered about one
// payment. Each change holds all of it again under a higher Revision, so copies can be read back in any order.
type ProviderTxn struct {
	Revision int64 // 0 until it is first stored
	// Number is Tillwire's own id for it. It fits 32 bits, so it is unique only together with the order.
	Number int32
	Order  string
	Began  time.Time       // on the provider's clock
	Expiry time.Time       // when its adapter ends it, unless a call does first
	Memo   json.RawMessage // the rest, in its adapter's own format
}

// Known reports whether the transaction is a stored one.
func (t ProviderTxn) Known() bool { return t.Revision != 0 }
