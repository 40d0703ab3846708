package delivery

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var secrets = config.Env{
	"NEW": "whsec_bmV3LW5ldy1uZXctbmV3LW5ldy1uZXct", "OLD": "whsec_b2xkLW9sZC1vbGQtb2xkLW9sZC1vbGQt", "RETIRED": "whsec_cmV0aXJlZC1yZXRpcmVkLXJldGlyZWQt",
}

// senderTo returns a sender that trusts a new TLS server.
func senderTo(t *testing.T, handle http.HandlerFunc) *Sender {
	server := httptest.NewUnstartedServer(handle)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // of handshakes that a test makes fail
	server.StartTLS()
	t.Cleanup(server.Close)
	sender, err := NewSender("shop", config.Destination{
		URL: server.URL + "/hooks/path-token?key=query-token", Concurrency: 1, Timeout: config.Duration{Duration: time.Minute},
		Secrets: []config.Secret{
			{Env: "NEW"}, {Env: "OLD", NotAfter: config.Time{Time: time.Now().Add(time.Hour)}}, {Env: "RETIRED", NotAfter: config.Time{Time: time.Unix(1, 0)}},
		},
	}, secrets)
	Must(t, err)
	t.Cleanup(sender.Close)
	sender.transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	return sender
}

func TestARequestVerifiesUnderEachValidSecret(t *testing.T) {
	sender := senderTo(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for name, secret := range secrets {
			sdk, err := standardwebhooks.NewWebhook(secret)
			Equal(t, name+" verifies", err == nil && sdk.Verify(body, r.Header) == nil, name != "RETIRED")
		}
		// Receivers remember this id, so it may never change.
		Equal(t, "the id", r.Header.Get("Webhook-Id"), "msg_88cdc8b5e1a4c0eb99f2e5997a5dbfc5")
	})
	True(t, "it is delivered", sender.send(t.Context(), "заказ 1.2:paid", []byte(`{}`)).delivered())

	sender.secrets = sender.secrets[2:]
	_, err := sender.sign(signature.Message{ID: "x", Time: time.Now()})
	ErrorIs(t, "with only a retired secret", err, errNoValidSecret)
}

func TestARedirectIsAFailureAndIsNotFollowed(t *testing.T) {
	sender := senderTo(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	})
	got := sender.send(t.Context(), "A:paid", []byte(`{}`))
	Equal(t, "the status", got.status, http.StatusFound)
	False(t, "it is delivered", got.delivered())
}

func TestNoAnswerSaysWhyWithoutTheURL(t *testing.T) {
	sender := senderTo(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server see the sender leave
		<-r.Context().Done()
	})
	sender.timeout = 50 * time.Millisecond
	Equal(t, "from a receiver that hangs", sender.send(t.Context(), "A:paid", []byte(`{}`)), answer{text: "no answer within 50ms"})

	sender = senderTo(t, func(http.ResponseWriter, *http.Request) {})
	sender.transport.TLSClientConfig = nil
	got := sender.send(t.Context(), "A:paid", []byte(`{}`))
	True(t, "an untrusted receiver is unavailable", got.unavailable())
	Contains(t, "the text", got.text, "failed to verify certificate")
	NotContains(t, "the text", got.text, "token")
}

func TestAnAnswerIsCutAndKeepsNoCredentialPayloadOrControlCharacter(t *testing.T) {
	sender := senderTo(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Retry-After", "120")
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprintf(w, "\x1b[2J\x00Cannot POST %s\r\n%s %s %s ", r.RequestURI, body, secrets["NEW"], r.Header.Get(signatureHeader))
		for err := error(nil); err == nil; { // until the sender hangs up
			_, err = io.WriteString(w, strings.Repeat("é", 1000))
		}
	})
	got := sender.send(t.Context(), "A:paid", []byte(`{"amount":5000}`))
	Equal(t, "the text", strings.TrimRight(got.text, "é"), "[2J Cannot POST /hooks/…?key=… … whsec_… … ")
	True(t, "it is short", len(got.text) <= maxExcerptBytes)
	Equal(t, "the wait", got.retryIn(1), 2*time.Minute)
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(2027, 1, 5, 10, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "30": 30 * time.Second, "99999999999999999999": maxRetryAfter,
		"Tue, 05 Jan 2027 10:05:00 GMT": 5 * time.Minute, "Tue, 05 Jan 2027 09:00:00 GMT": 0, "Fri, 05 Jan 2035 10:05:00 GMT": maxRetryAfter,
	} {
		Equal(t, header, parseRetryAfter(header, now), want)
	}
}

func TestEachWaitIsAtMostTwiceTheOneBefore(t *testing.T) {
	for range 100 {
		last := answer{}.retryIn(1)
		True(t, "the first is within 10 seconds", last > 0 && last < 10*time.Second)
		for attempts := 2; attempts < 30; attempts++ {
			wait := answer{}.retryIn(attempts)
			True(t, fmt.Sprint(wait, " is below twice ", last), wait < 2*last)
			last = wait
		}
		True(t, "the last is about 5 minutes", last > 4*time.Minute && last < 6*time.Minute)
	}
}

func TestTheBreakerCountsOrdersAndNotAttempts(t *testing.T) {
	var b breaker
	now, busy := time.Now(), answer{status: http.StatusServiceUnavailable, retryAfter: time.Hour}
	allowed := func(at time.Duration) [2]int {
		untried, retries := b.allow(100, 50, now.Add(at))
		return [2]int{untried, retries}
	}
	for range 1000 {
		b.observe("A", busy, now)
	}
	Equal(t, "after one order has failed often", allowed(0), [2]int{100, 50})

	for i := range failuresToOpen {
		b.observe(fmt.Sprint(i), busy, now)
	}
	Equal(t, "during Retry-After", allowed(maxProbeInterval-1), [2]int{0, 0})
	Equal(t, "a probe", allowed(maxProbeInterval), [2]int{1, 1})
	Equal(t, "right after it", allowed(maxProbeInterval), [2]int{0, 0})
	b.observe("A", answer{status: http.StatusBadRequest}, now)
	Equal(t, "once it answers", allowed(maxProbeInterval), [2]int{100, 50})
	b.observe("B", answer{status: http.StatusOK}, now)
	Equal(t, "after a success", allowed(0), [2]int{100, 50})
}

func TestRefusedOrdersDoNotCountTowardsAnOutage(t *testing.T) {
	var b breaker
	now := time.Now()
	for i := range failuresToOpen - 1 {
		b.observe(fmt.Sprint(i), answer{status: http.StatusUnprocessableEntity}, now)
	}
	b.observe("A", answer{status: http.StatusTooManyRequests, retryAfter: time.Hour}, now)
	Equal(t, "the state", b.state(), Failing)
	untried, retries := b.allow(100, 50, now)
	Equal(t, "what may go", [2]int{untried, retries}, [2]int{100, 50})
}
