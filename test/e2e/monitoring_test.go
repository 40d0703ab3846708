package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/twmb/franz-go/pkg/kgo"

	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	rulesPath     = "../../deploy/prometheus/rules.yml"
	dashboardPath = "../../deploy/grafana/dashboards/tillwire.json"
)

type rule struct {
	Alert, Record, Expr string
	Annotations         map[string]string
}

type panel struct {
	Title, Description string
	Targets            []struct{ Expr string }
}

func fileAt(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return content
}

func shippedRules(t *testing.T) (rules []rule) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []rule } }
	Must(t, yaml.Unmarshal(fileAt(t, rulesPath), &file))
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	True(t, "there are rules", len(rules) > 0)
	return rules
}

func shippedPanels(t *testing.T) []panel {
	t.Helper()
	var dashboard struct{ Panels []panel }
	Must(t, json.Unmarshal(fileAt(t, dashboardPath), &dashboard))
	True(t, "there are panels", len(dashboard.Panels) > 0)
	return dashboard.Panels
}

// newMonitoredSystem has a destination, and each kind of endpoint that brings metrics of its own.
func newMonitoredSystem(t *testing.T) *system {
	t.Helper()
	s := newSystem(t)
	s.withStripeAPI(idleRunner, "")
	s.Config += "  payme: {provider: payme, secrets: [{env: SECRET}]}\n"
	s.withDestination()
	return s.start()
}

// exported returns the value of each series of a process, by its name and labels.
func (p *service) exported() map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(p.get("/metrics").body) {
		if at := strings.LastIndex(line, " "); line[0] != '#' {
			values[line[:at]] = strings.TrimSpace(line[at:])
		}
	}
	return values
}

var (
	notSelector  = regexp.MustCompile(`\[[^\]]*\]|\b(\w+ by|\w+ without|on|ignoring)\s*\([^)]*\)|\w+\(|\b(and|or|unless|offset|group_left)\b`)
	selector     = regexp.MustCompile(`\b([a-zA-Z_][\w:]*)(\{[^}]*\})?`)
	labelMatcher = regexp.MustCompile(`(\w+)=~?"([^"]*)"`)
)

// unexported returns the metrics of an expression, and the values that it asks of their labels, that no series has.
func unexported(expr string, series []string) (missing []string) {
	for _, selected := range selector.FindAllStringSubmatch(notSelector.ReplaceAllString(expr, " "), -1) {
		name := selected[1]
		has := func(label string) bool {
			return slices.ContainsFunc(series, func(s string) bool {
				metric, labels, _ := strings.Cut(s, "{")
				return metric == name && strings.Contains(","+labels, label)
			})
		}
		if name == "up" || name == "ALERTS" { // Prometheus's own
			continue
		} else if !has("") {
			missing = append(missing, name)
			continue
		}
		for _, matcher := range labelMatcher.FindAllStringSubmatch(selected[2], -1) {
			for value := range strings.SplitSeq(matcher[2], "|") {
				if label := matcher[1] + `="` + value + `"`; matcher[1] != "job" && !has(","+label) {
					missing = append(missing, name+"{"+label+"}")
				}
			}
		}
	}
	return missing
}

func TestAlertsAndPanelsNameOnlyWhatIsExportedFromTheStart(t *testing.T) {
	s := newMonitoredSystem(t)
	var series []string
	for _, p := range []*service{s.ingest, s.processor} {
		for name := range p.exported() {
			series = append(series, name)
		}
	}
	rules := shippedRules(t)
	for _, r := range rules {
		series = append(series, r.Record)
	}
	missing := func(expr string) string { return strings.Join(unexported(expr, series), " ") }

	Equal(t, "planted mistakes",
		missing(`sum by (task) (rate(tillwire_gone_total[5m] offset 1d)) > 3 or tillwire:gone:max or tillwire_server_up{server=~"kafka|redis"}`),
		`tillwire_gone_total tillwire:gone:max tillwire_server_up{server="redis"}`)
	for _, r := range rules {
		Equal(t, "not exported, but in the rule "+r.Alert+r.Record, missing(r.Expr), "")
	}
	for _, p := range shippedPanels(t) {
		for _, target := range p.Targets {
			Equal(t, "not exported, but in the panel "+p.Title, missing(target.Expr), "")
		}
	}
}

