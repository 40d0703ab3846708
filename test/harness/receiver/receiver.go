// Package receiver is a destination on loopback. It verifies with the Standard Webhooks SDK, as a shop's service would.
package receiver

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// Secret is the one that every receiver verifies with.
const Secret = "whsec_dGlsbHdpcmUtcmVjZWl2ZXJzLXNlY3JldC0x"

// HangUp is the answer of a receiver that takes the event, and then closes the connection without a status.
const HangUp = 0

// An Answer returns the HTTP status for an event, or [HangUp]. It may block, and is called concurrently.
type Answer func(orderstatus.Event) int

// Always answers every event with one status.
func Always(status int) Answer { return func(orderstatus.Event) int { return status } }

// A Delivery is an event that a receiver took.
type Delivery struct {
	orderstatus.Event
	WebhookID, Traceparent string
}

// A Receiver is safe for concurrent use.
type Receiver struct {
	*httptest.Server
	verifier *standardwebhooks.Webhook

	mu       sync.Mutex
	answer   Answer
	taken    map[string][]Delivery // by order
	inFlight map[string]int
	counts   Counts
}

// Counts count a receiver's requests.
type Counts struct {
	Requests, Taken int
	Unverified      int // with a wrong signature, or no status event
	Overlapping     int // that came while another of their order was in flight
}

// Start starts a receiver that takes every event. Close it.
func Start() *Receiver {
	verifier, _ := standardwebhooks.NewWebhook(Secret) // a well-formed constant
	r := &Receiver{verifier: verifier, answer: Always(http.StatusNoContent), taken: map[string][]Delivery{}, inFlight: map[string]int{}}
	r.Server = httptest.NewServer(http.HandlerFunc(r.serve))
	return r
}

// Config returns the receiver as an entry under "destinations", with further keys. The variable RECEIVER_SECRET must hold [Secret].
func (r *Receiver) Config(name, keys string) string {
	return fmt.Sprintf("  %s: {url: %q, secrets: [{env: RECEIVER_SECRET}], %s}\n", name, r.URL, keys)
}

// Answer changes how the receiver answers.
func (r *Receiver) Answer(answer Answer) { r.locked(func() { r.answer = answer }) }

// Counts returns the counts so far.
func (r *Receiver) Counts() (counts Counts) {
	r.locked(func() { counts = r.counts })
	return counts
}

// Taken returns each order's events in the order of their arrival, with any repeats.
func (r *Receiver) Taken() (taken map[string][]Delivery) {
	r.locked(func() { taken = maps.Clone(r.taken) })
	return taken
}

// IDs returns the ids of an order's events as a receiver acts on them: once for each webhook-id.
func (r *Receiver) IDs(order string) (ids []string) {
	var seen []string
	r.locked(func() {
		for _, d := range r.taken[order] {
			if !slices.Contains(seen, d.WebhookID) {
				seen, ids = append(seen, d.WebhookID), append(ids, d.ID)
			}
		}
	})
	return ids
}

func (r *Receiver) locked(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *Receiver) serve(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil { // the sender has died
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	event, err := orderstatus.Parse(body)
	if err != nil || r.verifier.Verify(body, request.Header) != nil {
		r.locked(func() { r.counts.Unverified++ })
		w.WriteHeader(http.StatusUnauthorized)
		return
	}

	var answer Answer
	order := event.Data.OrderID
	r.locked(func() {
		r.counts.Requests++
		if r.inFlight[order]++; r.inFlight[order] > 1 {
			r.counts.Overlapping++
		}
		answer = r.answer
	})
	status := answer(event)
	r.locked(func() {
		if r.inFlight[order]--; status < http.StatusMultipleChoices {
			r.counts.Taken++
			r.taken[order] = append(r.taken[order], Delivery{event, request.Header.Get("Webhook-Id"), request.Header.Get("Traceparent")})
		}
	})
	if status == HangUp {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(status)
	if status >= http.StatusMultipleChoices {
		fmt.Fprint(w, "no\x1b[2J thanks")
	}
}
