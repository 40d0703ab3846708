// Package api serves the admin API. Its types are those of the public client, and its OpenAPI file is
// generated from these routes.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/processor/feed"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tracing"
)

const (
	requestTimeout = 15 * time.Second
	maxBodyBytes   = 4 << 20
)

func init() { huma.DefaultArrayNullable = false } // an empty array is [], never null

// An API serves the routes under /v1.
type API struct {
	ops.Service
	Tokens        *auth.Tokens
	ImportMetrics ImportMetrics
	Feed          *feed.Feed
	Tracer        *tracing.Tracer
}

// Handler returns the API's routes, behind bearer authentication.
func (a *API) Handler() http.Handler {
	mux := http.NewServeMux()
	a.register(mux)
	return a.authenticate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		timeout := requestTimeout
		switch _, pattern := mux.Handler(r); pattern {
		case "":
			w = noRoute{w}
		case changesRoute:
			timeout += feed.MaxWait
		}
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		mux.ServeHTTP(w, r.WithContext(ctx))
	}))
}

// OpenAPI returns the API's description, as YAML.
func OpenAPI() ([]byte, error) {
	description := new(API).register(http.NewServeMux()).OpenAPI()
	for _, schema := range description.Components.Schemas.Map() {
		schema.AdditionalProperties = nil // responses may gain fields, which a generated client must accept
	}
	return description.YAML()
}

