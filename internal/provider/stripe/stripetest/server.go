// Package stripetest is a stand-in for the parts of Stripe's API that Tillwire reads. It listens on loopback,
// and follows Stripe's documentation; it was never compared with the real service.
package stripetest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
)

// Key is the one key that a server takes. It is of live mode.
const Key = "rk_live_of_the_stand_in"

// The faults that [Server.Fail] takes besides statuses.
const (
	Silence = -1 // no answer, until the client gives up
	HTML    = -2 // a proxy's 404 page
)

// Always is the count of a fault that lasts until the next call of [Server.Fail].
const Always = -1

// A Server is safe for concurrent use.
type Server struct {
	*Account        // the key's own
	URL      string // for api.base_url

	mu        sync.Mutex
	accounts  map[string]*Account
	requests  []string
	fault     int
	faults    int
	searchLag bool
	refused   map[string]int
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{accounts: map[string]*Account{}, refused: map[string]int{}}
	s.Account = s.Connected("")
	listener := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

// Connected returns a connected account.
func (s *Server) Connected(id string) *Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.accounts[id] == nil {
		s.accounts[id] = &Account{mu: &s.mu, id: id, objects: map[string][]provider.JSON{}}
	}
	return s.accounts[id]
}

// Fail gives the next count requests a status or another fault. A count of 0 ends the fault.
func (s *Server) Fail(fault, count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault, s.faults = fault, count
}

// Refuse gives a status to every request for some paths, such as "invoices/search".
func (s *Server) Refuse(status int, paths ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range paths {
		s.refused["/v1/"+path] = status
	}
}

// LagSearch sets whether searches find nothing, as they do while Stripe's index is behind.
func (s *Server) LagSearch(lags bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.searchLag = lags
}

// Requests counts the requests so far whose path and decoded query hold a text.
func (s *Server) Requests(text string) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.requests {
		if strings.Contains(request, text) {
			count++
		}
	}
	return count
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	status, body := s.answer(r)
	switch status {
	case Silence:
		<-r.Context().Done()
		return
	case HTML:
		http.Error(w, "<html>"+r.Header.Get("Authorization")+"</html>", http.StatusNotFound)
		return
	case http.StatusTooManyRequests:
		w.Header().Set("Stripe-Rate-Limited-Reason", "global-rate")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the client has gone
}

func (s *Server) answer(r *http.Request) (status int, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	query := parseQuery(r.URL.Query())
	s.requests = append(s.requests, r.URL.Path+"?"+query.String())
	key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	account := s.accounts[r.Header.Get("Stripe-Account")]

	switch {
	case s.faults != 0:
		s.faults--
		return refusal(s.fault, "", "Something went wrong for "+key)
	case key != Key:
		return refusal(http.StatusUnauthorized, "", "Invalid API Key provided: "+key)
	case account == nil:
		return refusal(http.StatusForbidden, "account_invalid", "The provided key does not have access to that account")
	case s.refused[r.URL.Path] != 0:
		return refusal(s.refused[r.URL.Path], "", "This is not available to the key or its account")
	case r.Method != http.MethodGet:
		return refusal(http.StatusForbidden, "", "The provided key does not have the required permissions")
	}
	return account.get(strings.TrimPrefix(r.URL.Path, "/v1/"), query, s.searchLag)
}

func refusal(status int, code, message string) (int, []byte) {
	cause := provider.JSON{}.Text("type", "invalid_request_error").Text("message", message)
	if status >= http.StatusInternalServerError {
		cause.Text("type", "api_error")
	}
	if code != "" {
		cause.Text("code", code)
	}
	return status, provider.JSON{}.Object("error", cause).Bytes()
}
