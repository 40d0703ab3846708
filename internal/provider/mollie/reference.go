package mollie

import "github.com/tillwire/tillwire/internal/provider/jsonfield"

// isRenewal reports whether a subscription made the payment. The first payment, which gives the mandate, has none.
func isRenewal(p jsonfield.Object) bool { return p.Text("subscriptionId") != "" }

// metadataOf returns a payment's metadata if that is an object, or a string that holds one in JSON.
func metadataOf(p jsonfield.Object) jsonfield.Object {
	if p.HasObject("metadata") {
		return p.Object("metadata")
	}
	if inner, err := jsonfield.Parse([]byte(p.Lenient().Text("metadata"))); err == nil {
		return inner
	}
	return jsonfield.Absent()
}

// orderID returns the shop's id for a payment's order, and whether its metadata is this shop's. A renewal has an order only if it
// is one of its own.
func (a *adapter) orderID(p jsonfield.Object) (id string, ours bool) {
	metadata := metadataOf(p)
	switch {
	case isRenewal(p) && a.settings.Renewals == renewalOrders:
		id = p.Text("id")
	case isRenewal(p):
	case len(metadata.Names()) > 0:
		id = a.settings.OrderIDKey.First(metadata.ID)
	case a.settings.PlainMetadata && p.HasID("metadata"):
		id = p.ID("metadata")
	}
	for key, want := range a.settings.RequireMetadata {
		if id != "" && metadata.Lenient().Scalar(key) != want {
			return id, false
		}
	}
	return id, true
}
