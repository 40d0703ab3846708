package paypal

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const maxDisputedTransactions = 100

var (
	// Any other outcome is unclear.
	outcomes = map[string]payment.Stage{
		"RESOLVED_SELLER_FAVOUR": payment.StageWon, "CANCELED_BY_BUYER": payment.StageWon, "DENIED": payment.StageWon,
		"RESOLVED_BUYER_FAVOUR": payment.StageLost, "ACCEPTED": payment.StageLost,
	}
	// A dispute that was resolved can open again in a later one. PayPal holds the money in all, also in an inquiry.
	lifeCycle = []string{"INQUIRY", "CHARGEBACK", "PRE_ARBITRATION", "ARBITRATION"}
)

// readDispute returns a report for each capture that is disputed.
func readDispute(entity jsonfield.Object, sentAt int64) (reports []payment.Report) {
	entity.Require("dispute_id", "disputed_transactions")
	id, outcome := entity.Text("dispute_id"), entity.Object("dispute_outcome")
	stage, unclear := payment.StageOpen, false
	if entity.Text("status") == "RESOLVED" {
		stage = cmp.Or(outcomes[outcome.Text("outcome_code")], payment.StageWon)
		unclear = outcomes[outcome.Text("outcome_code")] == ""
	}
	transactions := entity.Objects("disputed_transactions", maxDisputedTransactions)
	for _, transaction := range transactions {
		amount := amountOf(entity, "dispute_amount")
		switch {
		case unclear: // so that it undoes no reversal
			amount.Units = 0
		case len(transactions) > 1:
			amount = amountOf(transaction, "gross_amount")
		case stage == payment.StageLost && outcome.Has("amount_refunded"):
			if refunded := amountOf(outcome, "amount_refunded"); refunded.Currency == amount.Currency {
				amount.Units = cmp.Or(refunded.Units, amount.Units)
			}
		}
		fact := payment.RefundableDispute(id, stage, amount, entity.Time("create_time"), cmp.Or(entity.Time("update_time"), sentAt))
		if position := slices.Index(lifeCycle, entity.Text("dispute_life_cycle_stage")); position >= 0 {
			fact = fact.WithVersion(int64(position))
		}
		report := payment.Report{Payment: transaction.Text("seller_transaction_id"), Facts: []payment.Fact{fact}}
		if unclear {
			report.Facts = append(report.Facts, payment.UnclearOutcome(id))
		}
		if report.Payment != "" { // without one, the shop is the buyer
			reports = append(reports, report)
		}
	}
	return reports
}
