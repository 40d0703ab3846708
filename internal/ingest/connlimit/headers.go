package connlimit

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	tooManyHeaders   = "HTTP/1.1 431 Request Header Fields Too Large\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
	notTLS           = "HTTP/1.0 400 Bad Request\r\n\r\nThis port speaks HTTPS.\n"
	lastWriteTimeout = time.Second
)

// LimitHeaders has a server answer 431 to a request with more than so many headers, and returns the listener
// that it must serve on. net/http bounds only their bytes, and 16 KiB of tiny ones take twenty times that in
// memory for as long as the client is slow. The server's requests have no TLS field.
func LimitHeaders(server *http.Server, listener net.Listener, most int, log *slog.Logger) net.Listener {
	onState(server, func(conn net.Conn, state http.ConnState) {
		c := conn.(*countingConn)
		c.inHead.Store(state == http.StateNew || state == http.StateIdle)
		c.lines.Store(0)
	})
	// The connection stops a head that is still coming. This stops one that came whole in a single read.
	handler := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count := 1 // Host, which net/http has taken out
		for _, values := range r.Header {
			count += len(values)
		}
		if count <= most {
			handler.ServeHTTP(w, r)
			return
		}
		r.Header = nil                                                // the server holds the request a while longer
		_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // or it would wait for the body
		w.Header().Set("Connection", "close")
		w.WriteHeader(http.StatusRequestHeaderFieldsTooLarge)
	})
	return countingListener{listener, log, int64(most) + 1} // and the request line
}

type countingListener struct {
	net.Listener
	log      *slog.Logger
	maxLines int64
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &countingConn{Conn: conn, listener: l}
	c.pendingHandshake, _ = conn.(*tls.Conn)
	return c, nil
}

// A countingConn counts the lines of a request's head. The server reads on only while the head is
// unfinished, so by then all that it has read is head, and nothing needs parsing here.
type countingConn struct {
	net.Conn
	listener         countingListener
	pendingHandshake *tls.Conn // until the first read
	inHead           atomic.Bool
	lines            atomic.Int64
}

func (c *countingConn) Read(buffer []byte) (int, error) {
	if c.pendingHandshake != nil {
		if err := c.handshake(); err != nil {
			return 0, err
		}
	}
	if !c.inHead.Load() {
		return c.Conn.Read(buffer)
	}
	if c.lines.Load() > c.listener.maxLines {
		respondAndClose(c.Conn, tooManyHeaders)
		return 0, io.EOF
	}
	read, err := c.Conn.Read(buffer)
	c.lines.Add(int64(bytes.Count(buffer[:read], []byte("\n"))))
	return read, err
}

// handshake does what the server would, if it could see through the wrapper.
func (c *countingConn) handshake() error {
	conn := c.pendingHandshake
	c.pendingHandshake = nil
	err := conn.Handshake() //nolint:noctx // the server's deadline for the head bounds it
	if err == nil {
		return nil
	}
	// Anyone can fail a handshake, and at a higher level could flood the log.
	c.listener.log.Debug("TLS handshake failed", "address", c.RemoteAddr().String(), "error", err)
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		respondAndClose(plain.Conn, notTLS)
	}
	return io.EOF
}

// NetConn returns the connection under this one.
func (c *countingConn) NetConn() net.Conn { return c.Conn }

// CloseWrite lets the server hang up so that a client which is still sending gets its answer.
func (c *countingConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

func respondAndClose(conn net.Conn, answer string) {
	_ = conn.SetWriteDeadline(time.Now().Add(lastWriteTimeout))
	_, _ = io.WriteString(conn, answer) // the connection ends either way
	cut(conn)
}
