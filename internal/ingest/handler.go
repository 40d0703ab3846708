// Package ingest is the public port: it takes a provider's request, checks it, and answers once the broker has it.
package ingest

import (
	"errors"
	"log/slog"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/engine/synccall"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/tracing"
)

// An outage fails every request, so it is logged at most this often.
const outageLogInterval = 5 * time.Second

// Options are what a [Handler] is made of.
type Options struct {
	Limits     config.Ingest
	Endpoints  endpoint.Set
	Env        config.Env      // holds the endpoints' secrets
	Ready      <-chan struct{} // closed once the topics are in place
	Refusal    func() error    // why no request may be accepted, if so
	Publisher  *Publisher
	TxnStores  map[string]*synccall.Service // by synchronous endpoint
	Rejections *Recorder
	Registry   prometheus.Registerer
	Tracer     *tracing.Tracer
	Log        *slog.Logger
}

// A Handler serves POST /webhooks/{endpoint}.
type Handler struct {
	Options
	routes    map[string]*route
	bodies    *bodyReader
	limiter   *rejectionLimiter
	metrics   *metrics
	sometimes rate.Sometimes
}

// A route is an endpoint, ready to serve.
type route struct {
	*endpoint.Endpoint
	verify provider.Verifier
	limit  *rate.Limiter // nil for none
}

// A request is one call, with what is known before its body is read.
type request struct {
	*http.Request
	response   http.ResponseWriter
	route      *route // nil unless the config has the endpoint
	pathSecret string
	from       netip.Addr
	received   time.Time
	span       *tracing.Span
}

// NewHandler reads the endpoints' secrets, and fails if one is empty or malformed.
func NewHandler(options Options) (*Handler, error) {
	h := &Handler{
		Options:   options,
		routes:    map[string]*route{},
		bodies:    newBodyReader(options.Limits),
		limiter:   newRejectionLimiter(options.Limits),
		metrics:   newMetrics(options.Registry, options.Endpoints),
		sometimes: rate.Sometimes{Interval: outageLogInterval},
	}
	var problems []error
	for _, name := range options.Endpoints.Names() {
		route, err := newRoute(options.Endpoints[name], options.Env)
		h.routes[name], problems = route, append(problems, err)
	}
	return h, errors.Join(problems...)
}

func newRoute(e *endpoint.Endpoint, env config.Env) (*route, error) {
	verify, err := e.Verifier(env)
	if err != nil {
		return nil, err
	}
	r := &route{Endpoint: e, verify: verify}
	if perSecond := e.Settings.RateLimit; perSecond > 0 {
		r.limit = rate.NewLimiter(rate.Limit(perSecond), perSecond)
	}
	return r, nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	req := request{Request: r, response: w, from: peer.Addr().Unmap(), received: time.Now()}
	req.route, req.pathSecret = h.routeOf(r.URL.Path)
	switch {
	case req.route == nil:
		h.reject(req, nil, record.UnknownEndpoint)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		h.reject(req, nil, record.WrongMethod)
	default:
		req.span = h.Tracer.Serve(http.MethodPost + " " + routePattern)
		body, release, reason := h.bodies.read(req, h.limiter)
		defer release()
		if reason == accepted {
			reason = h.accept(req, body)
		}
		status := http.StatusOK
		if reason != accepted {
			status = h.reject(req, body, reason)
		}
		h.endSpan(req, status, reason)
	}
}

func (h *Handler) routeOf(path string) (_ *route, secret string) {
	rest, underWebhooks := strings.CutPrefix(path, "/webhooks/")
	name, secret, longer := strings.Cut(rest, "/")
	if route := h.routes[name]; underWebhooks && route != nil && (!longer || route.HasSecretPath()) {
		return route, secret
	}
	return nil, ""
}

// accept responds to a request if it is authentic and can be made durable, and otherwise says why not.
func (h *Handler) accept(req request, body []byte) record.Reason {
	route := req.route
	if !route.allows(req.from) {
		return record.AddressNotAllowed
	}
	started := time.Now()
	err := route.verify(req.Context(), provider.Request{
		Method: req.Method, URL: req.URL, PathSecret: req.pathSecret, Header: req.Header, Body: body, From: req.from, ReceivedAt: req.received,
	})
	h.metrics.verification.WithLabelValues(route.Name).Observe(time.Since(started).Seconds())
	if errors.Is(err, provider.ErrUnavailable) {
		h.sometimes.Do(func() { req.span.Log(h.Log).Error("cannot verify a request", "endpoint", route.Name, "error", err) })
	}
	if err != nil {
		return reasonOfVerify(err)
	}
	h.metrics.verified.WithLabelValues(route.Name).Inc()
	if route.limit != nil && !route.limit.Allow() {
		return record.RateLimited
	}
	select {
	case <-h.Ready:
	default:
		return record.BrokerUnavailable
	}
	if h.Refusal() != nil {
		return record.DatabaseUnavailable
	}

	if route.Sync != nil {
		return h.handleCall(req, body)
	}
	return h.handleWebhook(req, body)
}

func (r *route) allows(from netip.Addr) bool {
	return r.Sync == nil || len(r.Sync.AllowedFrom) == 0 ||
		slices.ContainsFunc(r.Sync.AllowedFrom, func(network netip.Prefix) bool { return network.Contains(from) })
}

// reject records the reason and never sends it, which would help a forger. It returns the status that it sent.
func (h *Handler) reject(req request, body []byte, reason record.Reason) int {
	var name, path string
	if req.route != nil {
		name = req.route.Name
	} else {
		path = mistypedPath(req.URL.Path, h.Endpoints)
	}
	h.metrics.rejected.WithLabelValues(name, string(reason)).Inc()
	h.Rejections.Record(name, string(reason), path, req.from.String(), req.span)

	response := responses[reason]
	if response.sendersFault() {
		if wait := h.limiter.count(req.from, req.received); wait > 0 {
			h.metrics.throttled.Inc()
			response.status, response.retryAfter = http.StatusTooManyRequests, wait
		}
	}
	if response.retryAfter > 0 {
		req.response.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(response.retryAfter.Seconds()))))
	}
	if req.route != nil && req.route.Sync != nil {
		writeJSON(req.response, req.route.Sync.Reject(response.sync, body))
		return http.StatusOK
	}
	http.Error(req.response, http.StatusText(response.status), response.status)
	return response.status
}
