package api

import (
	"bytes"
	"context"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/tillwire/tillwire/internal/store"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// The fixed part is for the router's validation of as many values as a body may have.
var requestBound = hostile.Bound{Fixed: maxBodyValues * 1536, PerByte: 32}

// registrar returns a function that posts a body to a route which reads and checks registrations, and stores none.
func registrar() func(body []byte) *httptest.ResponseRecorder {
	mux, settings := http.NewServeMux(), huma.DefaultConfig("", "")
	settings.CreateHooks, settings.Formats = nil, formats
	route(group{api: humago.New(mux, settings)}, "POST /", "register", "", func(_ context.Context, in *registerManyInput) (*struct{}, error) {
		for _, o := range in.Body.Orders {
			_, _ = new(API).registration(o)
		}
		return nil, nil
	})
	return func(body []byte) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		mux.ServeHTTP(response, httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/", bytes.NewReader(body)))
		return response
	}
}

func FuzzBody(f *testing.F) {
	hostile.AddJSON(f, `{"orders":[{"id":"A","amount":1,"currency":"USD","detail":{"items":[]}}]}`)
	f.Add([]byte(`{"orders":[` + hostile.Fill("{},", 3*(maxBodyValues-3)) + `{}]}`))
	post := registrar()
	f.Fuzz(func(t *testing.T, body []byte) {
		var response *httptest.ResponseRecorder
		requestBound.Check(t, "a request", len(body), func() { response = post(body) })
		True(t, "it is no fault of the server", response.Code < http.StatusInternalServerError)
		True(t, "the response is short", response.Body.Len() < 256<<10)
	})
}

func TestLargeBodiesTakeMemoryInProportion(t *testing.T) {
	const size = 1 << 20
	post := registrar()
	order := `{"id":"A","amount":1,"currency":"USD","detail":{"items":[` + hostile.Fill(`{"":0},`, 1000) + `0]}}`
	for name, row := range map[string]struct {
		body   string
		status int
	}{
		"many orders":    {`{"orders":[` + hostile.Fill("0,", size) + `0]}`, http.StatusUnprocessableEntity},
		"unknown fields": {`{` + hostile.Numbered(`"#":0,`, 20_000) + `"orders":"` + hostile.Fill("a", size-20_000) + `"}`, http.StatusUnprocessableEntity},
		"dense details":  {`{"orders":[` + hostile.Fill(order+",", 999*len(order)) + order + `]}`, http.StatusNoContent},
	} {
		body := []byte(row.body)
		var response *httptest.ResponseRecorder
		requestBound.Check(t, name, len(body), func() { response = post(body) })
		Equal(t, name, response.Code, row.status)
	}
}

func FuzzCursor(f *testing.F) {
	for _, text := range hostile.Texts(hostile.SeedBytes) {
		f.Add(text)
		f.Add("2027-01-05T10:00:00Z " + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, cursor := range []string{text, base64.RawURLEncoding.EncodeToString([]byte(text))} {
			hostile.Usual.Check(t, "page", len(cursor), func() {
				page, err := Paging{Cursor: cursor}.page()
				True(t, "its id is fit for the database", err != nil || store.IsText(page.BeforeID))
			})
		}
	})
}
