package app

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	readHeaderTimeout = 5 * time.Second
	readTimeout       = 15 * time.Second
	// Longer than readTimeout plus the longest wait for Kafka or PostgreSQL, so that the client still gets its 503.
	writeTimeout   = 50 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 16 << 10
	drainTimeout   = 20 * time.Second
	checkTimeout   = 2 * time.Second
)

// Serve is [Service.RunServer] with a server from [Service.NewServer].
func (s *Service) Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	return s.RunServer(ctx, s.NewServer(handler), listener)
}

// NewServer returns a server with the timeouts and limits that all ports share.
func (s *Service) NewServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           s.proxies.unwrap(handler),
		ReadHeaderTimeout: readHeaderTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(serverLog{s.Log}, "", 0),
	}
}

// RunServer serves until ctx ends, and then finishes the requests in flight. Their contexts do not end with ctx.
func (s *Service) RunServer(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		s.Log.Warn("cutting off requests that did not finish in time", "address", listener.Addr().String())
		return server.Close()
	}
	return nil
}

// serverLog takes the complaints of net/http. Anyone can fail a handshake, and so could flood the log.
type serverLog struct{ *slog.Logger }

func (l serverLog) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); strings.HasPrefix(text, "http: TLS handshake error") {
		l.Debug(text)
	} else {
		l.Warn(text)
	}
	return len(line), nil
}

// OnceReady answers 503 until the topics and the schema are known to be in place, and during a [Service.Refusal].
func (s *Service) OnceReady(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.Refusal(); err != nil {
			w.Header().Set("Retry-After", "5")
			writeUnavailable(w, err.Error())
			return
		}
		select {
		case <-s.ready:
			handler.ServeHTTP(w, r)
		default:
			w.Header().Set("Retry-After", "5")
			writeUnavailable(w, "starting")
		}
	})
}

// writeUnavailable answers with a problem, as the admin API does.
func writeUnavailable(w http.ResponseWriter, detail string) {
	const status = http.StatusServiceUnavailable
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct { // fails only if the client has gone
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}{http.StatusText(status), status, detail})
}

func (s *Service) healthHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.Registry, promhttp.HandlerOpts{}))
	// Liveness checks no server, since restarting the process would not fix an outage of one.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("GET /readyz", s.OnceReady(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			writeUnavailable(w, "draining")
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
		defer cancel()
		for server, check := range s.checks {
			if check(ctx) != nil {
				writeUnavailable(w, server+" does not respond")
				return
			}
		}
		fmt.Fprintln(w, "ok")
	})))
	return mux
}
