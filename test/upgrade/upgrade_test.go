package upgrade

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

func TestTheServicesGoOnWithAReleasesDatabase(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		database := harness.Database(t)
		harness.Exec(t, database, r.dump)
		r.startBroker()
		r.startServices(database)

		r.expectEveryAnswer()
		r.resume()
		r.repeatWebhooks()
		r.reprocess()
		r.deriveEveryOrder()
		r.continueStories()
		r.expectConsumersCanGoOn()
		r.Await("the money record is complete", func() bool { return r.Run("report --since 2020-01-01").Get("complete").Bool() })
		assert.True(r.t, "there are movements", harness.Count(t, database, "movements") > 20)
		assert.Equal(r.t, "accounts whose movements are not their totals", harness.Count(t, database, harness.Unbalanced), 0)
	})
}

// The folder's PostgreSQL data directory is built from the dump. All its other files are as the release wrote them.
func TestDevOpensAReleasesFolder(t *testing.T) {
	forEachRelease(t, func(_ *testing.T, r release) {
		r.buildDataDirectory()
		r.StartDev()

		r.expectEveryAnswer()
		r.resume()
		r.repeatWebhooks() // with the secrets and the seal key that the release made up
		r.continueStories()
	})
}

func TestAReleasesTopicsRebuildAnEmptyDatabase(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		r.startBroker()
		client, err := r.KafkaClient()
		r.Must(err)
		defer client.Close()
		deleted, err := kadm.NewClient(client).DeleteGroup(r.Ctx, "tillwire-rejections") // so its topic is read again
		r.Must(err)
		r.Must(deleted.Err)
		r.startServices(harness.Database(t))
		r.resume()

		for _, id := range r.orders() {
			path := "/v1/orders/" + id
			except := []string{"version", "history", "opened_at"} // a rebuilt order is derived once
			// A move is forbidden by the statuses passed on the way, and a rebuilt order has passed none.
			if proposed := gjson.GetBytes(r.answers[path], "reviews.0.proposed_status"); id == "forbidden-open" {
				except = append(except, "status", "reviews")
				assert.Equal(t, "status of "+id, string(r.order(id).Status), proposed.Str)
			}
			r.expectAnswer(path, except...)
			r.expectSameSet(path+"/events", "data.#.event_id")
		}
		r.expectSameSet("/v1/payments/unattached", "data.#.id")
		const refused = `data.#(kind=="refused")#.[endpoint,reason,count,at]`
		r.Await("the refused requests are counted", func() bool {
			return gjson.GetBytes(r.Get("/v1/rejections"), refused).Raw == gjson.GetBytes(r.answers["/v1/rejections"], refused).Raw
		})
		r.continueStories()
		r.expectConsumersCanGoOn()
	})
}

func TestABackupFromBeforeTheUpgradeIsRestored(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		start := func() {
			database := harness.Database(t)
			harness.Exec(t, database, r.dump)
			r.startServices(database)
			r.resume()
		}
		r.startBroker()
		start()
		r.continueStories()
		before := map[string]admin.Order{}
		for _, id := range r.orders() {
			before[id] = r.order(id)
		}
		r.stop()
		r.Services = nil

		start()
		for id, was := range before {
			assert.Equal(t, "status of "+id, r.order(id).Status, was.Status)
			assert.Equal(t, "open reviews of "+id, len(r.order(id).Reviews), len(was.Reviews))
		}
		r.Run("replay --republish")
		r.Must(r.Drain(r.Ctx))
		r.expectConsumersCanGoOn()
	})
}

func (r release) expectEveryAnswer() {
	r.Await("the same partitions are stopped", func() bool { return len(r.compare("/v1/status", "backlog", "open_reviews")) == 0 })
	for path := range r.answers {
		r.expectAnswer(path)
	}
}

// expectSameSet compares a list in an answer with the release's, in any order.
func (r release) expectSameSet(path, list string) {
	set := func(answer []byte) string {
		values := map[string]bool{}
		for _, value := range gjson.GetBytes(answer, list).Array() {
			values[value.Raw] = true
		}
		return fmt.Sprint(values) // sorted
	}
	assert.Equal(r.t, path, set(r.Get(path)), set(r.answers[path]))
}

// resume lets the stopped partitions go on, and waits until local events are accepted.
func (r release) resume() {
	r.Await("every partition goes on", func() bool {
		status := r.Status()
		for _, stop := range status.Stopped {
			assert.Equal(r.t, "reason of a stop", stop.Reason, "unknown_key")
			_, _ = r.API.Resume(r.Ctx, stop) // a failure leaves it for the next round
		}
		return len(status.Stopped) == 0 && status.Backlog == 0
	})
	r.Await("a new order is accepted", func() bool {
		_, err := r.API.RegisterOrder(r.Ctx, "new", admin.Registration{Amount: 5000, Currency: "USD"})
		return err == nil
	})
	r.Must(r.Drain(r.Ctx))
}

