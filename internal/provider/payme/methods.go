package payme

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/provider"
)

// GetStatement has no paging, so this bounds the memory of its answer.
const maxStatementRows = 100_000

const (
	receiptOfPerform = "PERFORM"
	receiptOfCancel  = "CANCEL"
)

// decide runs a method on the locked transaction. What the method changes is committed even if it answers
// with a failure, as a timeout must be.
func (c call) decide(ctx context.Context, id, order string, method func(*transaction, provider.Situation) (provider.JSON, error)) (result provider.JSON, no error) {
	if err := c.desk.Decide(ctx, id, order, func(s provider.Situation) (*event.ProviderTxn, error) {
		t, err := open(s.Txn)
		if err != nil {
			return nil, err
		}
		result, no = method(t, s)
		return t.change()
	}); err != nil {
		return nil, err
	}
	return result, no
}

// decideKnown is decide for the methods that name a transaction and nothing else.
func (c call) decideKnown(ctx context.Context, method func(*transaction, provider.Situation) (provider.JSON, error)) (provider.JSON, error) {
	id, err := c.id()
	if err != nil {
		return nil, err
	}
	return c.decide(ctx, id, "", func(t *transaction, s provider.Situation) (provider.JSON, error) {
		if !t.Known() {
			return nil, fail(codeNoTransaction, "")
		}
		return method(t, s)
	})
}

// checkOrder makes the checks that come before a new transaction, in Payme's order.
func (c call) checkOrder(s provider.Situation, amount int64) error {
	switch field := c.settings.OrderIDKey; {
	case !s.Order.Registered():
		return fail(codeNoOrder, field)
	case amount == 0 || !s.Costs(amount, currency):
		return fail(codeWrongAmount, "amount")
	case !s.Order.Status.Unpaid() || s.Order.CancelledByShop():
		return fail(codeOrderClosed, field)
	case s.Reserved || s.Order.Status == order.Authorized:
		held := fail(codeOrderHeld, field)
		held.Code = c.settings.HeldCode
		return held
	default:
		return nil
	}
}

func (c call) checkPerform(ctx context.Context) (provider.JSON, error) {
	amount, amountErr := c.integer("amount")
	order, _, accountErr := c.account()
	if err := cmp.Or(amountErr, accountErr); err != nil {
		return nil, err
	}
	s, err := c.desk.Consider(ctx, order)
	if err != nil {
		return nil, err
	}
	result := provider.JSON{}.Bool("allow", true)
	if detail := s.Order.Terms.Detail; len(detail) > 0 {
		result["detail"] = detail
	}
	return result, c.checkOrder(s, amount)
}

func (c call) create(ctx context.Context) (provider.JSON, error) {
	id, idErr := c.id()
	began, timeErr := c.time("time")
	amount, amountErr := c.integer("amount")
	order, account, accountErr := c.account()
	if err := cmp.Or(idErr, timeErr, amountErr, accountErr); err != nil {
		return nil, err
	}
	return c.decide(ctx, id, order, func(t *transaction, s provider.Situation) (provider.JSON, error) {
		if !t.Known() { // a repeat must not trip over its own reservation
			if err := c.checkOrder(s, amount); err != nil {
				return nil, err
			}
			if t.Began = began; !s.Now.Before(t.deadline()) {
				return nil, fail(codeForbidden, "time")
			}
			t.memo, t.changed = memo{State: stateCreated, Amount: amount, Account: account, CreateTime: s.Now.UnixMilli()}, true
		}
		if t.expire(s.Now); t.State != stateCreated {
			return nil, fail(codeForbidden, "")
		}
		return t.brief().Number("create_time", t.CreateTime), nil
	})
}

// perform does not look at the order again. The card is debited by now, so if the order was paid or given
// up meanwhile, the money is recorded and the rules open a review.
func (c call) perform(ctx context.Context) (provider.JSON, error) {
	return c.decideKnown(ctx, func(t *transaction, s provider.Situation) (provider.JSON, error) {
		if t.expire(s.Now); t.State == stateCreated {
			t.State, t.PerformTime, t.changed = statePerformed, s.Now.UnixMilli(), true
		}
		if t.State != statePerformed {
			return nil, fail(codeForbidden, "")
		}
		return t.brief().Number("perform_time", t.PerformTime), nil
	})
}

func (c call) cancel(ctx context.Context) (provider.JSON, error) {
	reason, err := c.integer("reason")
	if err != nil {
		return nil, err
	}
	return c.decideKnown(ctx, func(t *transaction, s provider.Situation) (provider.JSON, error) {
		if t.State == statePerformed && s.Order.Terms.NonRefundable {
			return nil, fail(codeDelivered, "")
		}
		if t.State > 0 {
			t.cancel(reason, s.Now)
		}
		return t.brief().Number("cancel_time", t.CancelTime), nil
	})
}

func (c call) check(ctx context.Context) (provider.JSON, error) {
	return c.decideKnown(ctx, func(t *transaction, s provider.Situation) (provider.JSON, error) {
		t.expire(s.Now)
		return t.whole(), nil
	})
}

func (c call) statement(ctx context.Context) (provider.JSON, error) {
	from, fromErr := c.time("from")
	to, toErr := c.time("to")
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	var rows [][]byte
	if err := c.desk.Statement(ctx, from, to, func(id string, stored event.ProviderTxn) error {
		t, err := open(stored)
		if err != nil {
			return err
		}
		if len(rows) == maxStatementRows {
			return fmt.Errorf("the statement has more than %d transactions", maxStatementRows)
		}
		row := t.whole().Text("id", id).Number("time", t.Began.UnixMilli()).Number("amount", t.Amount)
		row["account"] = t.Account
		rows = append(rows, row.Bytes())
		return nil
	}); err != nil {
		return nil, err
	}
	return provider.JSON{"transactions": fmt.Appendf(nil, "[%s]", bytes.Join(rows, []byte(",")))}, nil
}

func (c call) setFiscalData(ctx context.Context) (provider.JSON, error) {
	id, err := c.id()
	receipt, data := c.params.Get("type").Str, keep(c.params.Get("fiscal_data"))
	switch {
	case err != nil:
		return nil, failPlainly(codeBadParams, "id is missing or malformed")
	case receipt != receiptOfPerform && receipt != receiptOfCancel:
		return nil, failPlainly(codeBadParams, "type is neither PERFORM nor CANCEL")
	case data == nil:
		return nil, failPlainly(codeBadParams, fmt.Sprintf("fiscal_data is not an object of at most %d bytes", maxKeptBytes))
	}
	return c.decide(ctx, id, "", func(t *transaction, _ provider.Situation) (provider.JSON, error) {
		if !t.Known() {
			return nil, failPlainly(codeNoReceipt, "no receipt has this id")
		}
		if !bytes.Equal(t.FiscalData[receipt], data) {
			if t.FiscalData == nil {
				t.FiscalData = map[string]json.RawMessage{}
			}
			t.FiscalData[receipt], t.changed = data, true
		}
		return provider.JSON{}.Bool("success", true), nil
	})
}
