// Package ingest is the public port: it takes a provider's request, checks it, and answers once the broker has it.
package ingest

import (
	"errors"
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
	"github.com/tillwire/tillwire/internal/engine/synccall"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// An outage fails every request, and one line in a while says as much.
const outageLogInterval = 5 * time.Second

// Options are what a [Handler] is made of.
type Options struct {
	Limits     config.Ingest
	Endpoints  endpoint.Set
	Env        config.Env      // holds the endpoints' secrets
	Ready      <-chan struct{} // closed once the topics are in place
	Publisher  *Publisher
	Desks      map[string]*synccall.Service // of the endpoints whose providers ask questions
	Rejections *Recorder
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
	sometimes rate.Sometimes
}

// A route is an endpoint, ready to serve.
type route struct {
	*endpoint.Endpoint
	verifier provider.Verifier
	limit    *rate.Limiter // nil for none
}

// A request is one call, with what is known before its body is read.
type request struct {
	*http.Request
	response http.ResponseWriter
	route    *route // nil unless the config has the endpoint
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
	verifier, err := e.Verifier(env)
	if err != nil {
		return nil, err
	}
	r := &route{Endpoint: e, verifier: verifier}
	if perSecond := e.Adapter.Settings().RateLimit; perSecond > 0 {
		r.limit = rate.NewLimiter(rate.Limit(perSecond), perSecond)
	}
	return r, nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	req := request{Request: r, response: w, from: peer.Addr().Unmap(), received: time.Now()}
	if name, underWebhooks := strings.CutPrefix(r.URL.Path, "/webhooks/"); underWebhooks {
		req.route = h.routes[name]
	}
	switch {
	case req.route == nil:
		h.refuse(req, nil, unknownEndpoint)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		h.refuse(req, nil, wrongMethod)
	default:
		body, release, refused := h.bodies.read(req, h.offenders)
		defer release()
		if refused == nil {
			refused = h.take(req, body)
		}
		if refused != nil {
			h.refuse(req, body, refused)
		}
	}
}

// take answers a request if it is authentic and can be made durable, and otherwise says why not.
func (h *Handler) take(req request, body []byte) *refusal {
	route := req.route
	dialogue, asks := route.Adapter.(provider.Dialogue)
	if asks && !dialogue.Admits(req.from) {
		return addressNotAllowed
	}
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
	select {
	case <-h.Ready:
	default:
		return brokerUnavailable
	}

	if asks {
		return h.answerCall(req, dialogue, body)
	}
	webhook, _ := route.Adapter.(provider.Webhook)
	return h.takeWebhook(req, webhook, body)
}

// refuse records the reason and never tells it, which would coach a forger.
func (h *Handler) refuse(req request, body []byte, why *refusal) {
	var name string
	var dialogue provider.Dialogue
	if req.route != nil {
		name = req.route.Name
		dialogue, _ = req.route.Adapter.(provider.Dialogue)
	}
	h.metrics.rejected.WithLabelValues(name, why.reason).Inc()
	h.Rejections.Record(name, why.reason, req.from.String())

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
	if dialogue != nil {
		writeJSON(req.response, dialogue.Refuse(why.told, body))
		return
	}
	http.Error(req.response, http.StatusText(status), status)
}
