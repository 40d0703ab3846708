package click

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/test/harness/assert"
)

const apiKey = "tillwire-test-key"

// merchantAPI answers the paths that it is given, and any other with an error code.
func merchantAPI(t *testing.T, key string, answers map[string]string) *provider.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := r.Header.Get("Auth")
		seconds, _ := strconv.ParseInt(given[strings.LastIndex(given, ":")+1:], 10, 64)
		answer, known := answers[strings.TrimPrefix(r.URL.EscapedPath(), "/payment/")]
		switch {
		case given != auth(52000, apiKey, time.Unix(seconds, 0)):
			w.WriteHeader(http.StatusUnauthorized)
		case known:
			fmt.Fprint(w, answer)
		default:
			fmt.Fprint(w, `{"error_code":-16,"error_note":"Payment not found"}`)
		}
	}))
	t.Cleanup(server.Close)
	cfg, err := config.Parse("test.yaml", fmt.Appendf(nil, `endpoints: {click: {provider: click, service_id: 41000, secrets: [{env: S}],
  api: {key_env: KEY, merchant_user_id: 52000, base_url: %q, rate: 1000}}}`, server.URL))
	assert.Must(t, err)
	adapter, err := New(cfg.Endpoints[0], true)
	assert.Must(t, err)
	access := adapter.API
	api, err := access.Connect(config.Env{"KEY": key}, provider.NewHTTPClient(access.API, func(int) {}))
	assert.Must(t, err)
	return api
}

func TestAuthIsAsDocumented(t *testing.T) {
	assert.Equal(t, "Auth", auth(52000, apiKey, time.Unix(1773462413, 0)), "52000:d2225b1de44ebc1168e7e39ce51c54d2d27ee4f6:1773462413")
}

func TestPingTellsABadKey(t *testing.T) {
	assert.Must(t, merchantAPI(t, apiKey, nil).Ping(t.Context()))
	if err := merchantAPI(t, "another", nil).Ping(t.Context()); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("a bad key: %v", err)
	}
}

func TestAStatusBecomesMoneyOnlyForASoleOpenAttempt(t *testing.T) {
	// Just after midnight in Tashkent, and Click files the payment under the day before.
	at := time.Date(2026, 3, 15, 0, 1, 0, 0, tashkent).UnixMicro()
	attempt := func(stage payment.Stage, more ...payment.Fact) []payment.Fact {
		return append(more, payment.Fact{Kind: payment.KindAttempt, Stage: stage, At: at, Amount: 700, Currency: currency})
	}
	open, failed, paid := attempt(payment.StagePending), attempt(payment.StageFailed), attempt(payment.StageSucceeded)
	failedUnsigned := attempt(payment.StageSucceeded, payment.Fact{Kind: payment.KindUnsignedFailure, Stage: payment.StageOpen})
	type attempts = [][]payment.Fact

	for name, test := range map[string]struct {
		attempts     attempts
		status, want string
	}{
		"paid":                           {attempts{open}, `2`, "succeeded 700"},
		"paid, as text":                  {attempts{open}, `"2"`, "succeeded 700"},
		"created":                        {attempts{open}, `0`, "pending 0"},
		"in progress":                    {attempts{open}, `1`, "pending 0 in progress"},
		"failed":                         {attempts{open}, `-99`, "failed 0"},
		"an undocumented status":         {attempts{open}, `3`, "pending 0 unclear"},
		"no status":                      {attempts{open}, `null`, "the API's answer: payment_status is not a number"},
		"paid though cancelled":          {attempts{failed}, `2`, "failed 0 unclear"},
		"paid, but by which":             {attempts{open, open}, `2`, "pending 0 unclear"},
		"paid by the one we know":        {attempts{paid, open}, `2`, ""},
		"two, and neither paid":          {attempts{failed, open}, `-1`, ""},
		"an unsigned failure is cleared": {attempts{failedUnsigned}, `2`, "succeeded 0"},
		"an unsigned failure stays":      {attempts{failedUnsigned}, `-1`, "succeeded 0 failedUnsigned"},
		"no attempt":                     {nil, `2`, ""},
	} {
		api := merchantAPI(t, apiKey, map[string]string{
			"status_by_mti/41000/A%2F1/2026-03-14": `{"error_code":0,"payment_id":"31","merchant_trans_id":"A/1"}`,
			"status/41000/31":                      `{"error_code":0,"payment_id":31,"payment_status":` + test.status + `}`,
		})
		query := provider.Query{Order: "A/1"}
		for i, facts := range test.attempts {
			query.Payments = append(query.Payments, (&payment.Payment{Key: payment.Key{ID: strconv.Itoa(i)}}).With(facts))
		}
		findings, err := api.Query(t.Context(), query)
		got := ""
		if err != nil {
			got = err.Error()
		}
		for _, finding := range findings {
			i, _ := strconv.Atoi(finding.Payment)
			after := query.Payments[i].With(finding.Facts)
			got += fmt.Sprintf("%s %d%s", after.ReportedStage(), after.ReportedAttempt().Captured, []string{"", " in progress", " unclear"}[finding.Verdict])
			if after.HasUnsignedFailure() {
				got += " failedUnsigned"
			}
		}
		assert.Equal(t, name, got, test.want)

		query.Order = "unknown"
		findings, err = api.Query(t.Context(), query)
		assert.Must(t, err)
		assert.Equal(t, name+": findings from an error code", len(findings), 0)
	}
}
