package format

import (
	"encoding/json"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
)

type terms struct {
	Revision        int64           `json:"revision"`
	Since           time.Time       `json:"since"`
	Amount          *int64          `json:"amount,omitempty"`
	Currency        string          `json:"currency"`
	Endpoint        string          `json:"endpoint,omitempty"`
	Detail          json.RawMessage `json:"detail,omitempty"`
	NonRefundable   bool            `json:"final,omitempty"`
	Cancellation    int64           `json:"cancellation,omitempty"`
	PartialPayments bool            `json:"partial_payments,omitempty"`
	Amendments      []amendment     `json:"amendments,omitempty"`
	Shipped         bool            `json:"shipped,omitempty"`
}

type amendment struct {
	author
	At    time.Time `json:"at"`
	From  int64     `json:"from"`
	To    int64     `json:"to"`
	Cover *cover    `json:"cover,omitempty"`
}

type cover struct {
	Needed   int64 `json:"needed"`
	Approved int64 `json:"approved"`
}

func storedTerms(t order.Terms) terms {
	return terms{t.Revision, t.Since, t.Amount, t.Currency, t.Endpoint, t.Detail, t.NonRefundable, t.Cancellation, t.PartialPayments,
		convert(t.Amendments, func(a order.Amendment) amendment {
			return amendment{author(a.Author), a.At, a.From, a.To, (*cover)(a.Cover)}
		}), t.Shipped}
}

func (t terms) core() order.Terms {
	return order.Terms{
		Revision: t.Revision, Since: t.Since, Amount: t.Amount, Currency: t.Currency, Endpoint: t.Endpoint, Detail: t.Detail,
		NonRefundable: t.NonRefundable, Cancellation: t.Cancellation, PartialPayments: t.PartialPayments, Shipped: t.Shipped,
		Amendments: convert(t.Amendments, func(a amendment) order.Amendment {
			return order.Amendment{Author: order.Author(a.author), At: a.At, From: a.From, To: a.To, Cover: (*order.Cover)(a.Cover)}
		}),
	}
}
