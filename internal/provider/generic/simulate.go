package generic

import (
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

func (a *adapter) Simulate(step provider.Step, secret string, now time.Time) (provider.Message, error) {
	says, known := meanings[step.Type]
	if !known {
		return provider.Message{}, fmt.Errorf("cannot simulate %q", step.Type)
	}
	payload := provider.JSON{}.
		Text("id", step.EventID).
		Text("type", step.Type).
		Text(a.settings.OrderIDKey, step.Order).
		Text("payment_id", step.Payment).
		Number("amount", step.Amount).
		Text("currency", step.Currency).
		Text("occurred_at", step.At.UTC().Format(time.RFC3339Nano))
	if says.idField != "" {
		payload.Text(says.idField, step.Item)
	}
	body := payload.Bytes()
	header, err := signature.Sign(a.scheme, secret, signature.Message{ID: step.EventID, Time: now, Body: body})
	return provider.Message{Header: header, Body: body}, err
}
