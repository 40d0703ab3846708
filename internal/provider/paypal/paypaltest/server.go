package paypaltest

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tillwire/tillwire/internal/provider/apitest"
)

// The one app that a [Server] knows.
const (
	ClientID = "the-client-id"
	Secret   = "the-client-secret-of-the-tests"
)

// A Server is the part of the API that reads. Its collections are captures, authorizations, orders, disputes and webhooks-events.
// A dispute needs an id beside its dispute_id.
type Server struct {
	*apitest.Server
	// TokenSeconds is how long a new token lasts.
	TokenSeconds atomic.Int64
	token        atomic.Int64 // the number of the only one that is good
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{}
	s.TokenSeconds.Store(32400)
	s.Server = apitest.Start(t, s.serve, func(status int) string {
		name := map[int]string{401: "AUTHENTICATION_FAILURE", 403: "NOT_AUTHORIZED", 404: "RESOURCE_NOT_FOUND", 429: "RATE_LIMIT_REACHED"}[status]
		return fmt.Sprintf(`{"name":%q,"message":"About %s","debug_id":"0"}`, name, Secret)
	})
	s.Put("webhooks", apitest.Entity{}.WithText("id", WebhookID))
	return s
}

// Settings returns the key "api" of an endpoint that uses this server, with the secret in API_KEY.
func (s *Server) Settings() string {
	return fmt.Sprintf("api: {client_id: %s, key_env: API_KEY, base_url: %q, rate: 1000}", ClientID, s.URL)
}

// RevokeToken makes the latest token bad.
func (s *Server) RevokeToken() { s.token.Add(1) }

func (s *Server) serve(r *http.Request, entities map[string][]apitest.Entity) (int, string) {
	id, secret, _ := r.BasicAuth()
	switch {
	case r.URL.Path == "/v1/oauth2/token" && id == ClientID && secret == Secret && r.PostFormValue("grant_type") == "client_credentials":
		return http.StatusOK, fmt.Sprintf(`{"access_token":"token-%d","token_type":"Bearer","expires_in":%d}`, s.token.Add(1), s.TokenSeconds.Load())
	case r.Header.Get("Authorization") != fmt.Sprint("Bearer token-", s.token.Load()):
		return http.StatusUnauthorized, ""
	case r.Method != http.MethodGet:
		return http.StatusMethodNotAllowed, ""
	case strings.HasSuffix(r.URL.Path, "/webhooks-events"):
		return list(r, "events", "index_id", apitest.Between(entities["webhooks-events"], "create_time", r.FormValue("start_time"), r.FormValue("end_time")))
	case strings.HasSuffix(r.URL.Path, "/disputes"):
		var summaries []apitest.Entity
		for _, dispute := range apitest.Where(entities["disputes"], "disputed_transactions.0.seller_transaction_id", r.FormValue("disputed_transaction_id")) {
			summaries = append(summaries, dispute.With("dispute_outcome", "null").With("disputed_transactions", "null"))
		}
		return list(r, "items", "next_page_token", summaries)
	}
	if found := apitest.Where(entities[path.Base(path.Dir(r.URL.Path))], "id", path.Base(r.URL.Path)); len(found) > 0 {
		return http.StatusOK, found[0].String()
	}
	return http.StatusNotFound, ""
}

// list links its next page to another host, which a client must not follow.
func list(r *http.Request, name, parameter string, entities []apitest.Entity) (int, string) {
	page, next, known := apitest.Page(entities, r.FormValue(parameter))
	if !known {
		return http.StatusBadRequest, ""
	}
	links := "[]"
	if query := r.URL.Query(); next != "" {
		query.Set(parameter, next)
		links = fmt.Sprintf(`[{"rel":"next","href":"https://elsewhere.invalid%s?%s"}]`, r.URL.Path, query.Encode())
	}
	return http.StatusOK, fmt.Sprintf(`{%q:%s,"links":%s}`, name, apitest.List(page...), links)
}
