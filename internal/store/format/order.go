package format

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

type internal struct {
	Terms           terms        `json:"terms,omitzero"`
	WasPaid         bool         `json:"was_paid,omitempty"`
	CancelledBy     []key        `json:"cancelled_by,omitempty"`
	Contested       []key        `json:"contested,omitempty"`
	Reviews         []Review     `json:"reviews,omitempty"`
	Decisions       []decision   `json:"decisions,omitempty"`
	ChangeIDs       []string     `json:"change_ids,omitempty"`
	Shipped         bool         `json:"shipped,omitempty"`
	Blocked         order.Status `json:"blocked,omitempty"`
	AwaitsShipping  bool         `json:"awaits_shipping,omitempty"`
	PaidAgain       int          `json:"paid_again,omitempty"`
	Adjusted        int64        `json:"adjusted,omitempty"`
	Lost            int64        `json:"lost,omitempty"`
	Historical      bool         `json:"historical,omitempty"`
	MayBeHistorical bool         `json:"may_be_historical,omitempty"`
}

type key struct {
	Source string `json:"source"`
	ID     string `json:"id"`
}

func storedKeys(all []payment.Key) []key {
	return convert(all, func(k payment.Key) key { return key(k) })
}

func coreKeys(all []key) []payment.Key {
	return convert(all, func(k key) payment.Key { return payment.Key(k) })
}

// A Review is the JSON of an [order.Review].
type Review struct {
	ID       string       `json:"id"`
	Reason   order.Reason `json:"reason"`
	Proposed order.Status `json:"proposed,omitempty"`
	Approved int64        `json:"approved,omitempty"`
	Detail   string       `json:"detail"`
	Cause    order.Cause  `json:"-"` // it follows from the payments
}

// Reviews returns the stored form of reviews.
func Reviews(reviews []order.Review) []Review {
	return convert(reviews, func(r order.Review) Review { return Review(r) })
}

type author struct {
	By   string `json:"by"`
	Note string `json:"note,omitempty"`
}

type decision struct {
	author
	At         time.Time    `json:"at"`
	Action     order.Action `json:"action"`
	Review     string       `json:"review,omitempty"`
	Reason     order.Reason `json:"reason,omitempty"`
	Status     order.Status `json:"status,omitempty"`
	Overrules  int64        `json:"overrules,omitempty"`
	Shortfall  *shortfall   `json:"enough,omitempty"`
	Currency   string       `json:"currency,omitempty"`
	Payment    *key         `json:"payment,omitempty"`
	OtherOrder string       `json:"other_order,omitempty"`
}

type shortfall struct {
	Amount   int64  `json:"amount"`
	Of       int64  `json:"of"`
	Currency string `json:"currency"`
}

func storedDecision(d order.Decision) decision {
	return decision{
		author(d.Author), d.At, d.Action, d.Review, d.Reason, d.Status, d.Overrules, (*shortfall)(d.Shortfall), d.Currency, (*key)(d.Payment), d.OtherOrder,
	}
}

func (d decision) core() order.Decision {
	return order.Decision{
		Author: order.Author(d.author), At: d.At, Action: d.Action, Review: d.Review, Reason: d.Reason, Status: d.Status,
		Overrules: d.Overrules, Shortfall: (*order.AcceptedShortfall)(d.Shortfall), Currency: d.Currency, Payment: (*payment.Key)(d.Payment),
		OtherOrder: d.OtherOrder,
	}
}

// EncodeOrder returns the value of orders.memory.
func EncodeOrder(o *order.Internal) string {
	encoded, _ := json.Marshal(&internal{ // all of its fields encode
		storedTerms(o.Terms), o.WasPaid, storedKeys(o.CancelledBy), storedKeys(o.Contested), Reviews(o.Reviews),
		convert(o.Decisions, storedDecision), o.ChangeIDs, o.Shipped, o.Blocked, o.AwaitsShipping, o.PaidAgain, o.Adjusted, o.Lost,
		o.Historical, o.MayBeHistorical,
	})
	return string(encoded)
}

// DecodeOrder reads what [EncodeOrder] wrote.
func DecodeOrder(text string) (order.Internal, error) {
	stored, err := decode[internal](strings.NewReader(text))
	return order.Internal{
		Terms: stored.Terms.core(), WasPaid: stored.WasPaid, CancelledBy: coreKeys(stored.CancelledBy), Contested: coreKeys(stored.Contested),
		Reviews:   convert(stored.Reviews, func(r Review) order.Review { return order.Review(r) }),
		Decisions: convert(stored.Decisions, decision.core), ChangeIDs: stored.ChangeIDs, Shipped: stored.Shipped, Blocked: stored.Blocked,
		AwaitsShipping: stored.AwaitsShipping, PaidAgain: stored.PaidAgain, Adjusted: stored.Adjusted, Lost: stored.Lost,
		Historical: stored.Historical, MayBeHistorical: stored.MayBeHistorical,
	}, err
}