// repeatWebhooks sends every webhook again as it first came. None may add an event or change an order.
func (r release) repeatWebhooks() {
	endpoints := map[string]bool{}
	records, err := r.Records(r.Ctx, harness.RawTopic)
	r.Must(err)
	for _, record := range records {
		own, header := map[string]string{}, http.Header{}
		for _, h := range record.Headers {
			if name, isOwn := strings.CutPrefix(h.Key, "tillwire-"); isOwn {
				own[name] = string(h.Value)
			} else {
				header.Add(h.Key, string(h.Value))
			}
		}
		if own["kind"] != "webhook" || len(record.Key) == 0 { // the records of the faults have no key
			continue
		}
		if own["vouched"] == "true" {
			SetBasicAuth(header, AdyenUser, AdyenPassword)
		}
		r.Post(own["endpoint"], header, record.Value)
		endpoints[own["endpoint"]] = true
	}
	if len(endpoints) < 7 {
		r.t.Errorf("webhooks were repeated only for %v", endpoints)
	}
	r.Must(r.Drain(r.Ctx))
	for _, id := range r.orders() {
		r.expectAnswer("/v1/orders/" + id)
		r.expectAnswer("/v1/orders/" + id + "/events")
	}
}

// reprocess expects today's adapters to read every old record as the release did, but for two: they know that an
// intent in processing is delayed, and the date of one of Adyen's captures. That changes no order.
func (r release) reprocess() {
	report := r.Run("replay --reprocess --dry-run")
	if report.Get("records").Int() == 0 || report.Get("[entered,replaced,cleared,orders.#]").Raw != "[2,2,0,0]" {
		r.t.Errorf("replay --reprocess --dry-run: %s", report.Raw)
	}
}

// deriveEveryOrder has today's rules load, derive and save each order. It must keep its status and its reviews' ids.
func (r release) deriveEveryOrder() {
	r.Run("replay --republish")
	for _, id := range r.orders() {
		refundable := r.order(id).Refundable
		for _, value := range []bool{!refundable, refundable} {
			_, err := r.API.SetRefundable(r.Ctx, id, value)
			r.Must(err)
		}
		r.expectAnswer("/v1/orders/"+id, "version", "history")
	}
	r.expectAnswer("/v1/reviews?limit=100")
}

// continueStories takes old orders one step further.
func (r release) continueStories() {
	recorded := gjson.GetBytes(r.answers["/v1/orders/payme-refunded"], "payments.0.transaction")
	checked := r.Payme("CheckTransaction", `{"id":"payme-refunded"}`)
	for _, field := range []string{"state", "create_time", "perform_time", "cancel_time", "reason"} {
		assert.Equal(r.t, "Payme's "+field, checked.Get(field).Raw, recorded.Get(field).Raw)
	}
	const paymeNumber, clickNumber = "1", "6" // what the release told each provider: it numbers them in the stories' order
	performed := r.Payme("PerformTransaction", `{"id":"payme-open"}`)
	assert.Equal(r.t, "Payme's transaction", performed.Get("transaction").Str, paymeNumber)
	assert.Equal(r.t, "Click's error", r.Click("click-open", "9001", clickNumber, "0").Get("error").Raw, "0")

	review := gjson.GetBytes(r.answers["/v1/orders/underpaid-open"], "reviews.0.id").Str
	_, err := r.API.ResolveReview(r.Ctx, review, admin.Resolution{Action: "accept"})
	r.Must(err)
	r.Run("orders register unknown-open 5000 USD")
	r.Run("send refund.succeeded paid --endpoint stripe")
	r.Run("send refund.succeeded released --endpoint stripe --payment ch_released --amount 3000") // by its alias
	r.Run("send payment.succeeded authorized --endpoint hmac")
	r.Run("send dispute.won disputed --endpoint standard")
	r.Run("send payment.succeeded new --endpoint razorpay")
	r.Must(r.Drain(r.Ctx))

	for id, want := range map[string]orderstatus.Status{
		"payme-open": orderstatus.Paid, "click-open": orderstatus.Paid, "underpaid-open": orderstatus.Paid,
		"unknown-open": orderstatus.Paid, "paid": orderstatus.Refunded, "released": orderstatus.Refunded,
		"authorized": orderstatus.Paid, "disputed": orderstatus.Paid, "new": orderstatus.Paid,
	} {
		order := r.order(id)
		assert.Equal(r.t, "status of "+id, order.Status, want)
		assert.Equal(r.t, "open reviews of "+id, len(order.Reviews), 0)
	}
}

// expectConsumersCanGoOn reads the old and the new order-status events as a consumer does. No order is paid
// under two ids, and the event with the highest sequence says where it stands. An order that the release ever made paid
// never gets ship, and one that was paid since gets it once.
func (r release) expectConsumersCanGoOn() {
	published, err := r.StatusEvents(r.Ctx)
	r.Must(err)
	for _, id := range r.orders() {
		latest, paidIDs, shipIDs := orderstatus.Data{Status: orderstatus.Pending}, map[string]bool{}, map[string]bool{}
		for _, event := range published[id] {
			if event.Data.Ship {
				shipIDs[event.ID] = true
			}
			if event.Type == orderstatus.TypePaid {
				paidIDs[event.ID] = true
			}
			if event.Data.Sequence > latest.Sequence {
				latest = event.Data
			}
		}
		assert.False(r.t, id+" is paid under two ids", len(paidIDs) > 1)
		assert.Equal(r.t, "published status of "+id, latest.Status, r.order(id).Status)

		ships := len(paidIDs)
		if gjson.GetBytes(r.answers["/v1/orders/"+id], `history.#(type=="order.paid")`).Exists() {
			ships = 0
		}
		assert.Equal(r.t, "events that ship "+id, len(shipIDs), ships)
	}
}
