package connlimit_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/ingest/connlimit"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	maxConnections = 3
	maxHeaders     = 10
	closed         = 0 // in place of a status
)

func guarded(t *testing.T) (addr string, evictions *atomic.Int64) {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	evictions = new(atomic.Int64)
	connlimit.Limit(server.Config, maxConnections, func() { evictions.Add(1) })
	server.Listener = connlimit.LimitHeaders(server.Config, server.Listener, maxHeaders, slog.New(slog.DiscardHandler))
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), evictions
}

func dial(t *testing.T, addr string) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
	Must(t, err)
	t.Cleanup(func() { conn.Close() })
	Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

func ask(conn net.Conn, request string) (status int) {
	_, _ = io.WriteString(conn, request) // the read tells
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return closed
	}
	defer response.Body.Close()
	return response.StatusCode
}

// head returns a head with so many headers, short of its empty line.
func head(headers, bodyBytes int) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n%s", bodyBytes, strings.Repeat("A: b\r\n", headers-2))
}

func TestTheStalestConnectionMakesRoom(t *testing.T) {
	addr, evictions := guarded(t)
	request := head(2, 0) + "\r\n"
	var conns []net.Conn
	for i := range maxConnections {
		conns = append(conns, dial(t, addr))
		Equal(t, "within the limit", ask(conns[i], request), http.StatusOK)
	}
	Equal(t, "the first again", ask(conns[0], request), http.StatusOK)
	Equal(t, "a newcomer", ask(dial(t, addr), request), http.StatusOK)
	for i, want := range []int{http.StatusOK, closed, http.StatusOK} {
		Equal(t, fmt.Sprint("connection ", i), ask(conns[i], request), want)
	}
	Equal(t, "evictions", evictions.Load(), 1)
}

func TestTheLimitOnHeadersIsExact(t *testing.T) {
	const rejected = http.StatusRequestHeaderFieldsTooLarge
	addr, _ := guarded(t)
	kept := dial(t, addr)
	lines := strings.Repeat("\n", 20_000)
	for range 3 {
		Equal(t, "at the limit, with a body of many lines", ask(kept, head(maxHeaders, len(lines))+"\r\n"+lines), http.StatusOK)
	}
	Equal(t, "an unfinished head on a used connection", ask(kept, head(maxHeaders+1, 0)), rejected)
	Equal(t, "an unfinished head", ask(dial(t, addr), head(maxHeaders+1, 0)), rejected)

	conn := dial(t, addr)
	Equal(t, "a whole head whose body never comes", ask(conn, head(maxHeaders+1, 100)+"\r\n"), rejected)
	_, err := io.ReadAll(conn)
	Must(t, err) // the server has hung up
}
