package click

import (
	"context"
	"encoding/json"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

const (
	codeSuccess     = 0
	codeBadSign     = -1
	codeWrongAmount = -2
	codeNoAction    = -3
	codePaid        = -4 // Click takes it as "settled", so it must never be said of money that is not recorded
	codeNoOrder     = -5
	codeNoAttempt   = -6
	codeNotStored   = -7
	codeBadRequest  = -8
	codeCancelled   = -9
)

var notes = map[int]string{
	codeSuccess:     "Success",
	codeBadSign:     "SIGN CHECK FAILED!",
	codeWrongAmount: "Incorrect parameter amount",
	codeNoAction:    "Action not found",
	codePaid:        "Already paid",
	codeNoOrder:     "User does not exist",
	codeNoAttempt:   "Transaction does not exist",
	codeNotStored:   "Failed to update user",
	codeBadRequest:  "Error in request from click",
	codeCancelled:   "Transaction cancelled",
}

var refusalCodes = map[provider.Refusal]int{
	provider.NotPost:     codeBadRequest,
	provider.Malformed:   codeBadRequest,
	provider.Unauthentic: codeBadSign,
	provider.Unavailable: codeNotStored,
}

func answer(code int) provider.JSON {
	return provider.JSON{}.Number("error", int64(code)).Text("error_note", notes[code])
}

func (*adapter) Refuse(why provider.Refusal, _ []byte) []byte {
	return answer(refusalCodes[why]).Bytes()
}

func (a *adapter) Answer(ctx context.Context, desk provider.Desk, body []byte) (provider.Reply, error) {
	r, _ := a.parse(body) // the verifier has done so too
	code, number, err := a.decide(ctx, desk, r)
	if err != nil {
		return provider.Reply{}, err
	}
	reply := answer(code).Number("click_trans_id", r.id).Text("merchant_trans_id", r.order)
	if number != 0 {
		field := "merchant_prepare_id"
		if r.form.Get("action") == actionComplete {
			field = "merchant_confirm_id"
		}
		reply.Number(field, int64(number))
	}
	return provider.Reply{Body: reply.Bytes(), Code: code}, nil
}

// decide returns the answer's code, and the number of the attempt if the request matches one.
func (a *adapter) decide(ctx context.Context, desk provider.Desk, r request) (code int, number int32, err error) {
	paymentID, judge := r.payment(), a.prepare
	action, noSuchOrder := r.form.Get("action"), payment.CheckOrderID(r.order) != nil
	switch {
	case action != actionPrepare && action != actionComplete:
		return codeNoAction, 0, nil
	case noSuchOrder && r.declined:
		return codeCancelled, 0, nil
	case noSuchOrder:
		return codeNoOrder, 0, nil //nolint:nilerr // an id that no order can have gets Click's own code
	case action == actionComplete:
		// Click does not promise that a Complete keeps its Prepare's id. But an id that is another attempt's
		// finds that attempt, so a signature cannot be bent to fit this one.
		judge = complete
		if found, err := desk.Find(ctx, paymentID, int32(r.prepareID), r.order); err != nil {
			return 0, 0, err
		} else if found != "" {
			paymentID = found
		}
	}

	err = desk.Decide(ctx, paymentID, r.order, func(s provider.Situation) (*event.ProviderTxn, error) {
		t := s.Txn
		before, err := readMemo(t)
		if err != nil {
			return nil, err
		}
		after := before
		if r.declined {
			code = decline(r, s, &after)
		} else {
			code = judge(r, s, &after)
		}
		if number = 0; r.matches(t) || after != before {
			number = t.Number
		}
		if after == before {
			return nil, nil
		}
		if !t.Known() {
			t.Began = s.Now
		}
		t.Memo, err = json.Marshal(after)
		return &t, err
	})
	return code, number, err
}

// matches reports whether a request is about a stored attempt.
func (r request) matches(t event.ProviderTxn) bool {
	return t.Known() && t.Order == r.order && (r.form.Get("action") == actionPrepare || r.prepareID == int64(t.Number))
}

// decline takes a negative error. That field is not signed, so it never undoes a payment.
func decline(r request, s provider.Situation, m *memo) int {
	switch {
	case !r.matches(s.Txn):
	case m.State == prepared:
		m.State, m.EndedAt = cancelled, s.Now.UnixMicro()
	case m.State == completed:
		m.State = doubted
	}
	return codeCancelled
}

func (a *adapter) prepare(r request, s provider.Situation, m *memo) int {
	switch o := s.Order; {
	case s.Txn.Known() && !r.matches(s.Txn):
		return codeBadRequest
	case s.Txn.Known():
		// A repeat goes by its attempt. If the order's state said "paid", Click would send no Complete for a debited card.
		return m.judge(r)
	case !o.Registered():
		return codeNoOrder
	case !o.Status.Unpaid():
		return codePaid
	case o.CancelledByShop() || o.Status == order.Authorized || s.ReservedElsewhere:
		return codeCancelled
	case r.amount == 0 || !s.Costs(r.amount, currency):
		return codeWrongAmount
	}
	*m = memo{State: prepared, Amount: r.amount, PaydocID: r.paydocID, ReservedUntil: s.Now.Add(a.settings.Reservation.Duration).UnixMicro()}
	return codeSuccess
}

// complete does not look at the order's state. The money is taken, so if the order was paid or given up
// meanwhile, it is recorded and the rules open a review.
func complete(r request, s provider.Situation, m *memo) int {
	switch {
	case !s.Order.Registered():
		return codeNoOrder
	case !r.matches(s.Txn):
		return codeNoAttempt
	}
	code := m.judge(r)
	if code == codeSuccess {
		m.State, m.EndedAt = completed, s.Now.UnixMicro()
	}
	return code
}

// judge checks a request against its stored attempt.
func (m memo) judge(r request) int {
	switch {
	case m.paid():
		return codePaid
	case m.State == cancelled:
		return codeCancelled
	case r.amount != m.Amount:
		return codeWrongAmount
	default:
		return codeSuccess
	}
}
