package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func stripeWith(keys string) string {
	return "endpoints:\n  hmac: {provider: hmac, secrets: [{env: SECRET}]}\n  stripe: {provider: stripe, secrets: [{env: SECRET}], " + keys + "}\n"
}

// redeploy starts the processor again with another config.
func (s *system) redeploy(config string) {
	s.t.Helper()
	s.drain()
	s.processor.stop()
	s.Config = config
	s.startProcessor()
}

// tables returns a digest of all that a replay may write.
func (s *system) tables() (digest string) {
	s.t.Helper()
	s.drain()
	conn := Connect(s.t, s.Database)
	for _, table := range []string{"events", "payments", "orders", "history", "reviews", "rejections", "movements"} {
		var sum string
		Must(s.t, conn.QueryRow(s.t.Context(), "SELECT md5(coalesce(string_agg(t::text, '' ORDER BY t::text), '')) FROM "+table+" t").Scan(&sum))
		digest += table + ":" + sum[:6] + " "
	}
	return digest + fmt.Sprint(len(s.records(StatusTopic)), " published")
}

// dryRunAndReplay checks that a dry run writes nothing and foretells the real run, and that a second real
// run changes nothing. It returns the report.
func (s *system) dryRunAndReplay(flags string) gjson.Result {
	s.t.Helper()
	before := s.tables()
	forecast := s.tillwire("replay --json --dry-run " + flags).says().stdout
	Equal(s.t, "the tables after a dry run", s.tables(), before)
	report := s.tillwire("replay --json " + flags).says().stdout
	if forecast = strings.Replace(forecast, `"dry_run":true`, `"dry_run":false`, 1); forecast != report {
		s.t.Errorf("the forecast differs:\n%.2000s\n%.2000s", forecast, report)
	}
	after := s.tables()
	Equal(s.t, "a second run", gjson.Get(s.tillwire("replay --json "+flags).says().stdout, "[entered,replaced,orders]").Raw, "[0,0,[]]")
	Equal(s.t, "the tables after it", s.tables(), after)
	return gjson.Parse(report)
}

func TestReplayingWhatWasAppliedChangesNothing(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.register("A")
	s.registerSoum("B")
	s.send("stripe", paid("A"), paid("A"), step(provider.RefundSucceeded, "A"), paid("unregistered"))
	s.click(s.prepare(1, "B"))
	s.resolve(s.review("unregistered"), "dismiss")
	s.drain()
	s.send("stripe", part("A", "", 1)) // other bytes under an id that is taken
	before := s.tables()
	for _, flags := range []string{"", "--reprocess"} {
		Equal(t, "records", s.dryRunAndReplay(flags).Get("records").Int(), int64(len(s.records(RawTopic))))
		Equal(t, "the tables", s.tables(), before)
	}
}

func TestAReplayTakesOnlyWhatIsSelected(t *testing.T) {
	s := newSystem(t)
	s.Config = strings.Replace(stripeWith("event_types: [charge.failed]"), "provider: hmac,", "provider: hmac, event_types: [payment.failed],", 1)
	s.start().register("early", "generic", "named", "late")
	s.send("stripe", paid("early"))
	middle := time.Now().Format(time.RFC3339Nano)
	s.send("hmac", paid("generic"))
	s.send("stripe", step(provider.RefundSucceeded, "named"), paid("named"), paid("late"))
	s.redeploy(stripeWith(""))

	for _, c := range [][2]string{
		{"--quarantined", `[]`},
		{"--until " + middle, `["early"]`},
		{"--endpoint hmac", `["generic"]`},
		{"--order named --order nobody", `["named"]`},
		{"--since " + middle, `["late"]`},
	} {
		Equal(t, c[0], s.dryRunAndReplay(c[0]).Get("orders.#.order_id").Raw, c[1])
	}
	Equal(t, "history", s.story("named"), "paid refunded")
	s.tillwire("replay --endpoint paypal").failsWith(`no endpoint "paypal"`)
	s.tillwire("replay --since 1h --until 2h").failsWith("--since is not before --until")
	s.tillwire("replay --since yesterday").failsWith("takes a time such as")
}