func TestEveryAlertHasBothCasesAnEntryAndAPanel(t *testing.T) {
	fires, rests := map[string]bool{}, map[string]bool{}
	paths, err := filepath.Glob(filepath.Join(filepath.Dir(rulesPath), "*_test.yml"))
	Must(t, err)
	for _, path := range paths {
		var file struct {
			Tests []struct {
				Cases []struct {
					Alertname string
					Expected  []struct{} `yaml:"exp_alerts"`
				} `yaml:"alert_rule_test"`
			}
		}
		Must(t, yaml.Unmarshal(fileAt(t, path), &file))
		for _, test := range file.Tests {
			for _, c := range test.Cases {
				fires[c.Alertname] = fires[c.Alertname] || len(c.Expected) > 0
				rests[c.Alertname] = rests[c.Alertname] || len(c.Expected) == 0
			}
		}
	}
	page, panels, alerts := string(fileAt(t, "../../docs/operations/alerts.md")), shippedPanels(t), 0
	for _, r := range shippedRules(t) {
		if r.Alert == "" {
			continue
		}
		alerts++
		True(t, r.Alert+" has a case that fires", fires[r.Alert])
		True(t, r.Alert+" has a case that does not", rests[r.Alert])
		Contains(t, r.Alert+" has an entry", page, "\n### "+r.Alert+"\n")
		Equal(t, r.Alert+"'s runbook", r.Annotations["runbook"], "docs/operations/alerts.md#"+strings.ToLower(r.Alert))
		True(t, r.Alert+" has a panel", slices.ContainsFunc(panels, func(p panel) bool { return strings.Contains(p.Description, r.Alert) }))
	}
	// promtool passes a case that expects silence of an alert that does not exist.
	Equal(t, "alerts that the cases name", len(fires), alerts)
	Equal(t, "entries", strings.Count(page, "\n### "), alerts)
}

// Prometheus sees no increase in a counter that appears with its first count.
func TestCountersStartAtZeroAndNoSeriesAppearsLater(t *testing.T) {
	s := newMonitoredSystem(t)
	// The Kafka client's series are by broker and topic, so they appear with the first traffic. No alert reads them.
	exported := func(p *service) map[string]string {
		values := p.exported()
		maps.DeleteFunc(values, func(name, _ string) bool { return strings.HasPrefix(name, "tillwire_kafka_") })
		return values
	}
	atStart := map[*service]map[string]string{s.ingest: exported(s.ingest), s.processor: exported(s.processor)}
	for _, values := range atStart {
		for name, value := range values {
			// The reconciler makes its first pass at once.
			if strings.HasPrefix(name, "tillwire_") && strings.Contains(name, "_total") && !strings.Contains(name, "reconcile_requests") {
				Equal(t, name+" at the start", value, "0")
			}
		}
	}

	s.register("A")
	s.send("hmac", paid("A"), paid("A"), paid("unregistered"))
	s.deliver(`{"id":"evt_1","type":"customer.created","livemode":true}`)
	s.deliver("not JSON")
	forged := s.message("hmac", paid("A"))
	forged.Body = []byte("{}")
	s.post("hmac", forged)
	s.post("nowhere", forged)
	Must(t, s.kafka().ProduceSync(t.Context(), &kgo.Record{Topic: s.Prefix + RawTopic, Value: []byte("unsealed")}).FirstErr())
	s.drain()
	s.processor.awaitMetric("tillwire_quarantined_records", 2)
	s.processor.awaitMetric(`tillwire_open_reviews{reason="unknown_order"}`, 1)

	for p, before := range atStart {
		for name := range exported(p) {
			True(t, name+" was there at the start", before[name] != "")
		}
	}
	for p, series := range map[*service]string{s.ingest: `produce_records_total{client="producer"`, s.processor: `fetch_records_total{client="consumer"`} {
		Contains(t, "the Kafka client's metrics", p.get("/metrics").body, "tillwire_kafka_"+series+`,topic="`+s.Prefix+RawTopic+`"}`)
	}
}

func TestTheMonitorWarnsOfAnOutageAndNotOfAFirstStart(t *testing.T) {
	const warning = "cannot measure the waiting work; will try again"
	s := newSystem(t).start()
	s.processor.awaitMetric("tillwire_server_up", 2)
	Equal(t, "warnings at a first start", strings.Count(s.logs.String(), warning), 0)

	Exec(t, s.Database, "ALTER TABLE rejections RENAME TO elsewhere")
	s.awaitLog(warning)
	s.processor.awaitMetric(`tillwire_server_up{server="postgresql"}`, 0)
}
