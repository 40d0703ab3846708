package adyen

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// Adyen sends one item in JSON, and six at most in any format. Each becomes a record, so one captured item
// must not be good for thousands in a request.
const maxItems = 100

// An item is a NotificationRequestItem. Its strings are the signed fields, as they were sent.
type item struct {
	reference, original, account, order, value, currency, code, success string

	fields jsonfield.Object
}

// A notification is a request's body.
type notification struct {
	envelope jsonfield.Object
	items    []item
}

func parse(body []byte) (notification, error) {
	envelope, err := jsonfield.Parse(body)
	if err != nil {
		return notification{}, err
	}
	wrappers := envelope.Objects("notificationItems", maxItems)
	if len(wrappers) == 0 {
		return notification{}, fmt.Errorf("notificationItems is not an array of 1 to %d items", maxItems)
	}
	n := notification{envelope: envelope}
	for _, wrapper := range wrappers {
		wrapper.Require("NotificationRequestItem")
		fields := wrapper.Object("NotificationRequestItem")
		amount := fields.Object("amount")
		n.items = append(n.items, item{
			reference: fields.ID("pspReference"),
			original:  fields.ID("originalReference"),
			account:   fields.Text("merchantAccountCode"),
			order:     fields.ID("merchantReference"),
			value:     amount.ID("value"),
			currency:  amount.Text("currency"),
			code:      fields.Text("eventCode"),
			success:   fields.Text("success"),
			fields:    fields,
		})
	}
	return n, envelope.Err()
}

// mode returns whether the notification says that it is live, and whether it says either.
func (n notification) mode() (live, stated bool) {
	text := n.envelope.Text("live")
	return text == "true", text == "true" || text == "false"
}

// Split leaves a body of one item as it is. Otherwise each item keeps its bytes, in a new envelope.
func (*adapter) Split(body []byte) [][]byte {
	n, err := parse(body)
	if err != nil || len(n.items) == 1 {
		return [][]byte{body}
	}
	mode := ""
	if live, stated := n.mode(); stated {
		mode = strconv.FormatBool(live)
	}
	parts := make([][]byte, len(n.items))
	for i, item := range n.items {
		parts[i] = envelop(mode, item.fields.Raw())
	}
	return parts
}

func envelop(mode string, items ...json.RawMessage) []byte {
	body := fmt.Appendf(nil, `{"live":%q,"notificationItems":[`, mode)
	for i, item := range items {
		if i > 0 {
			body = append(body, ',')
		}
		body = fmt.Appendf(body, `{"NotificationRequestItem":%s}`, item)
	}
	return append(body, "]}"...)
}
