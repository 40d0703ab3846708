package generic

import (
	"cmp"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/rules"
)

// A meaning is the word that an event type says.
type meaning struct {
	kind       rules.Kind
	stage      rules.Stage
	idField    string // names the refund or dispute
	needsMoney bool   // without an amount the event would move the wrong sum
}

var meanings = map[string]meaning{
	provider.PaymentPending:    {rules.Attempt, rules.StagePending, "", false},
	provider.PaymentAuthorized: {rules.Attempt, rules.StageAuthorized, "", true},
	provider.PaymentSucceeded:  {rules.Attempt, rules.StageSucceeded, "", true},
	provider.PaymentFailed:     {rules.Attempt, rules.StageFailed, "", false},
	provider.PaymentCancelled:  {rules.Attempt, rules.StageCancelled, "", false},
	provider.RefundSucceeded:   {rules.Refund, rules.StageSucceeded, "refund_id", true},
	provider.RefundFailed:      {rules.Refund, rules.StageFailed, "refund_id", false},
	provider.DisputeOpened:     {rules.Dispute, rules.StageOpen, "dispute_id", false},
	provider.DisputeWon:        {rules.Dispute, rules.StageWon, "dispute_id", false},
	provider.DisputeLost:       {rules.Dispute, rules.StageLost, "dispute_id", true},
}

// reservedFields cannot hold the order's id. payment_id can, for a sender that has one id for both.
var reservedFields = []string{"id", "type", "refund_id", "dispute_id", "amount", "currency", "version", "occurred_at"}

func (a *adapter) Key(body []byte) string {
	payload := provider.PeekObject(body, "@this")
	return cmp.Or(payload.ID(a.settings.OrderIDKey), payload.ID("payment_id"))
}

func (a *adapter) Read(message provider.Message) ([]provider.Event, error) {
	payload, err := provider.ParseObject(message.Body)
	if err != nil {
		return nil, err
	}
	payload.Require("type")
	event := provider.Event{Type: payload.Text("type")}
	if err := payload.Err(); err != nil {
		return nil, err
	}
	// Standard Webhooks signs an id in a header, and a body need not repeat it.
	event.ID = cmp.Or(payload.ID("id"), message.Header.Get("Webhook-Id"))
	if event.Ignored = a.types.Ignores(event.Type); event.Ignored != "" {
		return []provider.Event{event}, nil
	}
	event.Report = a.report(payload, meanings[event.Type])
	return []provider.Event{event}, payload.Err()
}

func (a *adapter) report(payload provider.Object, says meaning) rules.Report {
	if says.needsMoney {
		payload.Require("amount", "currency")
	}
	word := rules.Fact{
		Kind:     says.kind,
		Stage:    says.stage,
		Numbered: payload.Has("version"),
		Version:  payload.Count("version"),
		At:       payload.Time("occurred_at"),
		Amount:   payload.Count("amount"),
		Currency: payload.Currency("currency"),
	}
	if says.idField != "" {
		word.ID = payload.ID(says.idField)
	}
	if says.kind == rules.Attempt && says.stage == rules.StageSucceeded {
		word.Captured = word.Amount
	}

	order := payload.ID(a.settings.OrderIDKey)
	report := rules.Report{Payment: cmp.Or(payload.ID("payment_id"), order), Facts: []rules.Fact{word}}
	if report.Payment == "" {
		payload.Fail(a.settings.OrderIDKey, "is missing")
	}
	if order != "" {
		report.Facts = append(report.Facts, rules.Fact{Kind: rules.Claim, ID: order})
	}
	if says.stage == rules.StageAuthorized {
		// The payload has one amount, so the success of a partial capture will not repeat this one.
		word.Kind, word.Stage = rules.Approval, ""
		report.Facts = append(report.Facts, word)
	}
	return report
}
