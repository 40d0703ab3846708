package admin

import (
	"context"
	"net/http"
	"time"
)

// A QuarantineSelection chooses the quarantined records that match all of its fields.
type QuarantineSelection struct {
	Partition *int32    `json:"partition,omitempty" doc:"With offset, one record"`
	Offset    *int64    `json:"offset,omitempty"`
	Reason    string    `json:"reason,omitempty" maxLength:"100"`
	Endpoint  string    `json:"endpoint,omitempty" maxLength:"100"`
	All       bool      `json:"all,omitempty" doc:"Needed if none of those four is set"`
	Until     time.Time `json:"until,omitzero" doc:"Only records whose rejection is of this time or earlier, such as the latest that you have seen"`
	Remark
}

// Acknowledged counts the records that got an acknowledgement. One that had one already keeps it, and is not counted.
type Acknowledged struct {
	Records int64 `json:"records"`
}

// An Acknowledgement says that an operator has dealt with a quarantined record.
type Acknowledgement struct {
	At   time.Time `json:"at"`
	By   string    `json:"by"`
	Note string    `json:"note,omitempty"`
}

// AcknowledgeQuarantined ends the warnings about some quarantined records. They stay in quarantine, and can be replayed.
func (c *Client) AcknowledgeQuarantined(ctx context.Context, selection QuarantineSelection) (Acknowledged, error) {
	return call[Acknowledged](ctx, c, http.MethodPost, "/v1/quarantine/acknowledge", &selection)
}
