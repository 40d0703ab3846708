package adyen

import (
	"strings"

	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// unsigned holds the fields that the signature leaves out. Whoever has seen an item can send it again with any
// of them changed, so without Basic auth they may only hold an order back.
type unsigned struct {
	authenticated bool // the request had Basic auth
	method        string
	additional    jsonfield.Object

	// These are empty unless the request had Basic auth.
	at             int64
	reason, action string
}

// unsigned reads from a copy of the item, whose complaints are dropped: a field that only refines the signed
// ones is not worth a quarantine.
func (i item) unsigned(authenticated bool) unsigned {
	fields := jsonfield.Peek(i.fields.Raw(), "@this")
	more := unsigned{authenticated: authenticated, method: fields.Text("paymentMethod"), additional: fields.Object("additionalData")}
	if authenticated {
		more.at, more.reason, more.action = fields.Time("eventDate"), fields.Text("reason"), more.additional.Text("modification.action")
	}
	return more
}

// says reports whether a field of additionalData has a value, in any letter case.
func (u unsigned) says(name, value string) bool {
	return strings.EqualFold(u.additional.Scalar(name), value)
}
