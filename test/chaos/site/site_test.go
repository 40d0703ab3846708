package site

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/signature"
	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The rows are the services' own, so this fails if a column changes its type or its meaning, as well as its name.
func TestTheReadBackFitsTheSchema(t *testing.T) {
	ctx := t.Context()
	s := &Site{Installation: harness.NewInstallation(strings.ToLower(rand.Text())+".", t.TempDir(), harness.Kafka(t), harness.Database(t))}
	t.Cleanup(s.Installation.Close)
	s.Config, s.Env["SECRET"] = "endpoints: {stripe: {provider: stripe, secrets: [{env: SECRET}]}}", "whsec_site"
	s.startReceiver()
	t.Cleanup(s.Receiver.Close)
	var services []*harness.Service
	for _, program := range []string{"ingest", "processor"} {
		s.Bin = filepath.Dir(harness.Binary(t, "cmd/"+program))
		service, err := s.Start(ctx, program)
		assert.Must(t, err)
		services = append(services, service)
	}
	var err error
	s.Consumer, err = startConsumer(s.Installation)
	assert.Must(t, err)
	t.Cleanup(s.Consumer.stop)
	post := func(body string) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, services[0].IngestURL()+"/webhooks/stripe", strings.NewReader(body))
		assert.Must(t, err)
		request.Header, err = signature.Sign(signature.Stripe{}, s.Env["SECRET"], signature.Message{Time: time.Now(), Body: []byte(body)})
		assert.Must(t, err)
		response, err := http.DefaultClient.Do(request)
		assert.Must(t, err)
		defer response.Body.Close()
		assert.Equal(t, "ingest's answer", response.StatusCode, http.StatusOK)
	}
	const payment = `{"id":"evt_%s","object":"event","type":"payment_intent.succeeded","created":1700000000,"livemode":true,"data":{"object":
		{"object":"payment_intent","id":"pi_%[1]s","status":"succeeded","amount":6000,"currency":"usd","metadata":{%s}}}}`
	overpayment := fmt.Sprintf(payment, "A", `"order_id":"A"`)
	assert.Eventually(t, "the order is registered", func() bool {
		_, err := s.API.RegisterOrder(ctx, "A", admin.Registration{Amount: 5000, Currency: "USD"})
		return err == nil
	})
	post(overpayment)
	post(fmt.Sprintf(payment, "orphan", ""))
	post("not JSON")
	assert.Must(t, s.Drain(ctx))
	s.Admins = []*admin.Client{s.API}
	assert.Must(t, s.AwaitDelivered(ctx))

	state, err := s.ReadBack(ctx)
	assert.Must(t, err)
	order := state.Orders["A"]
	assert.Equal(t, "the order", fmt.Sprintf("%s %d %d %d", order.Status, order.Total, order.Captured, order.Refunded), "paid 5000 6000 0")
	for what, changes := range map[string][]check.Change{"stored": order.History, "published": state.Published["A"]} {
		assert.True(t, what+" is one order.paid", len(changes) == 1 && changes[0].Type == "order.paid" && changes[0].Status == "paid")
	}
	assert.Equal(t, "its final status", state.Published["A"][0].FinalStatus, "paid")
	assert.Equal(t, "its events", state.Events["A"], []check.Event{{Source: "stripe", ID: check.Fingerprint([]byte(overpayment))}})
	assert.Equal(t, "its reviews", state.Reviews["A"], []check.Review{{Reason: "overpaid"}})
	assert.Equal(t, "unattached payments", state.Unattached, []string{"stripe pi_orphan"})
	assert.Equal(t, "quarantined records", len(state.Quarantined), 1)
	assert.Equal(t, "the quarantined body", state.Quarantined[0].Fingerprint, check.Fingerprint([]byte("not JSON")))
	assert.False(t, "its registration has no copy", state.Copied["A"].IsZero())
	assert.Equal(t, "what the receiver took", state.Delivered["A"][0].ID, "A:paid")
	positions, err := s.DeliveryPositions(ctx)
	assert.Must(t, err)
	assert.Equal(t, "the furthest position", slices.Max(slices.Collect(maps.Values(positions))), 1)
}

// linked returns a link to a new database that has an empty table t, a way to connect through it, and a
// connection around it.
func linked(t *testing.T) (link *Link, through func() *pgx.Conn, around *pgx.Conn) {
	database := harness.Database(t)
	harness.Exec(t, database, `CREATE TABLE t (n integer)`)
	proxy, address, err := harness.ProxyURL(t.Context(), database)
	assert.Must(t, err)
	t.Cleanup(proxy.Stop)
	link, err = newLink(proxy)
	assert.Must(t, err)
	return link, func() *pgx.Conn { return harness.Connect(t, address) }, harness.Connect(t, database)
}

func rows(t *testing.T, conn *pgx.Conn) (n int) {
	assert.Must(t, conn.QueryRow(t.Context(), `SELECT count(*) FROM t`).Scan(&n))
	return n
}

func TestALostCommitHasTakenEffect(t *testing.T) {
	link, through, around := linked(t)
	conn := through()
	link.Set(Condition{LosesCommits: true})
	_, err := conn.Exec(t.Context(), `BEGIN; SELECT FROM t; COMMIT`)
	assert.Must(t, err)
	_, err = conn.Exec(t.Context(), `BEGIN; INSERT INTO t VALUES (1); COMMIT`)
	assert.True(t, "the client has an error", err != nil)
	assert.Equal(t, "rows", rows(t, around), 1)
	assert.Equal(t, "lost commits", link.LostCommits.Load(), 1)
}

func TestWhatASilentLinkHeldArrivesLater(t *testing.T) {
	link, through, around := linked(t)
	conn := through()
	link.Set(Condition{Silent: true})
	answered := make(chan error, 1)
	go func() {
		_, err := conn.Exec(t.Context(), `INSERT INTO t VALUES (1)`)
		answered <- err
	}()
	select {
	case err := <-answered:
		t.Fatalf("got an answer: %v", err)
	case <-time.After(300 * time.Millisecond):
	}
	assert.Equal(t, "rows during the silence", rows(t, around), 0)
	link.Set(Condition{})
	assert.Must(t, <-answered)
	assert.Equal(t, "rows after it", rows(t, around), 1)
}
