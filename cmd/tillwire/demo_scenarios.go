package main

import (
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

type demoScenario struct {
	order, endpoint, title string
	total                  int64
	currency               string
	adjustments            map[payment.AdjustmentKind]int64 // of its payment
	deliveries             []demoDelivery                   // in the order in which they arrive
	expected               string
}

type demoDelivery struct {
	nth    int // its place in the order in which things happened
	step   string
	amount int64
	forged bool
}

var demoScenarios = []demoScenario{
	{
		order: "A-1001", endpoint: "stripe", total: 5000, currency: "USD", expected: "paid",
		title: "the success comes twice, and an earlier decline comes last",
		deliveries: []demoDelivery{
			{2, provider.PaymentSucceeded, 5000, false},
			{2, provider.PaymentSucceeded, 5000, false},
			{1, provider.PaymentFailed, 5000, false},
		},
	},
	{
		order: "A-1002", endpoint: "stripe", total: 12000, currency: "EUR", expected: "refunded",
		title: "the refund overtakes its payment, so nothing should ship",
		deliveries: []demoDelivery{
			{2, provider.RefundSucceeded, 12000, false},
			{1, provider.PaymentSucceeded, 12000, false},
		},
	},
	{
		order: "A-1003", endpoint: "hmac", total: 9900, currency: "USD", expected: "pending, under review as underpaid",
		title: "a forged success, then a real one for too little",
		deliveries: []demoDelivery{
			{1, provider.PaymentSucceeded, 9900, true},
			{2, provider.PaymentSucceeded, 990, false},
		},
	},
	{
		order: "A-1004", endpoint: "standard", total: 3000, currency: "JPY", expected: "paid",
		title: "the win of a dispute arrives before its opening",
		deliveries: []demoDelivery{
			{1, provider.PaymentSucceeded, 3000, false},
			{3, provider.DisputeWon, 3000, false},
			{2, provider.DisputeOpened, 3000, false},
		},
	},
	{
		order: "A-1005", endpoint: "payme", total: 15_000_000, currency: "UZS", expected: "paid",
		title: "it calls synchronously before it debits the card, and repeats its last call",
		deliveries: []demoDelivery{
			{1, provider.PaymentSucceeded, 15_000_000, false},
			{1, provider.PaymentSucceeded, 15_000_000, false},
		},
	},
	{
		order: "A-1006", endpoint: "standard", total: 5000, currency: "USD", expected: "paid",
		title:       "a coupon takes 15.00 USD off, so less is due and no review opens",
		adjustments: map[payment.AdjustmentKind]int64{payment.Discount: 1500},
		deliveries:  []demoDelivery{{1, provider.PaymentSucceeded, 3500, false}},
	},
}
