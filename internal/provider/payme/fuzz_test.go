package payme

import (
	"context"
	"encoding/json"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// An emptyStore knows no order and no transaction, and holds the parser to what a real one can be asked.
type emptyStore struct {
	provider.TxnStore
	t *testing.T
}

func (d emptyStore) Update(_ context.Context, paymentID, orderID string, handle provider.CallHandler) (provider.Reply, error) {
	must(d.t, payment.CheckID(paymentID))
	if orderID != "" {
		must(d.t, payment.CheckOrderID(orderID))
	}
	_, reply, err := handle(provider.CallState{Now: time.Now()})
	return reply, err
}

func (d emptyStore) CheckOrder(_ context.Context, orderID string) (provider.Order, error) {
	must(d.t, payment.CheckOrderID(orderID))
	return provider.Order{}, nil
}

func (d emptyStore) Each(_ context.Context, from, to time.Time, _ func(string, event.ProviderTxn) error) error {
	if min(from.Year(), to.Year()) < 1970 || max(from.Year(), to.Year()) > 9999 {
		d.t.Fatalf("the database cannot be asked for %s to %s", from, to)
	}
	return nil
}

// Any bytes get a short JSON-RPC answer, verified or not, and nothing unfit to store gets past the parser.
func FuzzAnswer(f *testing.F) {
	for method := range methods {
		f.Add([]byte(`{"id":1,"method":"` + method + `","params":{"id":"5305e3bab097f420a62ced0b","time":1773462413000,"amount":500000,` +
			`"account":{"order_id":"A-1"},"reason":5,"from":0,"to":9007199254740993000,"type":"PERFORM","fiscal_data":{"receipt_id":1}}}`))
	}
	for _, seed := range []string{
		``, `[]`, `{"id":01}`, `{"id":"\ud800","method":"\u0000"}`, "{\"id\":\"\xff\"}", `{"id":1e999,"method":"GetStatement","params":[]}`,
		`{"id":"a","method":"CheckPerformTransaction","params":{"amount":1,"account":{"order_id":197}}}`,
		`{"id":"a","method":"CheckTransaction","params":{"id":"\u0000"}}`,
	} {
		f.Add([]byte(seed))
	}
	hostile.AddJSON(f, `{"id":1,"method":"CreateTransaction","params":{"id":"a","time":1,"amount":1,"account":{"order_id":"A","more":[]}}}`,
		`{"method":"SetFiscalData","params":{"id":"a","type":"PERFORM","fiscal_data":{}}}`)
	a := &adapter{settings: settings{OrderIDKey: []string{"order_id"}, HeldCode: codeOrderHeld}}
	f.Fuzz(func(t *testing.T, body []byte) {
		hostile.Usual.Check(t, "reject", len(body), func() { reject(provider.Unauthenticated, body) })
		hostile.Usual.Check(t, "Handle", len(body), func() { _, _ = a.Handle(t.Context(), emptyStore{t: t}, body) })
		reply, err := a.Handle(t.Context(), emptyStore{t: t}, body)
		must(t, err)
		if rejection := reject(provider.Unauthenticated, body); codeOf(t, reply.Body) != reply.Code || codeOf(t, rejection) != codeUnauthorized {
			t.Fatalf("a wrong code in %s, which counts as %d, or in the rejection %s", reply.Body, reply.Code, rejection)
		}
	})
}

func codeOf(t *testing.T, body []byte) int {
	t.Helper()
	var answer struct {
		ID, Result json.RawMessage
		Error      struct{ Code int }
	}
	must(t, json.Unmarshal(body, &answer))
	if !utf8.Valid(body) || len(body) > 2<<10 || answer.ID == nil || (answer.Result == nil) == (answer.Error.Code == 0) {
		t.Fatalf("not a short JSON-RPC answer: %q", body)
	}
	return answer.Error.Code
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
