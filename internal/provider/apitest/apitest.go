// Package apitest holds what the stand-ins for providers' APIs share: their entities, and a loopback server that can fail.
package apitest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
)

// Began is when entities are made, unless a test says otherwise.
var Began = time.Now().Add(-time.Hour).Truncate(time.Second)

// An Entity is one of a provider's objects. Its methods return changed copies.
type Entity provider.JSON

// With sets a field to some JSON.
func (e Entity) With(name, value string) Entity {
	e = maps.Clone(e)
	e[name] = json.RawMessage(value)
	return e
}

// WithText sets a field to a string.
func (e Entity) WithText(name, value string) Entity {
	return Entity(provider.JSON(maps.Clone(e)).Text(name, value))
}

// WithTime sets a field to a time.
func (e Entity) WithTime(name string, at time.Time) Entity {
	return Entity(provider.JSON(maps.Clone(e)).Time(name, at))
}

// Get reads the value at a dotted path.
func (e Entity) Get(path string) gjson.Result { return gjson.Get(e.String(), path) }

func (e Entity) String() string { return string(provider.JSON(e).Bytes()) }

// List writes entities as a JSON array.
func List(entities ...Entity) string {
	texts := make([]string, len(entities))
	for i, entity := range entities {
		texts[i] = entity.String()
	}
	return "[" + strings.Join(texts, ",") + "]"
}

// A Server holds entities by collection, and answers one request at a time.
type Server struct {
	URL string

	mu       sync.Mutex
	entities map[string][]Entity // newest first
	requests []string
	failures map[string]failure
}

type failure struct{ status, left int }

// A Handler answers a request. It may read the entities, which do not change meanwhile.
type Handler func(r *http.Request, entities map[string][]Entity) (status int, body string)

// Start starts a server that ends with the test. ErrorBody gives the provider's body for a status that is no success.
func Start(t testing.TB, handle Handler, errorBody func(status int) string) *Server {
	s := &Server{entities: map[string][]Entity{}, failures: map[string]failure{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, r.URL.Path)
		status, body := s.failureOf(r.URL.Path), ""
		if status == 0 {
			status, body = handle(r, s.entities)
		}
		if status != http.StatusOK {
			body = errorBody(status)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body)) // the client has gone
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) failureOf(path string) int {
	for part, f := range s.failures {
		if f.left != 0 && strings.Contains(path, part) {
			s.failures[part] = failure{f.status, f.left - 1}
			return f.status
		}
	}
	return 0
}

// Always is a count of failures that never runs out.
const Always = -1

// Fail answers the next requests whose path has some text in it with a status, such as 429. A count of 0 ends that.
func (s *Server) Fail(pathPart string, status, count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[pathPart] = failure{status, count}
}

// Put stores entities, each in place of any that has its id.
func (s *Server) Put(collection string, entities ...Entity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entity := range entities {
		if at := slices.IndexFunc(s.entities[collection], func(e Entity) bool { return string(e["id"]) == string(entity["id"]) }); at >= 0 {
			s.entities[collection][at] = entity
		} else {
			s.entities[collection] = slices.Insert(s.entities[collection], 0, entity)
		}
	}
}

// Count returns how many requests had some text in their path.
func (s *Server) Count(pathPart string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.requests), func(path string) bool { return !strings.Contains(path, pathPart) }))
}

// Where returns the entities that have a value at a path. The empty value selects all.
func Where(entities []Entity, path, value string) []Entity {
	return slices.DeleteFunc(slices.Clone(entities), func(e Entity) bool { return value != "" && e.Get(path).Str != value })
}

// Between returns the entities whose time at a path is from one time to another, in RFC 3339. An empty one is no bound.
func Between(entities []Entity, path, from, until string) []Entity {
	return slices.DeleteFunc(slices.Clone(entities), func(e Entity) bool {
		at := e.Get(path).Time()
		return at.Before(gjson.Result{Type: gjson.String, Str: from}.Time()) || until != "" && at.After(gjson.Result{Type: gjson.String, Str: until}.Time())
	})
}

// PageSize is the most entries in a stand-in's page, whatever was asked for, so that tests page.
const PageSize = 3

// Page returns the entities from the one with an id on, or from the first, and the id that starts the next page.
func Page(entities []Entity, fromID string) (page []Entity, nextID string, found bool) {
	at := slices.IndexFunc(entities, func(e Entity) bool { return fromID == "" || e.Get("id").Str == fromID })
	if at < 0 {
		return nil, "", fromID == ""
	}
	if page = entities[at:]; len(page) > PageSize {
		return page[:PageSize], page[PageSize].Get("id").Str, true
	}
	return page, "", true
}
