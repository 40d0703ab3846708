package main

import (
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestEveryFlowEndsAsARealOneWould(t *testing.T) {
	const paid = provider.PaymentSucceeded
	flows := map[provider.Flow]struct {
		commands []sendCommand
		reading  string // of the last command
		ending   string
	}{
		provider.FlowInvoice: {[]sendCommand{{Type: paid, Flow: provider.FlowInvoice, Adjustments: adjustmentFlags{Tax: 284}}}, "in_pay_A", "paid 5284/0"},
		provider.FlowTrial:   {[]sendCommand{{Type: paid, Flow: provider.FlowTrial}}, "trial A", "paid 0/0"},
		provider.FlowRenewal: {[]sendCommand{{Type: paid}, {Type: paid, Flow: provider.FlowRenewal}}, "renewal", "paid 5000/0"},
		provider.FlowDelayed: {[]sendCommand{{Type: provider.PaymentPending, Flow: provider.FlowDelayed}}, "delayed", "pending 0/0"},
	}
	for name, count := range map[string]int{"stripe": 4, "hmac": 3} {
		e, webhook := providertest.Endpoint(t, "provider: "+name)
		Equal(t, "flows of "+name, len(webhook.Flows), count)
		for _, flow := range webhook.Flows {
			t.Run(name+" "+string(flow), func(t *testing.T) {
				var messages []provider.Message
				for _, command := range flows[flow].commands {
					command.Order = "A"
					step, err := command.step("USD")
					Must(t, err)
					message, err := webhook.Simulate(step, "secret", step.At)
					Must(t, err)
					messages = append(messages, message)
				}
				events, err := e.Read(messages[len(messages)-1])
				Must(t, err)
				Contains(t, "the reading", providertest.Summary(events[0].Report), flows[flow].reading)
				providertest.EndsAs(t, e, "USD", messages, flows[flow].ending)
			})
		}
	}
}