func TestReprocessingWithdrawsWhatShouldHaveBeenIgnored(t *testing.T) {
	s := newSystem(t)
	s.Config = stripeWith("")
	s.start().register("A", "old")
	s.send("stripe", paid("A"), paid("another-shop's"), paid("old"))
	s.drain()
	s.send("stripe", step(provider.DisputeOpened, "old"))
	Equal(t, "history", s.story("old"), "paid disputed")
	Exec(t, s.Database, "DELETE FROM events WHERE event_id = '"+paid("old").EventID+"'") // as pruning would

	s.redeploy(stripeWith("event_types: [charge.failed]"))
	Equal(t, "without --reprocess", s.dryRunAndReplay("").Get("orders").Raw, "[]")
	Equal(t, "withdrawn", s.dryRunAndReplay("--reprocess").Get("replaced").Int(), 3)
	Equal(t, "an order that has lost its money", s.story("A"), "paid updated ?forbidden_transition")
	Equal(t, "one whose payment is known only from a pruned event", s.story("old"), "paid disputed restored")
	Equal(t, "open reviews", Count(t, s.Database, "reviews WHERE closed_at IS NULL"), 1)

	s.redeploy(stripeWith(""))
	s.dryRunAndReplay("--order A")
	Equal(t, "after another change of mind", s.story("A"), "paid updated updated")
}

// The stories span several transactions.
func TestAForecastEqualsTheRealRunAndBothEqualARightFirstReading(t *testing.T) {
	const orders = 400
	random := rand.New(rand.NewPCG(1, 2))
	var bodies []string
	var ids []string
	for i := range orders {
		id := fmt.Sprint("A", i)
		ids = append(ids, id)
		event := func(eventType, object string) {
			bodies = append(bodies, fmt.Sprintf(`{"id":"evt_%d","type":%q,"created":1800000000,"data":{"object":{"currency":"usd",%s}}}`, len(bodies), eventType, object))
		}
		metadata := fmt.Sprintf(`"metadata":{"order_id":%q,"cart":"A%d"}`, id, random.IntN(2*orders))
		event("payment_intent.succeeded", fmt.Sprintf(`"object":"payment_intent","id":"pi_%s","latest_charge":"ch_%[1]s","status":"succeeded","amount":%d,%s`,
			id, total-random.IntN(2), metadata))
		event("payment_intent.processing", fmt.Sprintf(`"object":"payment_intent","id":"pi_%s","status":"processing","amount":1,%s`, id, metadata))
		event("refund.created", fmt.Sprintf(`"object":"refund","id":"re_%s","charge":"ch_%[1]s","status":"succeeded","amount":%d`, id, random.IntN(total)))
	}
	random.Shuffle(len(bodies), func(i, j int) { bodies[i], bodies[j] = bodies[j], bodies[i] })

	s := newSystem(t)
	s.Config = stripeWith("order_id_key: cart, event_types: [payment_intent.succeeded, payment_intent.processing]")
	s.start()
	var senders sync.WaitGroup
	for lane := range 4 {
		senders.Go(func() {
			for i := lane; i < len(bodies); i += 4 {
				s.deliver(bodies[i])
			}
		})
	}
	s.register(ids[:orders/2]...)
	senders.Wait()
	s.redeploy(stripeWith(""))
	report := s.dryRunAndReplay("--reprocess")
	True(t, "events entered", report.Get("entered").Int() > 1000)

	// Where a wrong reading has paid an order, its status stays, under review. The money is as if it never had.
	const money = "SELECT md5(string_agg(p::text, '' ORDER BY p::text)) FROM (SELECT payment_id, order_id, joined_to, facts FROM payments) p"
	var repaired, rebuilt string
	Must(t, Connect(t, s.Database).QueryRow(t.Context(), money).Scan(&repaired))
	s.processor.stop()
	s.Database = Database(t)
	s.Env[config.DatabaseURL] = s.Database
	s.startProcessor()
	s.drain()
	Must(t, Connect(t, s.Database).QueryRow(t.Context(), money).Scan(&rebuilt))
	Equal(t, "the payments", repaired, rebuilt)
}

