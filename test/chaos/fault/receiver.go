package fault

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/chaos/site"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

// RefuseRequests has the receiver refuse one request in three.
var RefuseRequests = Fault{"the receiver refuses some requests", answerWith(func(orderstatus.Event) int {
	return refusedIf(rand.IntN(3) == 0)
})}

var receiverFaults = []Fault{
	RefuseRequests,
	{"the receiver refuses some orders", answerWith(func(e orderstatus.Event) int {
		return refusedIf(crc32.ChecksumIEEE([]byte(e.Data.OrderID))%5 == 0)
	})},
	{"the receiver is down", answerWith(receiver.Always(http.StatusServiceUnavailable))},
	{"the receiver answers too late", answerWith(func(orderstatus.Event) int {
		time.Sleep(site.DeliveryTimeout + time.Second)
		return http.StatusOK
	})},
}

func refusedIf(refused bool) int {
	if refused {
		return http.StatusInternalServerError
	}
	return http.StatusOK
}

func answerWith(answer receiver.Answer) func(context.Context, *turn) error {
	return func(ctx context.Context, t *turn) error {
		t.Target = site.Destination
		t.site.Receiver.Answer(answer)
		defer t.site.Receiver.Answer(site.Unreliable)
		t.hold(ctx, 5*time.Second, 10*time.Second)
		return nil
	}
}

// acknowledgeGap waits until the destination shows that its topic lost events, and acknowledges that.
func (t *turn) acknowledgeGap(ctx context.Context) error {
	if _, err := t.site.AwaitDestination(ctx, "the destination shows a gap", func(d admin.Destination) bool { return d.Gap != "" }); err != nil {
		return err
	}
	t.Steps = append(t.Steps, "deliveries acknowledge")
	return t.site.AskAdmin(ctx, "the gap is acknowledged", func(api *admin.Client) error {
		_, err := api.AcknowledgeGap(ctx, site.Destination, admin.Remark{})
		return err
	})
}
