package endpoint_test

import (
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// allocated returns the bytes of heap that work allocates, and of stack that it leaves its goroutine with.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
	}()
	<-done
	return after.TotalAlloc - before.TotalAlloc + max(after.StackInuse, before.StackInuse) - before.StackInuse
}

func TestMemoryIsInProportionToTheBodyWhateverItsShape(t *testing.T) {
	const size = 200_000
	fill := func(unit string) string { return strings.Repeat(unit+",", size/(len(unit)+1)) + unit }
	wide := "{" + strings.Repeat(`"":0,`, 900) + `"":0}`
	shapes := map[string]string{
		"numbers": "[" + fill("0") + "]", "objects": "[" + fill("{}") + "]", "fields": "{" + fill(`"":0`) + "}",
		"wide objects": "[" + fill(wide) + "]", "depth": strings.Repeat("[", size/5) + strings.Repeat("]", size/5),
	}
	// Each shape goes in each place where some adapter reads an array or an object.
	places := []string{
		`%s`, `{"notificationItems":%s}`, `{"notificationItems":[{"NotificationRequestItem":%s}]}`, `{"event":"payment.captured","payload":%s}`,
		`{"id":"e","type":"payment_intent.succeeded","data":%s}`,
		`{"id":"e","type":"payment_intent.succeeded","data":{"object":{"object":"payment_intent","id":"p","status":"succeeded","charges":{"data":%s}}}}`,
	}
	for _, keys := range []string{
		"adyen, capture: automatic", "hmac", "razorpay", "standard", "stripe",
		"hmac, mapping: {paths: {id: id, type: data.7.type, order_id: data.9}, types: {a: payment.failed}}",
	} {
		e, webhook := providertest.Endpoint(t, "provider: "+keys)
		verify, err := e.Verifier(config.Env{"SECRET": provider.NewSecret()})
		Must(t, err)
		for name, shape := range shapes {
			for _, place := range places {
				body := []byte(strings.Replace(place, "%s", shape, 1))
				used := allocated(func() {
					_ = verify(t.Context(), e.SavedRequest(http.Header{}, body, time.Now()))
					webhook.Key(body)
					_, _ = e.Read(provider.Message{Body: body})
				})
				if times := used / uint64(len(body)); times > 30 { // Adyen parses it in each of the three calls
					t.Errorf("%s takes %d times the body for %s in %s", keys, times, name, place)
				}
			}
		}
	}
}
