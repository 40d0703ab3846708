package e2e

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

// withDestination adds the destination "warehouse".
func (s *system) withDestination() *receiver.Receiver {
	r := receiver.Start()
	s.t.Cleanup(r.Close)
	s.Config, s.Env["RECEIVER_SECRET"] = "destinations:\n"+r.Config("warehouse", "")+s.Config, receiver.Secret
	return r
}

// awaitDelivery drains, and waits until all is delivered but so many events.
func (s *system) awaitDelivery(waiting int64) {
	s.t.Helper()
	s.drain()
	s.awaitDestination("the status topic is read", func(d admin.Destination) bool { return d.Backlog == 0 && d.Waiting == waiting })
}

func (s *system) awaitDestination(what string, holds func(admin.Destination) bool) {
	s.t.Helper()
	Eventually(s.t, what, func() bool {
		all, err := s.API.Destinations(s.t.Context())
		return err == nil && len(all.Data) == 1 && all.Data[0].State != "stopped" && holds(all.Data[0])
	})
}

// actedOn returns the types of an order's events that a receiver acts on, if it does so once for each webhook-id.
func actedOn(r *receiver.Receiver, order string) string {
	var types []string
	seen := map[string]bool{}
	for _, d := range r.Taken()[order] {
		if !seen[d.WebhookID] {
			seen[d.WebhookID], types = true, append(types, strings.TrimPrefix(d.Type, "order."))
		}
	}
	return strings.Join(types, " ")
}

