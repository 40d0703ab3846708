package razorpay_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/internal/provider/razorpay/razorpaytest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func connect(t *testing.T, server *Server, secret string) *provider.Client {
	t.Helper()
	e, _ := Endpoint(t, razorpay+", "+server.Settings())
	api, err := e.Connect(config.Env{"API_KEY": secret}, func(int) {})
	Must(t, err)
	return api
}

// about queries order A, of which some payments are known.
func about(known ...string) provider.Query {
	query := provider.Query{Order: "A"}
	for _, id := range known {
		query.Payments = append(query.Payments, &payment.Payment{Key: payment.Key{Source: "shop", ID: id}})
	}
	return query
}

func summaries(findings []provider.Finding) string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, Summary(finding.Report)+[]string{"", " (in progress)", " (unclear)"}[finding.Verdict])
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func TestWhatTheAPIFinds(t *testing.T) {
	attempt := func(id, status, orderID string) Entity { return Payment(id, status).WithText("order_id", orderID) }
	for name, c := range map[string]struct {
		account []Entity
		query   provider.Query
		want    string
	}{
		"every attempt, by the exact receipt": {
			[]Entity{
				Order("order_1", "A"), attempt("pay_1", "failed", "order_1"), attempt("pay_2", "captured", "order_1"),
				Order("order_2", "AB"), attempt("pay_3", "captured", "order_2"),
			},
			about("pay_1"), "pay_1: attempt failed 5000 INR, claim A; pay_2: attempt succeeded 5000 INR, claim A",
		},
		"a second attempt, through the first": {
			[]Entity{Order("order_1", ""), attempt("pay_1", "failed", "order_1").For("A"), attempt("pay_2", "authorized", "order_1").For("A")},
			about("pay_1"), "pay_1: attempt failed 5000 INR, claim A; pay_2: attempt authorized 5000 INR, claim A (in progress)",
		},
		"its own refunds and disputes": {
			[]Entity{
				paid, Refund("rfnd_1", "pay_1", "failed", 700), Refund("rfnd_2", "pay_9", "processed", 1),
				Dispute("disp_1", "pay_1", "under_review", "chargeback"), Dispute("disp_2", "pay_9", "lost", "chargeback"),
			},
			about("pay_1"), "pay_1: attempt succeeded 5000 INR, claim A, refund rfnd_1 failed 700 INR, dispute disp_1 open 5000 INR",
		},
		"a lapsed hold":      {[]Entity{lapsed, Refund("rfnd_1", "pay_1", "processed", 5000)}, about("pay_1"), "pay_1: attempt cancelled 5000 INR, claim A"},
		"an unknown status":  {[]Entity{Payment("pay_1", "frozen").For("A")}, about("pay_1"), "pay_1: claim A (unclear)"},
		"an unknown payment": {nil, about("pay_1"), ""},
		"only one payment":   {[]Entity{Order("order_1", "A"), attempt("pay_2", "failed", "order_1"), bare}, provider.Query{Order: "A", Only: "pay_1"}, "pay_1: attempt succeeded 5000 INR"},
	} {
		server := New(t)
		server.Put(c.account...)
		findings, err := connect(t, server, Secret).Query(t.Context(), c.query)
		Must(t, err)
		Equal(t, name, summaries(findings), c.want)
	}
}

func TestAllPagesOfRefundsAreRead(t *testing.T) {
	server := New(t)
	server.Put(paid)
	for i := range 200 {
		server.Put(Refund(fmt.Sprint("rfnd_", i), "pay_1", "processed", 10))
	}
	findings, err := connect(t, server, Secret).Query(t.Context(), about("pay_1"))
	Must(t, err)
	Equal(t, "refunded", new(payment.Payment).With(findings[0].Facts).Totals("INR").Refunded, 2000)
}

func TestAnIDCannotChooseTheRoute(t *testing.T) {
	server := New(t)
	query := about("../refunds", "pay_1?count=1")
	query.Order = strings.Repeat("A", 41) // too long for a receipt
	_, err := connect(t, server, Secret).Query(t.Context(), query)
	Must(t, err)
	Equal(t, "requests", fmt.Sprint(server.Requests()), "[]")
}

func TestAPaymentIsNotToldWithoutItsRefundsAndDisputes(t *testing.T) {
	server := New(t)
	server.Put(paid)
	api := connect(t, server, Secret)
	refused := func(want string) {
		t.Helper()
		findings, err := api.Query(t.Context(), about("pay_1"))
		if len(findings) > 0 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v and %v, want only an error with %q", findings, err, want)
		}
	}
	for _, path := range []string{"orders", "disputes", "payments/pay_1/refunds"} {
		server.Fail(path, http.StatusBadRequest)
		refused("GET /" + path + ": the API answered 400")
		server.Fail(path, 0)
	}
	server.Put(Refund("rfnd_1", "pay_1", "processed", -1))
	refused("amount is not an integer")
}

func TestAWrongKeyIsNamedAndNotQuoted(t *testing.T) {
	server := New(t)
	Must(t, connect(t, server, Secret).Ping(t.Context()))
	Equal(t, "the error", fmt.Sprint(connect(t, server, "wrong").Ping(t.Context())),
		"GET /payments: the API answered 401 Unauthorized; check the key that api.key_env names, and its permissions")
}

func TestAnotherServersAnswerIsNoVerdict(t *testing.T) {
	samePage := `{"id":"order_0"}`
	for i := range 99 {
		samePage += fmt.Sprintf(`,{"id":"order_%d"}`, i+1)
	}
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusOK, "<html>", "check api.base_url"},
		{http.StatusNotFound, "{}", "check api.base_url"},
		{http.StatusBadRequest, "Bad Request", "check api.base_url"},
		{http.StatusOK, `{"entity":"collection"}`, "items is missing"},
		{http.StatusOK, `{"entity":"collection","items":[` + samePage + `]}`, "gives the same page again"},
	} {
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		t.Cleanup(other.Close)
		if _, err := connect(t, &Server{URL: other.URL}, Secret).Query(t.Context(), about("pay_1")); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%d %.30s: got %v, want %s", c.status, c.body, err, c.want)
		}
	}
}

func TestTheSweepGivesTheWebhooksOwnIDsWithPaymentsLast(t *testing.T) {
	server := New(t)
	old := Began.Add(-time.Hour)
	server.Put(
		paid.MadeAt(old), Refund("rfnd_1", "pay_1", "processed", 700), Refund("rfnd_0", "pay_1", "processed", 1).MadeAt(old),
		Dispute("disp_1", "pay_1", "open", "fraud"), Payment("pay_2", "captured").For("B"), Payment("pay_3", "created"),
	)
	e, _ := Endpoint(t, razorpay)
	var ids []string
	for page, err := range connect(t, server, Secret).ListEvents(t.Context(), Began, Began.Add(time.Minute)) {
		Must(t, err)
		for _, message := range page {
			events, err := e.Read(message)
			Must(t, err)
			ids = append(ids, fmt.Sprint(events[0].ID, events[0].Report.Orders()))
		}
	}
	Equal(t, "events", strings.Join(ids, " "),
		fmt.Sprintf("payment.dispute.created:disp_1:fraud:%d[A] refund.processed:rfnd_1[A] payment.captured:pay_2[B]", Began.Unix()))
}
