package e2e

// Each procedure of docs/operations/runbook.md is a test here, but for the restore, which has a file of its own.

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestRunbookAWrongURLForADay(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.start().register("refunded", "paid")
	s.deliver(api.Simulate(paid("refunded")))
	s.drain()
	missed := []string{api.Simulate(step(provider.RefundSucceeded, "refunded")), api.Simulate(paid("paid"))}
	for _, event := range missed {
		Equal(t, "the answer at the wrong URL", s.post("strpe", s.signed(event)).status, http.StatusNotFound)
	}
	s.awaitRejections("unknown_endpoint", 2)

	s.tillwire("rejections").says("unknown_endpoint")
	before := s.tables()
	s.tillwire("reconcile --since 36h --dry-run").says("paid pending paid", "refunded paid refunded")
	Equal(t, "the tables after the dry run", s.tables(), before)
	s.tillwire("reconcile --since 36h").says("Orders changed: 2")
	for _, event := range missed { // the provider's own retries
		s.deliver(event)
	}
	Equal(t, "histories", s.story("paid")+", "+s.story("refunded"), "paid, paid refunded")
}

func TestRunbookAWrongSecret(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.Env["SECRET"] = "whsec_mistyped"
	s.start().register("asked", "resent")
	Equal(t, "the answer", s.post("stripe", s.signed(api.Simulate(paid("asked")))).status, http.StatusBadRequest)
	Equal(t, "the answer", s.post("hmac", s.message("hmac", paid("resent"))).status, http.StatusBadRequest)
	s.awaitRejections("signature_mismatch", 2)
	s.tillwire("rejections").says("signature_mismatch")

	s.ingest.stop()
	s.Env["SECRET"] = webhookSecret
	s.startIngest()
	s.tillwire("replay").says("Orders changed 0") // what was refused never reached the topic
	s.tillwire("reconcile --since 36h").says("Orders changed: 1")
	s.send("hmac", paid("resent"))
	Equal(t, "histories", s.story("asked")+", "+s.story("resent"), "paid, paid")
}

func TestRunbookABadDeploy(t *testing.T) {
	s := newSystem(t)
	s.Config = stripeWith("")
	s.start().register("misfiled", "switched-off", "unreadable")
	s.send("stripe", paid("switched-off"))
	withMetadata := func(order, pair string) string {
		return strings.Replace(string(s.message("stripe", paid(order)).Body), `"metadata":{`, `"metadata":{`+pair+`,`, 1)
	}
	misfiled, unreadable := withMetadata("misfiled", `"customer":"cus_7"`), withMetadata("unreadable", `"customer":true`)

	s.redeploy(stripeWith("order_id_key: customer, event_types: [payment_intent.succeeded]"))
	s.deliver(misfiled)
	s.deliver(unreadable)
	s.send("stripe", step(provider.RefundSucceeded, "switched-off"))
	s.review("cus_7")
	s.awaitRejections("unreadable", 1)

	s.redeploy(stripeWith(""))
	s.tillwire("replay --since 1h --reprocess --dry-run").says(
		"misfiled pending paid, 50.00 USD captured",
		"cus_7 not registered not registered closes unknown_order",
		"switched-off paid, 50.00 USD captured refunded",
		"Nothing was written")
	s.dryRunAndReplay("--since 1h --reprocess")
	Equal(t, "histories", s.story("misfiled")+", "+s.story("switched-off")+", "+s.story("unreadable"), "paid, paid refunded, paid")
	s.tillwire("reviews").says("None.")
	s.tillwire("rejections").says("None.")
}

func TestRunbookAConsumerThatLostItsData(t *testing.T) {
	s := newSystem(t).start()
	s.register("paid", "refunded", "pending")
	s.send("hmac", paid("paid"), paid("refunded"))
	s.drain()
	s.send("hmac", step(provider.RefundSucceeded, "refunded"))
	lostUpTo := s.published("refunded")[1].Data.Sequence

	s.tillwire("replay --republish --dry-run").says("would be republished: 3")
	s.tillwire("replay --republish").says("outbox: 3")
	w := s.consume(lostUpTo)
	for _, id := range []string{"paid", "refunded", "pending"} {
		Equal(t, "the status", w.status[id], orderstatus.Status(id))
	}
	Equal(t, "orders shipped again", len(w.shipped), 0)
}