func (a *API) register(mux *http.ServeMux) huma.API {
	settings := huma.DefaultConfig("Tillwire admin API", "1")
	settings.Info.Description = "Amounts are integers in ISO 4217 minor units. Lists run newest first. Errors are RFC 9457 problems."
	settings.OpenAPIPath, settings.DocsPath, settings.SchemasPath, settings.CreateHooks = "", "", "", nil
	settings.Formats = formats
	settings.Components.SecuritySchemes = map[string]*huma.SecurityScheme{securityScheme: {
		Type: "http", Scheme: "bearer", Description: "Each operation names the scope that it needs. Any scope includes read.",
	}}
	api := humago.New(mux, settings)
	api.UseMiddleware(authorize(api), a.trace)
	read, shop, operate := group{api, a.Log, config.ScopeRead}, group{api, a.Log, config.ScopeRegister}, group{api, a.Log, config.ScopeOperate}

	register := route(shop, "PUT /v1/orders/{id}", "register-order", "Register an order, and apply its held payments", a.registerOrder)
	created := *register.Responses["200"]
	created.Description = "The order's first registration"
	register.Responses["201"] = &created

	route(shop, "POST /v1/orders", "register-orders", "Register up to 1,000 orders in one transaction", a.registerOrders)
	route(operate, "POST /v1/import", "import-orders", "Import old orders with their payments, in one transaction", a.importOrders)
	route(read, "POST /v1/orders/lookup", "look-up-orders", "Get those of up to 1,000 orders that are registered", a.lookUpOrders)
	route(shop, "POST /v1/orders/{id}/amend", "amend-order", "Change an order's total, also once it is paid", a.amendOrder)
	route(shop, "POST /v1/orders/{id}/cancel", "cancel-order", "Cancel an unpaid order, permanently", a.cancelOrder)
	route(shop, "PUT /v1/orders/{id}/refundable", "set-refundable", "Allow or refuse refunds by a synchronous provider", a.setRefundable)
	route(operate, "POST /v1/orders/{id}/reconcile", "reconcile-order", "Query the providers' APIs about an order now", a.reconcileOrder)
	route(read, "GET /v1/orders/{id}", "get-order", "Get an order", a.getOrder)
	route(read, "GET /v1/orders", "list-orders", "List orders", a.listOrders)
	route(read, "GET /v1/orders/{id}/events", "list-events", "List an order's events", a.listEvents)
	route(read, "GET /v1/reviews", "list-reviews", "List open reviews", a.listReviews)
	route(read, "GET /v1/reviews/{id}", "get-review", "Get a review, open or closed", a.getReview)
	route(operate, "POST /v1/reviews/{id}/resolve", "resolve-review", "Accept or dismiss a review", a.resolveReview)
	route(operate, "POST /v1/reviews/resolve", "resolve-reviews", "Accept or dismiss up to 1,000 reviews", a.resolveReviews)
	route(operate, "POST /v1/reviews/{id}/attach", "attach-review", "Count an unknown order's payments for a registered order", a.attachReview)
	route(read, "GET /v1/events", "find-events", "Find events by their id", a.findEvents)
	route(read, "GET /v1/payments", "find-payments", "Find payments by their id", a.findPayments)
	route(read, "GET /v1/payments/unattached", "list-unattached", "List the payments that name no order", a.listUnattached)
	route(operate, "POST /v1/payments/{source}/{id}/attach", "attach-payment", "Count a payment for a registered order", a.attachPayment)
	route(operate, "POST /v1/payments/{source}/{id}/reconcile", "reconcile-payment", "Query the provider's API about a payment now", a.reconcilePayment)
	route(read, "POST /v1/payments/lookup", "look-up-payments", "Get up to 1,000 payments with their movements", a.lookUpPayments)
	route(read, "GET /v1/movements", "list-movements", "List captures, refunds and chargebacks", a.listMovements)
	route(read, "GET /v1/report", "get-report", "Add movements up by day, source and currency", a.getReport)
	route(operate, "POST /v1/stops/{partition}/{offset}/resume", "resume-partition", "Resume a stopped partition", a.resumePartition)
	route(operate, "POST /v1/outbox/resend", "resend-parked", "Send the parked messages again", a.resendParked)
	route(read, changesRoute, "list-changes", "Read the status events after a cursor, oldest first", a.listChanges)
	route(read, "GET /v1/deliveries", "list-deliveries", "List the events that wait for a destination", a.listDeliveries)
	route(read, "GET /v1/destinations", "list-destinations", "List the destinations, by name", a.listDestinations)
	route(operate, "POST /v1/destinations/{name}/retry", "retry-deliveries", "Try failed deliveries again now", a.retryDeliveries)
	route(operate, "POST /v1/destinations/{name}/skip", "skip-delivery", "Give one waiting event up", a.skipDelivery)
	route(operate, "POST /v1/destinations/{name}/pause", "pause-destination", "Stop the requests to a destination", a.plainAction(store.PauseDestination))
	route(operate, "POST /v1/destinations/{name}/resume", "resume-destination", "End a destination's pause", a.plainAction(store.ResumeDestination))
	route(operate, "POST /v1/destinations/{name}/acknowledge", "acknowledge-gap", "Clear a destination's gap", a.plainAction(store.AcknowledgeGap))
	route(read, "GET /v1/rejections", "list-rejections", "List rejected requests, quarantined and deferred records, and parked messages", a.listRejections)
	route(operate, "POST /v1/quarantine/acknowledge", "acknowledge-quarantined", "End the warnings about quarantined records", a.acknowledgeQuarantined)
	route(read, "GET /v1/status", "get-status", "Get the amount of waiting work", a.getStatus)
	return api
}

// A response has only a body: no status or header of its own.
type response[T any] struct{ Body T }

// A group is the routes that need one scope.
type group struct {
	api   huma.API
	log   *slog.Logger
	scope config.Scope
}

func route[In, Out any](g group, pattern, id, summary string, handle func(context.Context, *In) (*Out, error)) *huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	operation := huma.Operation{
		Method: method, Path: path, OperationID: id, Summary: summary,
		Responses: map[string]*huma.Response{}, MaxBodyBytes: maxBodyBytes,
		Security: []map[string][]string{{securityScheme: {string(g.scope)}}},
	}
	huma.Register(g.api, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, problemOf(err, tracing.From(ctx).Log(g.log).With("operation", id))
		}
		return out, nil
	})
	return &operation
}
