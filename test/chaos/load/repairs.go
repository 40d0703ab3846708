package load

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
	"github.com/tillwire/tillwire/test/chaos/check"
)

// The endpoints whose config a fault changes. They get only the stories that their fault asks for, since a webhook
// that arrived halfway through the change could rightly be read either way.
const (
	Misread     = "misread"
	AlsoMisread = "also-misread"
	rekeyed     = "rekeyed"
)

const (
	mappedEndpoint = ": {provider: hmac, secrets: [{env: PROVIDER_SECRET}], mapping: {paths: {type: type, order_id: order_id, " +
		"refund_id: refund_id, dispute_id: dispute_id, amount: amount, currency: currency, occurred_at: occurred_at, "
	// The wrong paths give each event another id, and take all of an order's payments for one.
	wrongPaths, rightPaths = "id: type + id}}}\n", "id: id, payment_id: payment_id}}}\n"

	wrongMappings = "  " + Misread + mappedEndpoint + wrongPaths + "  " + AlsoMisread + mappedEndpoint + wrongPaths
	rightMappings = "  " + Misread + mappedEndpoint + rightPaths + "  " + AlsoMisread + mappedEndpoint + rightPaths

	rekeyedEndpoint = "  " + rekeyed + ": {provider: hmac, secrets: [{env: PROVIDER_SECRET}], order_id_key: order_id}\n"
)

// EventIDPrefix begins the id of each event that is read rightly.
const EventIDPrefix = "evt_"

// CorrectMapping returns a config in which one of the misread endpoints has the right mapping.
func CorrectMapping(config, endpoint string) string {
	return strings.Replace(config, " "+endpoint+mappedEndpoint+wrongPaths, " "+endpoint+mappedEndpoint+rightPaths, 1)
}

// ChangeOrderKey returns a config under which the payments of [Load.PayUnderOldKey] name other orders.
func ChangeOrderKey(config string) string {
	return strings.Replace(config, "order_id_key: order_id", "order_id_key: payment_id", 1)
}

// PlayMisread plays stories to a misread endpoint. They reach their ends only after a reprocess.
func (l *Load) PlayMisread(ctx context.Context, random *rand.Rand, endpoint string, stories int) error {
	var scripts []script
	for i := range stories {
		from := source{name: endpoint, currency: "USD"}
		scripts = append(scripts, cast(random, fmt.Sprint(endpoint, "-", i), from, webhookPlots[i%len(webhookPlots)], time.Now()))
	}
	return l.playAll(ctx, scripts)
}

// PayUnderOldKey pays some orders, and returns once a consumer has been told so. Each payment's id is also that of
// an unpaid order with the same total. The stories' ends are those after [ChangeOrderKey] and a restore: the money
// counts for the other order, and neither changes its status without an operator.
func (l *Load) PayUnderOldKey(ctx context.Context, random *rand.Rand, orders int) error {
	from := source{name: rekeyed, currency: "USD"}
	p := plot{"paid under the old order_id_key", []beat{succeeded},
		check.End{Status: "paid", Paid: true, Reviews: []string{"forbidden_transition to pending"}}}
	var payers, others []script
	for i := range orders {
		s := cast(random, fmt.Sprint(rekeyed, "-", i), from, p, time.Now())
		other := script{source: from, Story: check.Story{
			Order: s.deliveries[0].Payment, Name: rekeyed + ": paid only under the new order_id_key", Total: s.Total,
			End: check.End{Status: "pending", Captured: s.Total, Reviews: []string{"forbidden_transition to paid"}},
		}}
		for i := range s.deliveries {
			s.deliveries[i].countsFor = other.Order
		}
		payers, others = append(payers, s), append(others, other)
	}
	for _, scripts := range [][]script{others, payers} {
		if err := l.playAll(ctx, scripts); err != nil {
			return err
		}
	}
	for _, s := range payers {
		if err := l.awaitTold(ctx, s.Order, "paid"); err != nil {
			return err
		}
	}
	return nil
}

// PayOrder plays one story of a paid order. All its ids contain the name.
func (l *Load) PayOrder(ctx context.Context, random *rand.Rand, name string) error {
	return l.play(ctx, cast(random, name, source{name: "hmac", currency: "USD"}, plot{name, []beat{succeeded}, paid}, time.Now()))
}

// SendUnreadable sends a signed webhook that no config can read.
func (l *Load) SendUnreadable(ctx context.Context) error {
	body := []byte(`{"id": "evt_unreadable", "type": "payment.succeeded", "order_id": "order-1", "amount": -1, "currency": "USD"}`)
	l.note(func(h *check.History) { h.Unreadable = append(h.Unreadable, check.Fingerprint(body)) })
	return persist(ctx, func() error {
		header, err := signature.Sign(signature.HMAC{}, secret, signature.Message{Time: time.Now(), Body: body})
		if err != nil {
			return err
		}
		if status, _, err := l.post(ctx, l.webhooks, "hmac", provider.Message{Header: header, Body: body}); outcome(status, err) != check.OK {
			return errors.Join(fmt.Errorf("an unreadable webhook: status %d", status), err)
		}
		return nil
	})
}

func (l *Load) playAll(ctx context.Context, scripts []script) error {
	stories, ctx := errgroup.WithContext(ctx)
	for _, s := range scripts {
		stories.Go(func() error { return l.play(ctx, s) })
	}
	return stories.Wait()
}
