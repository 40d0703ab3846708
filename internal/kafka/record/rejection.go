package record

import "time"

// A RejectionCount is the body of a record on the rejected topic. Later records with the same id replace it.
type RejectionCount struct {
	ID       string    `json:"id"`
	Endpoint string    `json:"endpoint"`
	Reason   string    `json:"reason"`
	Count    int64     `json:"count"`
	FirstAt  time.Time `json:"first_at"`
	LastAt   time.Time `json:"last_at"`
	Address  string    `json:"address"` // of the latest request
}
