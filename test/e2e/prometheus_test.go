//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/process"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// startPrometheus scrapes both services under the shipped rules, and returns a way to query it.
func (s *system) startPrometheus() (query func(expr string) gjson.Result) {
	s.t.Helper()
	rules, err := filepath.Abs(rulesPath)
	Must(s.t, err)
	settings := FileHolding(s.t, fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - {job_name: tillwire-ingest, static_configs: [{targets: [%q]}]}
  - {job_name: tillwire-processor, static_configs: [{targets: [%q]}]}
`, rules, s.ingest.Addrs[config.MetricsAddr], s.processor.Addrs[config.MetricsAddr]))
	addr, err := process.FreeAddr(s.t.Context())
	Must(s.t, err)
	dir := s.t.TempDir()
	command := exec.CommandContext(s.t.Context(), "prometheus", "--config.file", settings, "--storage.tsdb.path", dir, "--web.listen-address", addr)
	server, err := process.Start(command, filepath.Join(dir, "log"), syscall.SIGKILL)
	Must(s.t, err)
	s.t.Cleanup(func() { server.End(syscall.SIGKILL) })
	return func(expr string) gjson.Result {
		return gjson.Parse(call(s.t, http.MethodGet, "http://"+addr+"/api/v1/query?query="+url.QueryEscape(expr), nil, nil).body)
	}
}

func TestPrometheusFillsEveryPanelAndAlertsOnAFault(t *testing.T) {
	s := newMonitoredSystem(t)
	query := s.startPrometheus()
	awaitData := func(expr string) {
		t.Helper()
		Eventually(t, "there is data for "+expr, func() bool {
			answer := query(expr)
			if answer.Get("errorType").Str == "bad_data" {
				t.Fatalf("%s: %s", expr, answer.Get("error"))
			}
			return answer.Get("data.result.#").Int() > 0
		})
	}
	awaitData("count(up == 1) == 2 and sum(tillwire_server_up) == 2 and tillwire:quarantined_records:max == 0 and absent(ALERTS)")

	s.register("A")
	s.send("hmac", paid("A"))
	s.post("nowhere", s.message("hmac", paid("A")))
	Must(t, s.kafka().ProduceSync(t.Context(), &kgo.Record{Topic: s.Prefix + RawTopic, Value: []byte("unsealed")}).FirstErr())
	awaitData(`ALERTS{alertname="TillwireRecordsQuarantined",alertstate="firing"}`)

	grafana := strings.NewReplacer("$__rate_interval", "10m", " offset 1w", "")
	for _, p := range shippedPanels(t) {
		for _, target := range p.Targets {
			awaitData(grafana.Replace(target.Expr))
		}
	}
}