func TestRepublishingChoosesOrders(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B")
	s.send("hmac", paid("A"), paid("unregistered"))
	s.drain()
	middle := time.Now().Format(time.RFC3339Nano)
	s.send("stripe", paid("B"))
	before := s.tables()
	s.tillwire("replay --republish --dry-run").says("would be republished: 2")
	s.tillwire("replay --republish --order unregistered").failsWith("not registered")
	Equal(t, "the tables", s.tables(), before)

	for _, flags := range []string{"--since " + middle, "--order B", "--endpoint stripe"} {
		s.tillwire("replay --republish " + flags).says("outbox: 1.")
	}
	Equal(t, "history", s.story("A")+", "+s.story("B"), "paid, paid updated updated updated")
	events := s.published("B")
	Equal(t, "the last", events[3].Data.Status, orderstatus.Paid)
	True(t, "its id is new, and its sequence higher", events[3].ID != events[2].ID && events[3].Data.Sequence > events[2].Data.Sequence)
}

func TestRepublishingAnEndpointFindsTheOrderOfARefund(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B")
	s.send("stripe", paid("A"), paid("B"))
	middle := time.Now().Format(time.RFC3339Nano)
	s.send("stripe", step(provider.RefundSucceeded, "A")) // which names only its payment
	s.drain()
	s.tillwire("replay --republish --endpoint stripe --since " + middle).says("outbox: 1.")
}

func TestAnEventsBytesCanBeFetchedUntilTheyArePurged(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	message, id := s.message("stripe", paid("A")), paid("A").EventID
	s.post("stripe", message)
	s.drain()
	s.tillwire("events show "+id).says("payment_intent.succeeded", "Order A")
	Equal(t, "the bytes", s.tillwire("events show "+id+" --raw").says("Seal good", "Signature good").stdout, string(message.Body))
	s.tillwire("events show evt_other").failsWith("no event has that id")

	s.send("hmac", paid("A"))
	s.drain()
	s.tillwire("events show " + id).failsWith("choose with --source")
	raw := "events show " + id + " --raw --source stripe"
	s.Env["SECRET"] = "whsec_another"
	s.tillwire(raw).says("Signature not confirmed")
	s.Env[config.SealKeys] = otherSealKey
	s.tillwire(raw).failsWith("seal key is unknown")
	s.purge()
	s.tillwire(raw).failsWith("retention has purged it")
}

func TestOldRowsArePrunedAndOrdersStay(t *testing.T) {
	s := newSystem(t).start()
	s.send("hmac", paid("A"), paid("open"), paid("recent"))
	s.post("hmac", provider.Message{})
	s.awaitRejections("signature_missing", 1)
	s.drain()
	s.register("A", "recent")
	s.drain()
	s.processor.stop()
	Exec(t, s.Database, `
		INSERT INTO events (source, event_id, received_at, stale, subject, type, endpoint)
			SELECT 'hmac', n, now() - interval '91 days', false, n, '', '' FROM generate_series(1, 4500) n;
		UPDATE events SET received_at = now() - interval '91 days' WHERE subject IN ('A', 'pay_A');
		UPDATE events SET received_at = now() - interval '89 days' WHERE subject = 'pay_recent';
		UPDATE rejections SET last_at = now() - interval '31 days';
		UPDATE reviews SET opened_at = now() - interval '2 years', closed_at = closed_at - interval '2 years' WHERE order_id <> 'recent'`)
	s.startProcessor()
	Eventually(t, "three tables are pruned", func() bool { return strings.Count(s.logs.String(), "pruned old rows") == 3 })
	Equal(t, "dedup records", Count(t, s.Database, "events"), 3)
	Equal(t, "rejections", Count(t, s.Database, "rejections"), 0)
	Equal(t, "reviews, of which one is open", Count(t, s.Database, "reviews"), 2)

	s.send("hmac", paid("A")) // even without its dedup record
	Equal(t, "history", s.story("A"), "paid")
}
