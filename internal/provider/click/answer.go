package click

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

const (
	codeSuccess     = 0
	codeBadSign     = -1
	codeWrongAmount = -2
	codeNoAction    = -3
	codePaid        = -4 // Click takes it as proof of payment, so it must never be said of money that is not recorded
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

var rejectionCodes = map[provider.Rejection]int{
	provider.NotPost:         codeBadRequest,
	provider.Malformed:       codeBadRequest,
	provider.Unauthenticated: codeBadSign,
	provider.Unavailable:     codeNotStored,
}

// A response is the body of a reply. That of a rejected call has only the error and its note.
type response struct {
	ID        *int64 `json:"click_trans_id,omitempty"`
	Error     int    `json:"error"`
	Note      string `json:"error_note"`
	ConfirmID int32  `json:"merchant_confirm_id,omitempty"`
	PrepareID int32  `json:"merchant_prepare_id,omitempty"`
	Order     string `json:"merchant_trans_id,omitempty"`
}

func (r response) bytes() []byte {
	r.Note = notes[r.Error]
	body, _ := json.Marshal(r) // numbers and strings always encode
	return body
}

func reject(why provider.Rejection, _ []byte) []byte {
	return response{Error: rejectionCodes[why]}.bytes()
}

// reply answers a request. Number is that of the attempt which the request matches, or 0.
func (r request) reply(code int, number int32) provider.Reply {
	body := response{ID: &r.id, Error: code, PrepareID: number, Order: r.order}
	if r.form.Get("action") == actionComplete {
		body.PrepareID, body.ConfirmID = 0, number
	}
	return provider.Reply{Body: body.bytes(), Code: code}
}

func (a *adapter) Handle(ctx context.Context, txns provider.TxnStore, body []byte) (provider.Reply, error) {
	r, _ := a.parse(body) // the verifier has done so too
	paymentID, apply := r.payment(), a.prepare
	action, noSuchOrder := r.form.Get("action"), payment.CheckOrderID(r.order) != nil
	switch {
	case action != actionPrepare && action != actionComplete:
		return r.reply(codeNoAction, 0), nil
	case noSuchOrder && r.declined:
		return r.reply(codeCancelled, 0), nil
	case noSuchOrder:
		return r.reply(codeNoOrder, 0), nil //nolint:nilerr // an id that no order can have gets Click's own code
	case action == actionComplete:
		// Click does not promise that a Complete keeps its Prepare's id. But an id that is another attempt's
		// finds that attempt, so a signature cannot be reused for this one.
		found, err := txns.Find(ctx, paymentID, int32(r.prepareID), r.order)
		if err != nil {
			return provider.Reply{}, err
		}
		paymentID, apply = cmp.Or(found, paymentID), complete
	}
	if r.declined {
		apply = decline
	}

	return txns.Update(ctx, paymentID, r.order, func(s provider.CallState) (*event.ProviderTxn, provider.Reply, error) {
		t := s.Txn
		before, err := readMemo(t)
		if err != nil {
			return nil, provider.Reply{}, err
		}
		after := before
		code := apply(r, s, &after)
		switch {
		case after == before && r.matches(t):
			return nil, r.reply(code, t.Number), nil
		case after == before:
			return nil, r.reply(code, 0), nil
		case !t.Known():
			t.Began = s.Now
		}
		t.Memo, err = json.Marshal(after)
		return &t, r.reply(code, t.Number), err
	})
}

// matches reports whether a request is about a stored attempt.
func (r request) matches(t event.ProviderTxn) bool {
	return t.Known() && t.Order == r.order && (r.form.Get("action") == actionPrepare || r.prepareID == int64(t.Number))
}

// decline takes a negative error. That field is not signed, so it never undoes a payment.
func decline(r request, s provider.CallState, m *memo) int {
	switch {
	case !r.matches(s.Txn):
	case m.State == prepared:
		m.State, m.EndedAt = cancelled, s.Now.UnixMicro()
	case m.State == completed:
		m.State = failedUnsigned
	}
	return codeCancelled
}

func (a *adapter) prepare(r request, s provider.CallState, m *memo) int {
	switch o := s.Order; {
	case s.Txn.Known() && !r.matches(s.Txn):
		return codeBadRequest
	case s.Txn.Known():
		// A repeat goes by its attempt. If the order's state said "paid", Click would send no Complete for a debited card.
		return m.check(r)
	case !o.Registered:
		return codeNoOrder
	case o.Paid:
		return codePaid
	case o.CancelledByShop || o.Authorized || o.ReservedElsewhere:
		return codeCancelled
	case r.amount == 0 || o.Total != uzs(r.amount):
		return codeWrongAmount
	}
	*m = memo{State: prepared, Amount: r.amount, PaydocID: r.paydocID, ReservedUntil: s.Now.Add(a.settings.Reservation.Duration).UnixMicro()}
	return codeSuccess
}

// complete does not look at the order's state. The money is taken, so if the order was paid or cancelled
// meanwhile, it is recorded and the rules open a review.
func complete(r request, s provider.CallState, m *memo) int {
	switch {
	case !s.Order.Registered:
		return codeNoOrder
	case !r.matches(s.Txn):
		return codeNoAttempt
	}
	code := m.check(r)
	if code == codeSuccess {
		m.State, m.EndedAt = completed, s.Now.UnixMicro()
	}
	return code
}

// check checks a request against its stored attempt.
func (m memo) check(r request) int {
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
