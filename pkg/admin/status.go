package admin

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// Status says how much work is waiting.
type Status struct {
	Backlog     int64  `json:"backlog" doc:"Records not yet applied, by the broker's end offsets at the time of the call. Above 0 until a catch-up has ended"`
	CatchingUp  bool   `json:"catching_up" doc:"The database has lost commits and is reading them back from the topic"`
	Outbox      int64  `json:"outbox" doc:"Rows not yet published, without those that are parked or wait behind a parked one"`
	OpenReviews int64  `json:"open_reviews"`
	Stopped     []Stop `json:"stopped" doc:"Partitions that wait for an operator"`

	Deferred           int64           `json:"deferred" doc:"Records of the backlog that wait for a row lock or keep failing, and are being tried again. The rejections list them"`
	Quarantined        int64           `json:"quarantined" doc:"Records in quarantine, which the rejections list"`
	Acknowledged       int64           `json:"acknowledged" doc:"Those of them that an operator has acknowledged"`
	Parked             int64           `json:"parked" doc:"Outgoing messages that the broker has refused, and that wait for an operator"`
	OldestParked       []ParkedMessage `json:"oldest_parked" doc:"Up to 20 of them. The rejections list all"`
	StatusTopicMissing bool            `json:"status_topic_missing" doc:"The topic orders.status has been deleted. Its events wait in the outbox"`

	Unattached        int64              `json:"unattached" doc:"Payments that hold money and name no order. Renewals are not among them"`
	UnattachedSources []UnattachedSource `json:"unattached_sources" doc:"Where the newest of them come from"`
}

// An UnattachedSource is a source of payments that hold money and name no order.
type UnattachedSource struct {
	Source      string   `json:"source"`
	Keys        []string `json:"keys" doc:"Up to 10 keys that those payments do carry, the most frequent first. One may hold the order's id"`
	LikelyCause string   `json:"likely_cause" doc:"For people"`
}

// A ParkedMessage is an outgoing message that the broker has refused.
type ParkedMessage struct {
	Key    string    `json:"key" doc:"The id of its order, or else of its payment"`
	Reason string    `json:"reason"`
	Detail string    `json:"detail"`
	At     time.Time `json:"at"`
}

// Resent counts the parked messages that were handed back to the outbox.
type Resent struct {
	Messages int64 `json:"messages"`
}

// CatchUpPartition is the partition of a [Stop] that holds up a catch-up, and no partition.
const CatchUpPartition = -1

// A Stop is a partition that has halted, and waits for an operator.
type Stop struct {
	Partition int32  `json:"partition" doc:"-1 for a catch-up that cannot read the status topic"`
	Offset    int64  `json:"offset"`
	Reason    string `json:"reason"`
	Detail    string `json:"detail"`
}

// A Resumption describes the records that were skipped to resume a stopped partition.
type Resumption struct {
	Stop
	Lost  bool      `json:"lost" doc:"Records are gone. Otherwise they are only quarantined, and can be replayed"`
	Since time.Time `json:"since,omitzero" doc:"When the first of them can have arrived; absent if that is unknown"`
}

// A Rejection is a quarantined or deferred record, a parked message, or the requests that one ingest process rejected for one reason
// within a minute. It never holds a payload.
type Rejection struct {
	Kind      string    `json:"kind" enum:"refused,quarantined,parked,deferred"`
	Endpoint  string    `json:"endpoint" doc:"Empty if it named none, or none that can be trusted"`
	Reason    string    `json:"reason"`
	Detail    string    `json:"detail,omitempty" doc:"For refused requests, the path if it looks mistyped"`
	Count     int64     `json:"count"`
	FirstAt   time.Time `json:"first_at"`
	At        time.Time `json:"at" doc:"The time of the latest"`
	Address   string    `json:"address,omitempty" doc:"Where the latest rejected request came from"`
	Partition *int32    `json:"partition,omitempty" doc:"A record's partition"`
	Offset    *int64    `json:"offset,omitempty"`

	Acknowledgement *Acknowledgement `json:"acknowledgement,omitempty" doc:"Of a quarantined record"`
}

// Status says how much work is waiting.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, http.MethodGet, "/v1/status", noBody)
}

// Resume resumes a stopped partition, and skips the records that stop it. A repeat is a [*Problem] of status 409.
func (c *Client) Resume(ctx context.Context, stop Stop) (Resumption, error) {
	return call[Resumption](ctx, c, http.MethodPost, fmt.Sprintf("/v1/stops/%d/%d/resume", stop.Partition, stop.Offset), noBody)
}

// Resend sends all parked messages again. One that the broker still refuses is parked again.
func (c *Client) Resend(ctx context.Context) (Resent, error) {
	return call[Resent](ctx, c, http.MethodPost, "/v1/outbox/resend", noBody)
}

// Rejections lists rejected requests and quarantined records.
func (c *Client) Rejections(ctx context.Context, page Page) (List[Rejection], error) {
	return call[List[Rejection]](ctx, c, http.MethodGet, "/v1/rejections"+page.query(), noBody)
}
