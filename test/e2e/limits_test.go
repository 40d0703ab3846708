package e2e

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// dial opens a bare connection to ingest and sends the start of a request.
func (s *system) dial(start string) net.Conn {
	s.t.Helper()
	conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", s.ingest.Addrs[config.IngestAddr])
	Must(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, start)
	Must(s.t, err)
	return conn
}

func statusOn(t *testing.T, conn net.Conn) int {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	Must(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func head(message provider.Message, length string) string {
	return fmt.Sprintf("POST /webhooks/stripe HTTP/1.1\r\nHost: x\r\nStripe-Signature: %s\r\n%s\r\n\r\n", message.Header.Get("Stripe-Signature"), length)
}

func TestTheSizeLimitIsExact(t *testing.T) {
	s := newSystem(t)
	s.startIngest()
	const limit = 1 << 20
	noise := make([]byte, limit+1) // it does not compress, so it tests the topic's limit too
	rand.Read(noise)
	atLimit, over := s.signed(string(noise[:limit])), s.signed(string(noise))

	Equal(t, "at the limit", s.post("stripe", atLimit).status, http.StatusOK)
	Equal(t, "announced as over it, and never sent", statusOn(t, s.dial(head(over, fmt.Sprint("Content-Length: ", limit+1)))), http.StatusRequestEntityTooLarge)
	for _, c := range []struct {
		message provider.Message
		want    int
	}{{s.signed("{}"), http.StatusOK}, {atLimit, http.StatusOK}, {over, http.StatusRequestEntityTooLarge}} {
		chunked := head(c.message, "Transfer-Encoding: chunked") + fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(c.message.Body), c.message.Body)
		Equal(t, fmt.Sprint(len(c.message.Body), " bytes of unannounced length"), statusOn(t, s.dial(chunked)), c.want)
	}
}

func TestAFloodIsCountedAndLocksNobodyOut(t *testing.T) {
	s := newSystem(t)
	s.Config += "ingest: {refusal_burst: 20, refusal_rate: 0.001}"
	s.start().register("A")

	answers := map[int]int{}
	var last answer
	for range 300 {
		last = s.post("stripe", provider.Message{Body: []byte("{}")})
		answers[last.status]++
	}
	Equal(t, "400s", answers[http.StatusBadRequest], 20)
	Equal(t, "429s", answers[http.StatusTooManyRequests], 280)
	Equal(t, "Retry-After", last.header.Get("Retry-After"), "1000")

	s.send("stripe", paid("A"))
	Equal(t, "a large valid request", s.post("stripe", s.signed(strings.Repeat(" ", 500_000))).status, http.StatusOK)
	Equal(t, "history", s.story("A"), "paid")
	Equal(t, "rows", len(s.awaitRejections("signature_missing", 300)), 1)
}

func TestAnEndpointCanLimitValidRequests(t *testing.T) {
	s := newSystem(t)
	s.Config = "endpoints: {stripe: {provider: stripe, rate_limit: 1, secrets: [{env: SECRET}]}}"
	s.startIngest()
	for range 5 {
		Equal(t, "a forgery, which uses none of the limit", s.post("stripe", provider.Message{}).status, http.StatusBadRequest)
	}
	s.send("stripe", paid("A"))
	var got answer
	Eventually(t, "a request is over the limit", func() bool {
		got = s.post("stripe", s.signed("{}"))
		return got.status == http.StatusTooManyRequests
	})
	Equal(t, "Retry-After", got.header.Get("Retry-After"), "1")
}

func TestThePublicPortServesOnlyWebhooks(t *testing.T) {
	s := newSystem(t)
	base := s.startIngest().url(config.IngestAddr)
	for path, want := range map[string]int{
		"/webhooks/stripe": http.StatusMethodNotAllowed, "/webhooks/nobody": http.StatusNotFound,
		"/stripe": http.StatusNotFound, "/metrics": http.StatusNotFound,
	} {
		Equal(t, "GET "+path, call(t, http.MethodGet, base+path, nil, nil).status, want)
	}
}

func TestThePublicPortBoundsConnectionsAndHeaders(t *testing.T) {
	s := newSystem(t)
	s.Config += "ingest: {max_connections: 10}"
	s.startIngest()
	const request = "GET / HTTP/1.1\r\nHost: x\r\n"
	for range 12 {
		Equal(t, "a connection that then stays idle", statusOn(t, s.dial(request+"\r\n")), http.StatusNotFound)
	}
	s.ingest.awaitMetric("tillwire_connections_evicted_total", 2)
	s.send("stripe", paid("A"))
	Equal(t, "101 headers", statusOn(t, s.dial(request+strings.Repeat("A: b\r\n", 100)+"\r\n")), http.StatusRequestHeaderFieldsTooLarge)
}
