package site

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

// The site's one destination.
const (
	Destination     = "shop"
	DeliveryTimeout = 3 * time.Second
)

// Unreliable is how the receiver answers between its faults. It refuses one request in 50, and takes one in 200
// without saying so.
func Unreliable(orderstatus.Event) int {
	switch n := rand.IntN(200); {
	case n == 0:
		return receiver.HangUp
	case n <= 4:
		return http.StatusInternalServerError
	default:
		return http.StatusOK
	}
}

// startReceiver must come before the services' start, since it adds to their config.
func (s *Site) startReceiver() {
	s.Receiver = receiver.Start()
	s.Receiver.Answer(Unreliable)
	s.Config = "destinations:\n" + s.Receiver.Config(Destination, fmt.Sprint("timeout: ", DeliveryTimeout)) + s.Config
	s.Env["RECEIVER_SECRET"] = receiver.Secret
}

// AwaitDestination waits until the destination meets a condition, and returns it.
func (s *Site) AwaitDestination(ctx context.Context, what string, holds func(admin.Destination) bool) (d admin.Destination, err error) {
	err = s.AskAdmin(ctx, what, func(api *admin.Client) error {
		all, err := api.Destinations(ctx)
		if err != nil || len(all.Data) != 1 {
			return errors.Join(err, errors.New("the destination is not listed"))
		}
		d = all.Data[0]
		return poll.Require(holds(d), "the destination is %+v", d)
	})
	return d, err
}

// AwaitDelivered waits until the services say that they have delivered all that was published.
func (s *Site) AwaitDelivered(ctx context.Context) error {
	d, err := s.AwaitDestination(ctx, "all is delivered", func(d admin.Destination) bool { return d.Backlog == 0 && d.Waiting == 0 })
	unverified := s.Receiver.Counts().Unverified
	return errors.Join(err,
		poll.Require(d.Gap == "", "the destination has a gap that no fault accounts for: %s", d.Gap),
		poll.Require(unverified == 0, "%d deliveries did not verify", unverified))
}

func (s *Site) delivered() map[string][]check.Delivery {
	delivered := map[string][]check.Delivery{}
	for order, taken := range s.Receiver.Taken() {
		for _, d := range taken {
			delivered[order] = append(delivered[order], check.Delivery{WebhookID: d.WebhookID, ID: d.ID, Sequence: d.Data.Sequence, Ship: d.Data.Ship})
		}
	}
	return delivered
}

// DeliveryPositions returns the offsets of the status topic below which the database answers for every event.
func (s *Site) DeliveryPositions(ctx context.Context) (map[int32]int64, error) {
	return Query[map[int32]int64](ctx, s, `SELECT jsonb_object_agg(key, value->'next') FROM destinations, jsonb_each(positions)`)
}
