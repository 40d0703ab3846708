package payme

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
)

// GetStatement has no paging, so this bounds the memory of its answer.
const maxStatementRows = 100_000

const (
	receiptOfPerform = "PERFORM"
	receiptOfCancel  = "CANCEL"
)

// update runs a method on the locked transaction. What the method changes is committed even if it fails, as a
// timeout must be.
func (c call) update(ctx context.Context, id, orderID string, method method) (provider.Reply, error) {
	return c.txns.Update(ctx, id, orderID, method.handle)
}

// A method replies to a call, and may change its transaction.
type method func(*transaction, provider.CallState) (provider.Reply, error)

func (m method) handle(s provider.CallState) (*event.ProviderTxn, provider.Reply, error) {
	t, err := open(s.Txn)
	if err != nil {
		return nil, provider.Reply{}, err
	}
	reply, err := withFailure(m(t, s))
	if err != nil {
		return nil, provider.Reply{}, err
	}
	changed, err := t.change()
	return changed, reply, err
}

// updateKnown is update for the methods that name a transaction and nothing else.
func (c call) updateKnown(ctx context.Context, method method) (provider.Reply, error) {
	id, err := c.id()
	if err != nil {
		return provider.Reply{}, err
	}
	return c.update(ctx, id, "", func(t *transaction, s provider.CallState) (provider.Reply, error) {
		if !t.Known() {
			return provider.Reply{}, fail(codeNoTransaction, "")
		}
		return method(t, s)
	})
}

// checkOrder makes the checks that come before a new transaction, in Payme's order.
func (c call) checkOrder(o provider.Order, amount int64) error {
	switch field := c.orderField(); {
	case !o.Registered:
		return fail(codeNoOrder, field)
	case amount == 0 || o.Total != uzs(amount):
		return fail(codeWrongAmount, "amount")
	case o.Paid || o.CancelledByShop:
		return fail(codeOrderClosed, field)
	case o.Reserved || o.Authorized:
		held := fail(codeOrderHeld, field)
		held.Code = c.settings.HeldCode
		return held
	default:
		return nil
	}
}

func (c call) checkPerform(ctx context.Context) (provider.Reply, error) {
	amount, amountErr := c.integer("amount")
	orderID, _, accountErr := c.account()
	if err := cmp.Or(amountErr, accountErr); err != nil {
		return provider.Reply{}, err
	}
	o, err := c.txns.CheckOrder(ctx, orderID)
	if err != nil {
		return provider.Reply{}, err
	}
	if err := c.checkOrder(o, amount); err != nil {
		return provider.Reply{}, err
	}
	return success(struct {
		Allow  bool            `json:"allow"`
		Detail json.RawMessage `json:"detail,omitempty"`
	}{true, o.Detail})
}

func (c call) create(ctx context.Context) (provider.Reply, error) {
	id, idErr := c.id()
	began, timeErr := c.time("time")
	amount, amountErr := c.integer("amount")
	orderID, account, accountErr := c.account()
	if err := cmp.Or(idErr, timeErr, amountErr, accountErr); err != nil {
		return provider.Reply{}, err
	}
	return c.update(ctx, id, orderID, func(t *transaction, s provider.CallState) (provider.Reply, error) {
		if !t.Known() { // a repeat must not trip over its own reservation
			if err := c.checkOrder(s.Order, amount); err != nil {
				return provider.Reply{}, err
			}
			t.Began = began
			if !s.Now.Before(t.deadline()) {
				return provider.Reply{}, fail(codeForbidden, "time")
			}
			t.memo, t.changed = memo{State: stateCreated, Amount: amount, Account: account, CreateTime: s.Now.UnixMilli()}, true
		}
		t.expire(s.Now)
		if t.State != stateCreated {
			return provider.Reply{}, fail(codeForbidden, "")
		}
		return success(result{CreateTime: t.CreateTime, State: t.State, Number: t.Number})
	})
}

// perform does not look at the order again. The card is debited by now, so if the order was paid or
// cancelled meanwhile, the money is recorded and the rules open a review.
func (c call) perform(ctx context.Context) (provider.Reply, error) {
	return c.updateKnown(ctx, func(t *transaction, s provider.CallState) (provider.Reply, error) {
		t.expire(s.Now)
		if t.State == stateCreated {
			t.State, t.PerformTime, t.changed = statePerformed, s.Now.UnixMilli(), true
		}
		if t.State != statePerformed {
			return provider.Reply{}, fail(codeForbidden, "")
		}
		return success(result{PerformTime: t.PerformTime, State: t.State, Number: t.Number})
	})
}

func (c call) cancel(ctx context.Context) (provider.Reply, error) {
	reason, err := c.integer("reason")
	if err != nil {
		return provider.Reply{}, err
	}
	return c.updateKnown(ctx, func(t *transaction, s provider.CallState) (provider.Reply, error) {
		if t.State == statePerformed && s.Order.NonRefundable {
			return provider.Reply{}, fail(codeDelivered, "")
		}
		if t.State > 0 {
			t.cancel(reason, s.Now)
		}
		return success(result{CancelTime: t.CancelTime, State: t.State, Number: t.Number})
	})
}

func (c call) check(ctx context.Context) (provider.Reply, error) {
	return c.updateKnown(ctx, func(t *transaction, s provider.CallState) (provider.Reply, error) {
		t.expire(s.Now)
		return success(t.status())
	})
}

func (c call) statement(ctx context.Context) (provider.Reply, error) {
	from, fromErr := c.time("from")
	to, toErr := c.time("to")
	if err := cmp.Or(fromErr, toErr); err != nil {
		return provider.Reply{}, err
	}
	rows := []status{}
	if err := c.txns.Each(ctx, from, to, func(id string, stored event.ProviderTxn) error {
		t, err := open(stored)
		if err != nil {
			return err
		}
		if len(rows) == maxStatementRows {
			return fmt.Errorf("the statement has more than %d transactions", maxStatementRows)
		}
		row := t.status()
		row.ID, row.Time, row.Amount, row.Account = id, t.Began.UnixMilli(), t.Amount, t.Account
		rows = append(rows, row)
		return nil
	}); err != nil {
		return provider.Reply{}, err
	}
	return success(map[string][]status{"transactions": rows})
}

func (c call) setFiscalData(ctx context.Context) (provider.Reply, error) {
	id, err := c.id()
	receipt, data := c.params.Get("type").Str, keep(c.params.Get("fiscal_data"))
	switch {
	case err != nil:
		return provider.Reply{}, failPlainly(codeBadParams, "id is missing or malformed")
	case receipt != receiptOfPerform && receipt != receiptOfCancel:
		return provider.Reply{}, failPlainly(codeBadParams, "type is neither PERFORM nor CANCEL")
	case data == nil:
		return provider.Reply{}, failPlainly(codeBadParams, fmt.Sprintf("fiscal_data is not an object of at most %d bytes", maxKeptBytes))
	}
	return c.update(ctx, id, "", func(t *transaction, _ provider.CallState) (provider.Reply, error) {
		if !t.Known() {
			return provider.Reply{}, failPlainly(codeNoReceipt, "no receipt has this id")
		}
		if !bytes.Equal(t.FiscalData[receipt], data) {
			if t.FiscalData == nil {
				t.FiscalData = map[string]json.RawMessage{}
			}
			t.FiscalData[receipt], t.changed = data, true
		}
		return success(map[string]bool{"success": true})
	})
}
