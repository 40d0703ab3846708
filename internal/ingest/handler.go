// Package ingest is the public port: it takes a provider's request, checks it, and answers once the broker has it.
package ingest

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/endpoint"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/record"
	"github.com/tillwire/tillwire/internal/rejection"
	"github.com/tillwire/tillwire/internal/rules"
)

// Options are what a [Handler] is made of.
type Options struct {
	Limits     config.Ingest
	Endpoints  endpoint.Set
	Env        config.Env // holds the endpoints' secrets
	Keys       *record.Keyring
	Publisher  *Publisher
	RawTopic   string
	Rejections *rejection.Recorder
	Registry   prometheus.Registerer
	Log        *slog.Logger
}

// A Handler serves POST /webhooks/{endpoint}.
type Handler struct {
	Options
	routes    map[string]*route
	bodies    *bodyReader
	offenders *offenders
	metrics   *metrics
}

// A route is an endpoint, ready to serve.
type route struct {
	*endpoint.Endpoint
	webhook  provider.Webhook
	verifier provider.Verifier
	limit    *rate.Limiter // nil for none
}

// A request is one call, with what is known before its body is read.
type request struct {
	*http.Request
	response http.ResponseWriter
	endpoint string // empty unless the config has it
	from     netip.Addr
	received time.Time
}

// NewHandler reads the endpoints' secrets, and fails if one is empty or malformed.
func NewHandler(options Options) (*Handler, error) {
	h := &Handler{
		Options:   options,
		routes:    map[string]*route{},
		bodies:    newBodyReader(options.Limits),
		offenders: newOffenders(options.Limits),
		metrics:   newMetrics(options.Registry, options.Endpoints.Names()),
	}
	var problems []error
	for _, name := range options.Endpoints.Names() {
		route, err := newRoute(options.Endpoints[name], options.Env)
		h.routes[name], problems = route, append(problems, err)
	}
	return h, errors.Join(problems...)
}

func newRoute(e *endpoint.Endpoint, env config.Env) (*route, error) {
	secrets, err := e.Secrets(env)
	if err != nil {
		return nil, err
	}
	r := &route{Endpoint: e}
	if perSecond := e.Adapter.Settings().RateLimit; perSecond > 0 {
		r.limit = rate.NewLimiter(rate.Limit(perSecond), perSecond)
	}
	r.webhook, _ = e.Adapter.(provider.Webhook)
	if r.verifier, err = r.webhook.Verifier(secrets); err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
	}
	return r, nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	req := request{Request: r, response: w, from: peer.Addr().Unmap(), received: time.Now()}
	name, underWebhooks := strings.CutPrefix(r.URL.Path, "/webhooks/")
	route := h.routes[name]
	if !underWebhooks || route == nil {
		h.refuse(req, unknownEndpoint)
		return
	}
	req.endpoint = route.Name
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		h.refuse(req, wrongMethod)
		return
	}

	body, release, refused := h.bodies.read(req, h.offenders)
	defer release()
	if refused == nil {
		refused = h.takeWebhook(req, route, body)
	}
	if refused != nil {
		h.refuse(req, refused)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, "ok\n") // a sender that has gone will send again
}

// takeWebhook returns nil only when the request is authentic and the broker has acknowledged it.
func (h *Handler) takeWebhook(req request, route *route, body []byte) *refusal {
	started := time.Now()
	err := route.verifier.Verify(req.Header, body, req.received)
	h.metrics.verification.WithLabelValues(route.Name).Observe(time.Since(started).Seconds())
	if err != nil {
		return refusalOf(err)
	}
	h.metrics.verified.WithLabelValues(route.Name).Inc()
	if route.limit != nil && !route.limit.Allow() {
		return rateLimited
	}

	// From here on nothing about the body is a reason to refuse it: a later fix and a replay can read it.
	key := route.webhook.Key(body)
	kept := http.Header{}
	for _, name := range route.webhook.Headers() {
		if value := req.Header.Get(name); value != "" {
			kept.Set(name, value)
		}
	}
	sealed := h.Keys.Seal(h.RawTopic, key[:min(len(key), rules.MaxIDBytes)], record.Record{
		Kind: record.Webhook, Endpoint: route.Name, Source: route.Source, ReceivedAt: req.received, Header: kept, Body: body,
	})
	if h.Publisher.Publish(sealed, started.Add(h.Limits.AckTimeout.Duration)) != nil {
		return brokerUnavailable
	}
	return nil
}

func (h *Handler) refuse(req request, why *refusal) {
	h.metrics.rejected.WithLabelValues(req.endpoint, why.reason).Inc()
	h.Rejections.Record(req.endpoint, why.reason, req.from.String())

	status, wait := why.status, why.retryAfter
	if why.sendersFault() {
		if over := h.offenders.count(req.from, req.received); over > 0 {
			h.metrics.throttled.Inc()
			status, wait = http.StatusTooManyRequests, over
		}
	}
	if wait > 0 {
		req.response.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	}
	http.Error(req.response, http.StatusText(status), status) // never the reason: it would coach a forger
}
