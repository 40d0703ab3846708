package razorpaytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The one key that a [Server] takes.
const (
	KeyID  = "rzp_live_shop"
	Secret = "the-key-secret-of-the-tests"
)

// A Server is the part of the API that reads.
type Server struct {
	URL string

	mu       sync.Mutex
	entities []Entity // newest first, as they are listed
	requests []string
	failing  map[string]int
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{failing: map[string]int{}}
	server := httptest.NewServer(http.StripPrefix("/v1/", http.HandlerFunc(s.serve)))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Settings returns the key "api" of an endpoint that queries this server, with the secret in API_KEY.
func (s *Server) Settings() string {
	return fmt.Sprintf("api: {key_id: %s, key_env: API_KEY, base_url: %q, rate: 1000}", KeyID, s.URL)
}

// Put stores entities, each in place of any that has its id.
func (s *Server) Put(entities ...Entity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entity := range entities {
		if at := s.find(entity.text("id")); at >= 0 {
			s.entities[at] = entity
		} else {
			s.entities = slices.Insert(s.entities, 0, entity)
		}
	}
}

// Fail has a path, such as "disputes", answered with a status, or properly again if that is 0.
func (s *Server) Fail(path string, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing[path] = status
}

// Requests returns the paths that were asked for, in order.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) find(id string) int {
	return slices.IndexFunc(s.entities, func(e Entity) bool { return e.text("id") == id })
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.URL.Path)
	parts := strings.Split(r.URL.Path, "/")
	switch id, secret, _ := r.BasicAuth(); {
	case id != KeyID || secret != Secret:
		refuse(w, http.StatusUnauthorized, "The api key provided is invalid: "+secret)
	case r.Method != http.MethodGet:
		refuse(w, http.StatusMethodNotAllowed, "This server only reads")
	case s.failing[r.URL.Path] != 0:
		refuse(w, s.failing[r.URL.Path], "The request failed")
	case parts[0] == "disputes" && r.FormValue("from")+r.FormValue("to") != "": // its documentation has neither
		refuse(w, http.StatusBadRequest, "from, to is/are not required and should not be sent")
	case len(parts) == 1:
		s.list(w, r, parts[0], func(e Entity) bool {
			return strings.Contains(e.text("receipt"), r.FormValue("receipt")) &&
				(r.FormValue("subscription_id") == "" || r.FormValue("subscription_id") == e.text("subscription_id"))
		})
	case s.find(parts[1]) < 0:
		refuse(w, http.StatusBadRequest, "The id provided does not exist")
	case len(parts) == 2:
		_ = json.NewEncoder(w).Encode(s.entities[s.find(parts[1])])
	default:
		s.list(w, r, parts[2], func(e Entity) bool { return e.text(strings.TrimSuffix(parts[0], "s")+"_id") == parts[1] })
	}
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, collection string, matches func(Entity) bool) {
	number := func(text string, otherwise int) int {
		n, _ := strconv.Atoi(text)
		return cmp.Or(n, otherwise)
	}
	count, skip := number(r.FormValue("count"), 10), number(r.FormValue("skip"), 0)
	if count > 100 {
		refuse(w, http.StatusBadRequest, "The count may not be greater than 100")
		return
	}
	items := []Entity{}
	for _, e := range s.entities {
		made := number(string(e["created_at"]), 0)
		if e.text("entity")+"s" == collection && matches(e) && number(r.FormValue("from"), made) <= made && made <= number(r.FormValue("to"), made) {
			items = append(items, e)
		}
	}
	items = items[min(skip, len(items)):min(skip+count, len(items))]
	page, _ := json.Marshal(items)
	fmt.Fprintf(w, `{"entity":"collection","count":%d,"items":%s}`, len(items), page)
}

func refuse(w http.ResponseWriter, status int, description string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":{"code":"BAD_REQUEST_ERROR","description":%q}}`, description)
}