func TestRunbookUndeliveredEvents(t *testing.T) {
	s := newSystem(t)
	warehouse := s.withDestination()
	warehouse.Answer(func(e orderstatus.Event) int {
		if e.ID == "A:paid" {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	s.startProcessor()
	delete(s.Env, "RECEIVER_SECRET") // ingest does without it
	s.startIngest()
	s.register("A", "B")
	s.send("hmac", paid("A"), paid("B"))
	s.drain()
	s.send("hmac", step(provider.RefundSucceeded, "A"))
	s.awaitDelivery(2)
	Equal(t, "the other order", actedOn(warehouse, "B"), "paid")
	s.processor.awaitMetric("tillwire_undelivered_events", 2)
	True(t, "the age rises", s.processor.metric("tillwire_oldest_undelivered_age_seconds") > 0)
	s.tillwire("deliveries --order A").says("warehouse A A:paid order.paid (ship)", "500 no [2J thanks", "order.refunded 0 after an earlier event")
	s.tillwire("deliveries list --order B").says("None.")
	NotContains(t, "the log", s.logs.String(), "thanks")

	first, err := s.API.Deliveries(t.Context(), admin.DeliveryFilter{Destination: "warehouse"}, admin.Page{Limit: 1})
	Must(t, err)
	second, err := s.API.Deliveries(t.Context(), admin.DeliveryFilter{}, admin.Page{Cursor: *first.Next})
	Must(t, err)
	Equal(t, "the pages", []string{first.Data[0].Type, second.Data[0].Type}, []string{"order.refunded", "order.paid"})

	s.tillwire("deliveries retry warehouse --order A").says("brought forward")
	s.tillwire("deliveries pause warehouse --note stocktaking --by dana").says("is being paused")
	s.awaitDestination("it is paused", func(d admin.Destination) bool { return d.State == "paused" })
	s.tillwire("deliveries skip warehouse A A:paid --by dana --note by-hand").says("will not get A:paid")
	s.tillwire("deliveries skip warehouse A A:paid").failsWith("not found among those that wait")
	s.tillwire("deliveries pause elsewhere").failsWith("the destination was not found")
	s.tillwire("deliveries destinations").says("warehouse paused 1 0", "skip A:paid dana by-hand", "pause dana stocktaking")
	s.awaitLog(`"action":"skip","order":"A","event":"A:paid","events":1,"by":"dana"`)
	s.tillwire("deliveries resume warehouse").says("is resumed")
	s.awaitDelivery(0)
	Equal(t, "the order", actedOn(warehouse, "A"), "refunded")
}

func TestAReceiverActsOnceAndMissesNothingThroughARestore(t *testing.T) {
	for _, how := range []string{"under running services", "empty"} {
		t.Run(how, func(t *testing.T) {
			s := newSystem(t)
			warehouse := s.withDestination()
			s.start().register("done", "waits")
			s.awaitDelivery(0)
			restore := s.backUp()
			s.send("hmac", paid("done"))
			s.awaitDelivery(0)
			warehouse.Answer(receiver.Always(http.StatusServiceUnavailable))
			s.send("hmac", paid("waits"))
			s.awaitDelivery(1)
			s.awaitGroupAtEnd()

			if how == "empty" {
				Eventually(t, "Kafka knows the destination", func() bool {
					_, known, err := s.processor.Cluster.Watermark(t.Context(), "warehouse")
					return err == nil && known
				})
				s.processor.stop()
				s.restoreToNothing()
				s.startProcessor()
			} else {
				restore()
			}
			warehouse.Answer(receiver.Always(http.StatusOK))
			s.awaitCatchUp()
			s.awaitDelivery(0)
			Equal(t, "what was delivered", actedOn(warehouse, "done"), "paid updated")
			Equal(t, "what was waiting", actedOn(warehouse, "waits"), "paid updated")
		})
	}
}

func TestNeitherADrillNorARefusedCopyDelivers(t *testing.T) {
	s := newSystem(t)
	s.withDestination().Answer(receiver.Always(http.StatusServiceUnavailable))
	s.start().register("A")
	s.send("hmac", paid("A"))
	s.awaitDelivery(1)
	restored := s.onCopy()
	s.start()
	Must(t, s.AwaitWorkers(t.Context()))
	Exec(t, restored.Database, "UPDATE destinations SET holder = 'nobody'")

	restored.Config = defaultEndpoints
	elsewhere := restored.withDestination()
	restored.tillwire("drill").says("The copy has caught up")
	refused := restored.launch(processorRole)
	refused.awaitMetric(`tillwire_installation_mismatch{reason="other_database"}`, 1)
	refused.stop()
	Equal(t, "requests from the copy", elsewhere.Counts().Requests, 0)
	Equal(t, "destinations that it never claimed", Count(t, restored.Database, "destinations WHERE holder = 'nobody'"), 1)
}

func TestTheFeedIsFollowedAcrossProcessors(t *testing.T) {
	s := newSystem(t).start()
	other := s.API
	s.startProcessor()
	s.register("A")
	s.send("hmac", paid("A"))

	var types []string
	var cursor string
	ctx, cancel := context.WithTimeout(t.Context(), s.Poll.Limit)
	defer cancel()
	for changes, err := range s.API.FollowChanges(ctx, admin.Page{Limit: 1}) {
		Must(t, err)
		if types, cursor = append(types, changes.Data[0].Type), changes.Next; len(types) > 1 {
			break
		}
		s.send("hmac", step(provider.RefundSucceeded, "A"))
	}
	Equal(t, "the events", types, []string{"order.paid", "order.refunded"})
	rest, err := other.Changes(t.Context(), admin.Page{Cursor: cursor}, time.Millisecond)
	Must(t, err)
	Equal(t, "the rest, from another processor", rest, admin.Changes{Data: []orderstatus.Event{}, Next: cursor})

	for query, status := range map[string]int{
		"cursor=" + cursor[1:]: http.StatusBadRequest, "cursor=%00": http.StatusBadRequest, "wait=30": http.StatusOK,
		"wait=31s": http.StatusUnprocessableEntity, "wait=-1": http.StatusUnprocessableEntity, "wait=NaN": http.StatusUnprocessableEntity,
	} {
		Equal(t, query, s.admin(http.MethodGet, "/v1/changes?"+query, "").status, status)
	}

	_, err = kadm.NewClient(s.kafka()).DeleteTopic(t.Context(), s.Prefix+StatusTopic)
	Must(t, err)
	Eventually(t, "the cursor is gone with its topic", func() bool {
		_, _ = s.processor.Cluster.EnsureTopics(t.Context(), []string{s.Prefix + StatusTopic}) // the answer shows whether it worked
		for _, err = range s.API.FollowChanges(ctx, admin.Page{Cursor: cursor}) {
			break
		}
		problem, _ := errors.AsType[*admin.Problem](err)
		return problem != nil && problem.Status == http.StatusGone
	})
}

func TestWithoutReadTheFeedSaysWhatToGrantAndTheUndeliveredAgeRises(t *testing.T) {
	s := newSystemOnEmbeddedBroker(t)
	warehouse := s.withDestination()
	s.start().register("A")
	s.awaitDestination("it is up", func(admin.Destination) bool { return true })
	mend := s.broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: s.Prefix + StatusTopic, Err: kerr.TopicAuthorizationFailed, Count: -1}).Remove
	s.send("hmac", paid("A"))
	s.drain()
	got := s.admin(http.MethodGet, "/v1/changes", "")
	Equal(t, "the status", got.status, http.StatusServiceUnavailable)
	Contains(t, "the answer", got.body, "grant it Read on "+s.Prefix+StatusTopic)
	s.awaitDestination("it is behind", func(d admin.Destination) bool { return d.Backlog == 1 && !d.OldestAt.IsZero() })

	mend()
	s.awaitDelivery(0)
	Equal(t, "the events", actedOn(warehouse, "A"), "paid")
}
