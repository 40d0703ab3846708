package ingest

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestAnUnavailableVerifierIsNotTheSendersFault(t *testing.T) {
	var seen provider.Request
	outcome := fmt.Errorf("%w: no certificate", provider.ErrUnavailable)
	adapter := provider.Adapter{Webhook: &provider.Webhook{}, NewVerifier: func([]signature.Secret) (provider.Verifier, error) {
		return func(_ context.Context, request provider.Request) error {
			seen = request
			return outcome
		}, nil
	}}
	limits, log := config.Default().Ingest, slog.New(slog.DiscardHandler)
	limits.RefusalBurst, limits.RefusalRate = 1, 0.001
	rejections := NewRecorder(nil, "", nil, log)
	handler, err := NewHandler(Options{
		Refusal: func() error { return nil },
		Limits:  limits, Endpoints: endpoint.Set{"shop": {Name: "shop", Adapter: adapter}},
		Rejections: rejections, Registry: prometheus.NewRegistry(), Log: log,
	})
	Must(t, err)
	post := func() *httptest.ResponseRecorder {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/webhooks/shop?a=1", strings.NewReader("body"))
		request.Header.Set("Signature", "s")
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		return response
	}

	for range 3 {
		response := post()
		Equal(t, "status", response.Code, http.StatusServiceUnavailable)
		Equal(t, "Retry-After", response.Header().Get("Retry-After"), "5")
	}
	Equal(t, "the request", fmt.Sprintf("%s %s %s %s %s", seen.Method, seen.URL, seen.Header.Get("Signature"), seen.Body, seen.From),
		"POST /webhooks/shop?a=1 s body 192.0.2.1")
	False(t, "its time is zero", seen.ReceivedAt.IsZero())
	counts := rejections.grown()
	Equal(t, "the reasons", fmt.Sprint(len(counts), " ", counts[0].Reason, " ", counts[0].Count), "1 verifier_unavailable 3")

	outcome = signature.ErrMismatch
	Equal(t, "the first forgery, within the address's allowance", post().Code, http.StatusBadRequest)
	Equal(t, "the second", post().Code, http.StatusTooManyRequests)
}

func TestEveryReasonHasAResponse(t *testing.T) {
	for _, reason := range record.Reasons {
		True(t, string(reason)+" has a status", responses[reason].status != 0)
	}
	Equal(t, "responses", len(responses), len(record.Reasons))
}
