package provider_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestEachTrySendsTheBody(t *testing.T) {
	const form = "grant_type=client_credentials"
	var tries atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		Equal(t, "the body", string(body), form)
		if tries.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()

	client := provider.NewHTTPClient(config.API{Rate: 1000, Timeout: config.Duration{Duration: time.Minute}}, func(int) {})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, io.MultiReader(strings.NewReader(form)))
	Must(t, err)
	request.ContentLength = int64(len(form))
	response, err := client.Do(request)
	Must(t, err)
	defer response.Body.Close()
	Equal(t, "tries", tries.Load(), 2)
}
