package payme

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/core/payment"
)

const (
	// The most that is kept of an account or of fiscal data. With all three, a local event still fits a record.
	maxKeptBytes = 8 << 10
	// The start of the year 9000, so that a timeout later is still a date.
	maxTime = 221845392000000
)

// A call's params are read by these. Each returns the failure that a bad one gets.

func (c call) id() (string, error) {
	id := c.params.Get("id")
	if id.Type != gjson.String || payment.CheckID(id.Str) != nil {
		return "", fail(codeBadRequest, "id")
	}
	return id.Str, nil
}

func (c call) integer(name string) (int64, error) {
	number, err := strconv.ParseInt(c.params.Get(name).Raw, 10, 64)
	if err != nil {
		return 0, fail(codeBadRequest, name)
	}
	return number, nil
}

func (c call) time(name string) (time.Time, error) {
	milliseconds, err := c.integer(name)
	if err != nil || milliseconds < 0 {
		return time.Time{}, fail(codeBadRequest, name)
	}
	return time.UnixMilli(min(milliseconds, maxTime)).UTC(), nil
}

// orderField returns the first of the order_id_key fields that the account has filled, or else the first of all. An
// error about the order names it, and Payme shows the buyer that field.
func (c call) orderField() string {
	account := c.params.Get("account")
	for _, key := range c.settings.OrderIDKey {
		if value := account.Get(gjson.Escape(key)); value.Type != gjson.Null && value.Raw != `""` {
			return key
		}
	}
	return c.settings.OrderIDKey[0]
}

// account returns the order that the account names, as a string or as an integer, and the account itself.
func (c call) account() (orderID string, account json.RawMessage, err error) {
	whole := c.params.Get("account")
	value := whole.Get(gjson.Escape(c.orderField()))
	orderID = value.Str
	if value.Type == gjson.Number && isDigits(value.Raw) {
		orderID = value.Raw
	}
	account = keep(whole)
	if account == nil || payment.CheckOrderID(orderID) != nil {
		return "", nil, fail(codeNoOrder, c.orderField())
	}
	return orderID, account, nil
}

// keep returns an object as a memo will hold it, or nil if it is no object or too large.
func keep(object gjson.Result) json.RawMessage {
	var compact bytes.Buffer // measured first, since encoding it can make it six times as long
	if !object.IsObject() || json.Compact(&compact, []byte(object.Raw)) != nil || compact.Len() > maxKeptBytes {
		return nil
	}
	kept, err := json.Marshal(json.RawMessage(compact.Bytes()))
	if err != nil || len(kept) > maxKeptBytes {
		return nil
	}
	return kept
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }
