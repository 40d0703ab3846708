package square

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

var simulations = map[string]struct{ eventType, status string }{
	provider.PaymentPending:    {"payment.created", "PENDING"},
	provider.PaymentAuthorized: {"payment.created", "APPROVED"},
	provider.PaymentSucceeded:  {"payment.updated", "COMPLETED"},
	provider.PaymentFailed:     {"payment.updated", "FAILED"},
	provider.PaymentCancelled:  {"payment.updated", "CANCELED"},
	provider.RefundSucceeded:   {"refund.updated", "COMPLETED"},
	provider.RefundFailed:      {"refund.updated", "FAILED"},
	provider.DisputeOpened:     {"dispute.created", "EVIDENCE_REQUIRED"},
	provider.DisputeWon:        {"dispute.state.updated", "WON"},
	provider.DisputeLost:       {"dispute.state.updated", "LOST"},
}

func (a *adapter) Simulate(step provider.Step, secret string, _ time.Time) (provider.Message, error) {
	for _, kind := range step.AdjustmentKinds() {
		if kind != payment.Tip || step.Type != provider.PaymentSucceeded {
			return provider.Message{}, fmt.Errorf("%w: Square's events state no %s on a %s", provider.ErrNoSuchStep, kind, step.Type)
		}
	}
	amount := func(units int64) provider.JSON {
		return provider.JSON{}.Number("amount", units).Text("currency", step.Currency)
	}
	simulation := simulations[step.Type]
	name := entities[simulation.eventType]
	snapshot := provider.JSON{}.Object("amount_money", amount(step.PriceBefore())).Time("created_at", step.At).Time("updated_at", step.At)
	switch name {
	case "payment":
		snapshot.Text("id", step.Payment).Text("status", simulation.status).Text(a.settings.OrderIDKey[0], step.Order).
			Text("source_type", "CARD").Object("total_money", amount(step.Amount))
		if tip := step.Adjustments[payment.Tip]; tip > 0 {
			snapshot.Object("tip_money", amount(tip))
		}
	case "refund":
		snapshot.Text("id", step.Item).Text("status", simulation.status).Text("payment_id", step.Payment)
	default:
		snapshot.Text("id", step.Item).Text("state", simulation.status).Object("disputed_payment", provider.JSON{}.Text("payment_id", step.Payment))
	}
	body := provider.JSON{}.Text("type", simulation.eventType).Text("event_id", step.EventID).Time("created_at", step.At).
		Object("data", provider.JSON{}.Text("type", name).Object("object", provider.JSON{}.Object(name, snapshot))).Bytes()
	return provider.Message{Header: http.Header{signatureHeader: {base64.StdEncoding.EncodeToString(sign(secret, a.settings.URL, body))}}, Body: body}, nil
}
