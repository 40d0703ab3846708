package ingest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const mebibyte = 1 << 20

// A bodyServer reads bodies and nothing else. It takes a request's address from its path.
type bodyServer struct {
	*bodyReader
	t    *testing.T
	addr string
}

func newBodyServer(t *testing.T) bodyServer {
	limits := config.Default().Ingest
	reader, limiter := newBodyReader(limits), newRejectionLimiter(limits)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, release, reason := reader.read(request{Request: r, response: w, from: netip.MustParseAddr(r.URL.Path[1:])}, limiter)
		release()
		if reason != accepted {
			w.WriteHeader(responses[reason].status)
		}
	}))
	t.Cleanup(server.Close)
	return bodyServer{reader, t, server.Listener.Addr().String()}
}

// begin announces the largest body, and sends some of it.
func (s bodyServer) begin(sender, sent int) net.Conn {
	s.t.Helper()
	conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", s.addr)
	Must(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	Must(s.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	// A rejection may cut the write short, and the answer tells.
	_, _ = fmt.Fprintf(conn, "POST /192.0.2.%d HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", sender, mebibyte, strings.Repeat("x", sent))
	return conn
}

func statusOn(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (s bodyServer) awaitFull(b *budget) {
	s.t.Helper()
	Eventually(s.t, "the budget is full", func() bool {
		room := b.bytes.TryAcquire(1)
		if room {
			b.give(1)
		}
		return !room
	})
}

func TestOneAddressCannotHoldEveryonesMemory(t *testing.T) {
	s := newBodyServer(t)
	var stalled []net.Conn
	for range (addressShareBytes + suspectLargeBodiesBytes) / mebibyte {
		stalled = append(stalled, s.begin(1, smallBodyBytes))
	}
	s.awaitFull(s.suspectBudget)
	Equal(t, "another address's body", statusOn(s.begin(2, mebibyte)), http.StatusOK)

	for _, conn := range stalled {
		_, err := io.WriteString(conn, strings.Repeat("x", mebibyte-smallBodyBytes))
		Must(t, err)
		Equal(t, "a slow body that nobody waited for", statusOn(conn), http.StatusOK)
	}
	s.shares.mu.Lock()
	defer s.shares.mu.Unlock()
	Equal(t, "addresses remembered", len(s.shares.bytes), 0)
}

func TestSlowBodiesMakeRoomForOneThatWaits(t *testing.T) {
	s := newBodyServer(t)
	const senders = largeBodiesBytes / mebibyte
	statuses := make(chan int, senders)
	for sender := range senders {
		conn := s.begin(sender, smallBodyBytes)
		go func() { statuses <- statusOn(conn) }()
	}
	s.awaitFull(s.budget)
	Eventually(t, "a whole body is taken", func() bool { return statusOn(s.begin(senders, mebibyte)) == http.StatusOK })
	Equal(t, "the answer to a slow one", <-statuses, http.StatusRequestTimeout)
}
