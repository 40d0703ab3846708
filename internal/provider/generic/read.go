package generic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// A meaning is what an event type says.
type meaning struct {
	stage      payment.Stage
	item       field // names the refund or dispute; empty for the payment itself
	needsMoney bool  // without an amount the event would move the wrong sum
}

var meanings = map[string]meaning{
	provider.PaymentPending:    {payment.StagePending, "", false},
	provider.PaymentAuthorized: {payment.StageAuthorized, "", true},
	provider.PaymentSucceeded:  {payment.StageSucceeded, "", true},
	provider.PaymentFailed:     {payment.StageFailed, "", false},
	provider.PaymentCancelled:  {payment.StageCancelled, "", false},
	provider.RefundSucceeded:   {payment.StageSucceeded, fieldRefund, true},
	provider.RefundFailed:      {payment.StageFailed, fieldRefund, false},
	provider.DisputeOpened:     {payment.StageOpen, fieldDispute, false},
	provider.DisputeWon:        {payment.StageWon, fieldDispute, false},
	provider.DisputeLost:       {payment.StageLost, fieldDispute, true},
}

// A payload is a body with the layout to read it by.
type payload struct {
	jsonfield.Object
	*mapping
	layout layout
}

// open reads a body's type, which decides its layout.
func (m *mapping) open(body jsonfield.Object) (p payload, theirType string) {
	p = payload{body, m, m.common}
	read := jsonfield.Object.Scalar
	if m.strict {
		read = jsonfield.Object.Text
	}
	var parts []string
	for _, path := range m.common[fieldType].source {
		// The events that say nothing of a payment need not have its status.
		if part := read(body.Follow(path)); part != "" {
			parts = append(parts, part)
		}
	}
	theirType = strings.Join(parts, joiner)
	if own, known := m.layouts[m.types[theirType]]; known {
		p.layout = own
	}
	return p, theirType
}

// find returns where a field is, if it has a path and the body has a value there.
func (p payload) find(f field) (holder jsonfield.Object, name string, found bool) {
	paths := p.layout[f].source
	if len(paths) == 0 || !p.Has(paths[0][0]) { // most events lack most fields, and following a path allocates
		return holder, "", false
	}
	holder, name = p.Follow(paths[0])
	return holder, name, holder.Has(name)
}

func (p payload) require(needed ...field) {
	for _, f := range needed {
		if _, _, found := p.find(f); !found && p.layout.has(f) {
			p.fail(f, "is missing")
		}
	}
}

// fail complains of a field that has a path.
func (p payload) fail(f field, complaint string) { p.Fail(p.layout[f].source[0].String(), complaint) }

func (p payload) orderID() string {
	for _, path := range p.layout[fieldOrder].source {
		if id := jsonfield.Object.ID(p.Follow(path)); id != "" {
			return id
		}
	}
	return ""
}

func (p payload) id(f field) string {
	if holder, name, found := p.find(f); found {
		return holder.ID(name)
	}
	return ""
}

var joinerEscape = strings.NewReplacer(`\`, `\\`, joiner, `\`+joiner)

// eventID joins its parts so that no two lists of them give the same id.
func (p payload) eventID() string {
	paths := p.layout[fieldID].source
	if len(paths) < 2 {
		return p.id(fieldID)
	}
	parts := make([]string, len(paths))
	for i, path := range paths {
		parts[i] = joinerEscape.Replace(jsonfield.Object.Scalar(p.Follow(path)))
		if parts[i] == "" && !p.layout[fieldType].has(path) {
			p.Fail(path.String(), "is missing")
		}
	}
	return strings.Join(parts, joiner)
}

func (a *adapter) Key(body []byte) string {
	p, _ := a.mapping.open(jsonfield.Peek(body, "@this"))
	if orderID := p.orderID(); orderID != "" {
		return orderID
	}
	return p.id(fieldPayment)
}

func (a *adapter) Read(message provider.Message) ([]provider.Event, error) {
	body, err := jsonfield.Parse(message.Body)
	if err != nil {
		return nil, err
	}
	p, theirType := a.mapping.open(body)
	p.require(fieldType)
	if err := p.Err(); err != nil {
		return nil, err
	}
	// Standard Webhooks signs an id in a header, and a body need not repeat it.
	ev := provider.Event{Type: theirType, ID: cmp.Or(p.eventID(), message.Header.Get("Webhook-Id"))}
	ev.Ignored = a.types.Ignores(theirType)
	if ev.Ignored != "" {
		return []provider.Event{ev}, nil
	}
	ev.Report = p.report(meanings[p.types[theirType]])
	return []provider.Event{ev}, p.Err()
}

func (p payload) report(meaning meaning) payment.Report {
	facts := p.facts(meaning)
	orderID := p.orderID()
	paymentID := cmp.Or(p.id(fieldPayment), orderID)
	switch {
	case paymentID != "":
	case p.layout.has(fieldOrder):
		p.fail(fieldOrder, "is missing")
	default:
		p.fail(fieldPayment, "is missing")
	}
	if meaning.item == "" {
		facts = append(facts, p.paymentFacts(facts[0], paymentID, orderID)...)
	}
	if orderID != "" {
		facts = slices.Insert(facts, 1, payment.OrderRef(orderID))
	}
	return payment.Report{Payment: paymentID, Facts: facts}
}

func (p payload) facts(meaning meaning) (facts []payment.Fact) {
	if meaning.needsMoney {
		p.require(fieldAmount, fieldCurrency)
	}
	id, amount := p.id(meaning.item), money.Amount{Currency: p.currency}
	var version, at int64
	holder, name, versioned := p.find(fieldVersion)
	if versioned {
		version = p.readCount(holder, name)
	}
	if holder, name, found := p.find(fieldTime); found {
		at = p.readTime(holder, name)
	}
	if holder, name, found := p.find(fieldCurrency); found {
		amount.Currency = holder.Currency(name)
	}
	if holder, name, found := p.find(fieldAmount); found {
		amount.Units = p.readAmount(holder, name, amount.Currency)
	}

	facts = make([]payment.Fact, 0, 3) // with room for the order
	switch stage := meaning.stage; {
	case meaning.item == fieldRefund:
		facts = append(facts, payment.Refund(id, stage, amount, 0, at))
	case meaning.item == fieldDispute:
		facts = append(facts, payment.Dispute(id, stage, amount, at))
	case stage == payment.StageSucceeded:
		facts = append(facts, payment.Attempt(stage, amount, amount.Units, at))
	case stage == payment.StageAuthorized: // the payload has one amount, so a partial capture will not repeat this one
		facts = append(facts, payment.Attempt(stage, amount, 0, at), payment.Approval(amount, at))
	default:
		facts = append(facts, payment.Attempt(stage, amount, 0, at))
	}
	if versioned {
		for i := range facts {
			facts[i] = facts[i].WithVersion(version)
		}
	}
	return facts
}
