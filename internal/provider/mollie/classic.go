package mollie

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
)

const (
	typeClassic = "payment.changed"
	// A real body has about 30 bytes.
	maxClassicBytes = 1000
)

var objectID = regexp.MustCompile(`^[a-z]+_[\w-]{1,100}$`)

// classicID returns the id in a classic webhook's body, or nothing.
func classicID(body []byte) string {
	if len(body) > maxClassicBytes {
		return ""
	}
	form, _ := url.ParseQuery(strings.TrimSpace(strings.TrimPrefix(string(body), "\uFEFF"))) // it keeps the fields that are well formed
	if id := form.Get("id"); objectID.MatchString(id) {
		return id
	}
	return ""
}

// readClassic makes the event's id from the time of receipt, since every change of a payment sends the same bytes.
func readClassic(message provider.Message) ([]provider.Event, error) {
	id := classicID(message.Body)
	if id == "" {
		return nil, errors.New("body is not of the form id=tr_...; a signed event needs an endpoint without classic")
	}
	ev := provider.Event{ID: fmt.Sprintf("%s@%d", id, message.ReceivedAt.UnixNano()), Type: typeClassic}
	if strings.HasPrefix(id, "tr_") {
		ev.Lookup = &event.Lookup{Kind: payments, ID: id}
	} else {
		ev.Ignored = provider.NoPayment
	}
	return []provider.Event{ev}, nil
}

// simulateClassic sends the same for every step: what happened is up to the API.
func simulateClassic(step provider.Step, _ string, _ time.Time) (provider.Message, error) {
	if !strings.HasPrefix(step.Payment, "tr_") {
		return provider.Message{}, fmt.Errorf("%w: a classic webhook only names a payment that exists at Mollie, whose id begins with tr_", provider.ErrNoSuchStep)
	}
	return provider.Message{
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, Body: []byte(url.Values{"id": {step.Payment}}.Encode()),
	}, nil
}
