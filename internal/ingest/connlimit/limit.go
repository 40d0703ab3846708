// Package connlimit bounds what clients can cost an HTTP server before any handler has judged them.
package connlimit

import (
	"net"
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Limit has a server keep at most so many connections. For one more, it closes the one that has gone longest
// without a new request. To turn the newcomer away instead would let idle connections lock everyone out.
// It calls evicted for each, on the goroutine that accepts.
func Limit(server *http.Server, most int, evicted func()) {
	open, _ := lru.New[net.Conn, struct{}](most) // fails only for a size below 1
	onState(server, func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew: // only ever from the goroutine that accepts, so the room stays free
			if open.Len() == most {
				oldest, _, _ := open.RemoveOldest()
				cut(oldest)
				evicted()
			}
			open.Add(conn, struct{}{})
		case http.StateActive:
			open.Get(conn)
		case http.StateClosed, http.StateHijacked:
			open.Remove(conn)
		case http.StateIdle:
		}
	})
}

// cut closes the socket under any wrappers, since closing TLS can wait for the peer.
func cut(conn net.Conn) {
	if wrapper, ok := conn.(interface{ NetConn() net.Conn }); ok {
		cut(wrapper.NetConn())
	} else if conn != nil {
		_ = conn.Close()
	}
}

// onState adds to what a server does when a connection's state changes.
func onState(server *http.Server, hook func(net.Conn, http.ConnState)) {
	earlier := server.ConnState
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if earlier != nil {
			earlier(conn, state)
		}
		hook(conn, state)
	}
}
