package endpoint_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// A circle is a list whose two pages each lead to the other.
type circle struct{ pageSize int }

func (c circle) RoundTrip(request *http.Request) (*http.Response, error) {
	next := "a"
	if request.URL.Query().Get("page") == next {
		next = "b"
	}
	page := fmt.Sprintf(`{"data":[%s{}],"has_more":true,"next_page":%q}`, strings.Repeat("{},", c.pageSize-1), next)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(page))}, nil
}

func TestStripesListsHaveLimits(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: stripe, api: {key_env: KEY}")
	for pageSize, want := range map[int]string{1000: "the list has more than 10000 entries", 1001: "not a list of up to 1000 objects"} {
		client, err := e.API.Connect(config.Env{"KEY": "sk_live_1"}, &http.Client{Transport: circle{pageSize}})
		Must(t, err)
		_, err = client.Query(t.Context(), provider.Query{Order: "A"})
		Contains(t, "the error", fmt.Sprint(err), want)
	}
}

func TestAClickCallMayHave100Fields(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: click, service_id: 1")
	verify, err := e.Verifier(config.Env{"SECRET": "secret"})
	Must(t, err)
	var form string
	_, err = e.Sync.Simulate(provider.Step{Type: provider.PaymentPending, Order: "A"}, "secret", func(call provider.Message) ([]byte, error) {
		form = string(call.Body)
		return nil, nil
	})
	Must(t, err)
	for fields, want := range map[int]error{100: nil, 101: signature.ErrMalformed} {
		body := form + strings.Repeat("&more=1", fields-1-strings.Count(form, "&"))
		ErrorIs(t, fmt.Sprint(fields, " fields"), verify(t.Context(), e.SavedRequest(nil, []byte(body), time.Now())), want)
	}
}

func TestAPaymeCallMayBeNested200LevelsDeep(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: payme")
	for depth, want := range map[int]int{200: -32601, 201: -32700} {
		body := `{"method":"Unknown","params":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
		reply, err := e.Sync.Handle(t.Context(), nil, []byte(body))
		Must(t, err)
		Equal(t, fmt.Sprint(depth, " levels"), reply.Code, want)
	}
}
