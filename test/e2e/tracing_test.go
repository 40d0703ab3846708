package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/collector"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

const (
	sendersSpan   = "00f067aa0ba902b7"
	sendersParent = "00-4bf92f3577b34da6a3ce929d0e0e4736-" + sendersSpan + "-01"
)

// withCollector turns tracing on. Spans arrive only when a service stops.
func (s *system) withCollector() *collector.Collector {
	c := collector.Start()
	s.t.Cleanup(c.Close)
	s.Env[collector.Variable], s.Env["OTEL_BSP_SCHEDULE_DELAY"] = c.URL, "3600000"
	return c
}

func (s *system) startBinaries() (ingest, processor *Service) {
	s.t.Helper()
	Binary(s.t, "cmd/ingest")
	s.Bin = filepath.Dir(Binary(s.t, "cmd/processor"))
	processor, err := s.Start(s.t.Context(), "processor")
	Must(s.t, err)
	ingest, err = s.Start(s.t.Context(), "ingest")
	Must(s.t, err)
	return ingest, processor
}

// withOwnTrace returns a message whose sender asks for it to be sampled.
func withOwnTrace(message provider.Message) provider.Message {
	message.Header.Set("Traceparent", sendersParent)
	return message
}

func postTo(t *testing.T, ingest *Service, path string, message provider.Message) int {
	t.Helper()
	return call(t, http.MethodPost, ingest.IngestURL()+"/webhooks/"+path, message.Header, message.Body).status
}

func logOf(t *testing.T, service *Service) string {
	t.Helper()
	text, err := os.ReadFile(service.LogPath)
	Must(t, err)
	return string(text)
}

// traceparents returns the header of each record that has one.
func traceparents(records []*kgo.Record) (parents []string) {
	for _, record := range records {
		for _, header := range record.Headers {
			if strings.EqualFold(header.Key, "traceparent") {
				parents = append(parents, string(header.Value))
			}
		}
	}
	return parents
}

type spans []collector.Span

func spansOf(t *testing.T, c *collector.Collector) spans {
	t.Helper()
	all, err := c.Spans()
	Must(t, err)
	return all
}

func (all spans) where(holds func(collector.Span) bool) spans {
	return slices.DeleteFunc(slices.Clone(all), func(s collector.Span) bool { return !holds(s) })
}

func (all spans) named(name string) spans {
	return all.where(func(s collector.Span) bool { return s.Name == name })
}

func (all spans) with(attribute, value string) spans {
	return all.where(func(s collector.Span) bool { return s.Attributes[attribute] == value })
}

func (all spans) only(t *testing.T) collector.Span {
	t.Helper()
	if len(all) != 1 {
		t.Fatalf("want one span, got %+v", all)
	}
	return all[0]
}

// ancestry returns the spans from the root of its trace down to the one that a header names.
func (all spans) ancestry(t *testing.T, traceparent string) (path spans) {
	t.Helper()
	for span := all.where(func(s collector.Span) bool { return s.Traceparent() == traceparent }).only(t); ; {
		if path = slices.Insert(path, 0, span); span.ParentID == "" {
			return path
		}
		span = all.where(func(s collector.Span) bool { return s.TraceID == span.TraceID && s.ID == span.ParentID }).only(t)
	}
}

func (all spans) names() (names []string) {
	for _, span := range all {
		names = append(names, span.Service+": "+span.Name)
	}
	return names
}

func TestOneTraceFollowsAWebhookToItsDeliveryAndHoldsNoSecret(t *testing.T) {
	const inBody, exporterKey = "buyer@example.org", "the-collectors-key"
	s := newSystem(t)
	c, warehouse := s.withCollector(), s.withDestination()
	s.Config = "log_level: debug\n" + strings.Replace(s.Config, warehouse.URL, warehouse.URL+"/"+pathSecret, 1)
	s.Env["OTEL_EXPORTER_OTLP_HEADERS"] = "x-key=" + exporterKey
	var refused atomic.Bool
	warehouse.Answer(func(orderstatus.Event) int { // so that the event waits in the database
		if refused.CompareAndSwap(false, true) {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	ingest, processor := s.startBinaries()
	s.register("A")
	payment := withOwnTrace(s.message("hmac", paid("A")))
	Equal(t, "the payment", postTo(t, ingest, "hmac?key="+pathSecret, payment), http.StatusOK)
	Equal(t, "an unreadable body", postTo(t, ingest, "stripe", s.signed(inBody)), http.StatusOK)
	Equal(t, "a forgery", postTo(t, ingest, "standard", provider.Message{Body: []byte(inBody)}), http.StatusBadRequest)
	s.drain()
	Eventually(t, "the second attempt", func() bool { return actedOn(warehouse, "A") == "paid" })
	Must(t, s.StopServices())

	all := spansOf(t, c)
	path := all.ancestry(t, warehouse.Taken()["A"][0].Traceparent)
	Equal(t, "the delivery's ancestry", path.names(), []string{
		"tillwire-ingest: POST /webhooks/{endpoint}", "tillwire-ingest: send payments.raw",
		"tillwire-processor: process payments.raw", "tillwire-processor: send orders.status", "tillwire-processor: deliver",
	})
	if t.Failed() {
		return
	}
	request, process, send := path[0], path[2], path[3]
	Equal(t, "the status record's header", traceparents(s.records(StatusTopic)), []string{send.Traceparent()})
	Equal(t, "what became of the record", process.Attributes["tillwire.outcome"]+" "+process.Attributes["tillwire.order.id"], "applied A")
	failed := all.named("deliver").with("http.response.status_code", "500").only(t)
	True(t, "the first attempt failed, under the same span", failed.Failed && failed.ParentID == send.ID)
	for name, item := range map[string]collector.Span{"apply batch": process, "publish batch": send} {
		batch := all.named(name).where(func(s collector.Span) bool { return slices.Contains(s.Links, item.ID) }).only(t)
		Equal(t, "the link back to "+name, item.Links, []string{batch.ID})
		True(t, name+" has a trace of its own", batch.ParentID == "" && batch.TraceID != item.TraceID)
	}
	NotContains(t, "the sender's header", sendersParent, request.TraceID)

	forgery, unreadable := all.with("error.type", "signature_missing").only(t), all.with("error.type", "unreadable").only(t)
	logs := logOf(t, ingest) + logOf(t, processor)
	for message, span := range map[string]collector.Span{
		"request answered": request, "event processed": process, "a delivery failed": send, "rejecting requests": forgery, "record quarantined": unreadable,
	} {
		True(t, "a line with the trace's id says: "+message, slices.ContainsFunc(strings.Split(logs, "\n"), func(line string) bool {
			return strings.Contains(line, message) && strings.Contains(line, `"trace_id":"`+span.TraceID+`"`)
		}))
	}

	hidden := []string{inBody, "pay_A", "thanks", pathSecret, exporterKey, webhookSecret, receiver.Secret, sealKey, s.API.Token}
	for name := range payment.Header {
		if value := payment.Header.Get(name); len(value) > 20 {
			hidden = append(hidden, value)
		}
	}
	for _, text := range hidden {
		NotContains(t, "the export and the logs", string(c.Bytes())+logs, text)
	}
}

func TestNothingIsTracedUnlessTheOperatorAsks(t *testing.T) {
	for name, variables := range map[string]map[string]string{
		"no variable":  {collector.Variable: "", "OTEL_BSP_SCHEDULE_DELAY": ""},
		"a ratio of 0": {"OTEL_TRACES_SAMPLER": "parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG": "0"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t)
			c, warehouse := s.withCollector(), s.withDestination()
			for variable, value := range variables {
				if s.Env[variable] = value; value == "" {
					delete(s.Env, variable)
				}
			}
			ingest, processor := s.startBinaries()
			Equal(t, "the registration", s.registerWithOwnTrace("A"), http.StatusCreated)
			Equal(t, "the payment", postTo(t, ingest, "hmac", withOwnTrace(s.message("hmac", paid("A")))), http.StatusOK)
			Eventually(t, "the delivery", func() bool { return actedOn(warehouse, "A") == "paid" })
			Must(t, s.StopServices())

			Equal(t, "bytes exported", len(c.Bytes()), 0)
			Equal(t, "records with the header", len(traceparents(append(s.records(RawTopic), s.records(StatusTopic)...))), 0)
			Equal(t, "the delivery's header", warehouse.Taken()["A"][0].Traceparent, "")
			NotContains(t, "the logs", logOf(t, ingest)+logOf(t, processor), "trace_id")
		})
	}
}

func (s *system) registerWithOwnTrace(order string) int {
	s.t.Helper()
	header := http.Header{"Authorization": {"Bearer " + s.API.Token}, "Content-Type": {"application/json"}, "Traceparent": {sendersParent}}
	return call(s.t, http.MethodPut, s.API.BaseURL+"/v1/orders/"+order, header, []byte(`{"amount":5000,"currency":"USD"}`)).status
}

func TestACallAndARegistrationAreTracedToTheStatusesThatTheyCause(t *testing.T) {
	s := newUzbekSystem(t)
	c := s.withCollector()
	s.start().send("hmac", paid("held"))
	s.drain()
	Equal(t, "the registration", s.registerWithOwnTrace("held"), http.StatusCreated)
	s.registerSoum("A")
	s.payme("CreateTransaction", creation("a", "A", tiyin, 0))
	s.payme("PerformTransaction", named("a"))
	s.drain()
	s.ingest.stop()
	s.processor.stop()

	all, roots := spansOf(t, c), map[string]collector.Span{}
	for _, parent := range traceparents(s.records(StatusTopic)) {
		path := all.ancestry(t, parent)
		roots[path[len(path)-1].Attributes["tillwire.order.id"]] = path[0]
	}
	Equal(t, "the cause of A's status", roots["A"].Attributes["tillwire.endpoint"], "payme")
	Equal(t, "the cause of the held payment's", roots["held"].Name+" "+roots["held"].Attributes["http.response.status_code"], "PUT /v1/orders/{id} 201")
	Equal(t, "its link to the shop's span", roots["held"].Links, []string{sendersSpan})
	NotContains(t, "the export", string(c.Bytes()), strings.TrimPrefix(paymeAuth.Get("Authorization"), "Basic "))
}

func TestASecretPathIsInNoSpan(t *testing.T) {
	s, _ := startWithMollie(t, idleRunner, "")
	s.ingest.stop()
	c := s.withCollector()
	s.startIngest()
	s.accept(classicPath, classicCall("tr_1"))
	Equal(t, "a longer path", s.post(classicPath+"x", classicCall("tr_1")).status, http.StatusBadRequest)
	Equal(t, "another endpoint", s.post("other/"+pathSecret, classicCall("tr_1")).status, http.StatusNotFound)
	s.ingest.stop()
	Equal(t, "traced requests", len(spansOf(t, c).with("tillwire.endpoint", "classic")), 2)
	NotContains(t, "the export", string(c.Bytes()), pathSecret)
}

func TestAReplayAndARestoreAddNothingToOldTraces(t *testing.T) {
	s := newSystem(t)
	c := s.withCollector()
	s.start().register("A")
	s.send("hmac", paid("A"))
	s.drain()
	s.tillwire("replay --reprocess").says()
	s.drain()
	s.processor.stop()
	s.useDatabase(Database(t))
	s.startProcessor()
	s.drain()
	Equal(t, "the rebuilt order", s.order("A").Status, orderstatus.Paid)
	Equal(t, "its shipments", s.ships("A"), 1)
	s.processor.stop()

	all := spansOf(t, c)
	all.named("process payments.raw").only(t)
	Equal(t, "the status records' headers", traceparents(s.records(StatusTopic)), []string{all.named("send orders.status").only(t).Traceparent()})
}

func TestAProcessorWithoutTracingAppliesTracedRecords(t *testing.T) {
	s := newSystem(t)
	s.startProcessor()
	s.withCollector()
	s.startIngest()
	s.register("A")
	s.send("hmac", paid("A"))
	s.drain()
	Equal(t, "the order", s.story("A"), "paid")
	Equal(t, "traced raw records", len(traceparents(s.records(RawTopic))), 1)
	Equal(t, "traced status records", len(traceparents(s.records(StatusTopic))), 0)
}

func TestACollectorThatHangsHoldsUpNeitherPaymentsNorTheExit(t *testing.T) {
	s := newSystem(t)
	var waiting atomic.Int32
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that has gone
		waiting.Add(1)
		<-r.Context().Done()
	}))
	t.Cleanup(func() {
		s.Close()
		hanging.Close()
	})
	const anHour = "3600000"
	s.Env[collector.Variable], s.Env["OTEL_EXPORTER_OTLP_TIMEOUT"], s.Env["OTEL_BSP_EXPORT_TIMEOUT"] = hanging.URL, anHour, anHour
	s.Env["OTEL_BSP_MAX_QUEUE_SIZE"] = "1"
	ingest, processor := s.startBinaries()
	for _, order := range []string{"A", "B", "C"} {
		s.register(order)
		Equal(t, "the payment", postTo(t, ingest, "hmac", s.message("hmac", paid(order))), http.StatusOK)
		Eventually(t, "both services wait for the collector", func() bool { return waiting.Load() == 2 })
	}
	s.drain()
	Equal(t, "the last order", s.story("C"), "paid")
	Must(t, s.StopServices())
	Contains(t, "ingest's log", logOf(t, ingest), "did not take the last spans in time")
	Contains(t, "the processor's log", logOf(t, processor), "did not take the last spans in time")
}

func TestAnUnsupportedProtocolIsNamedAtTheStartAndByTheCheck(t *testing.T) {
	const want = `OTEL_EXPORTER_OTLP_PROTOCOL is "grpc"; Tillwire supports http/protobuf`
	s := newSystem(t)
	s.withCollector()
	s.Env["OTEL_EXPORTER_OTLP_PROTOCOL"], s.Bin = "grpc", filepath.Dir(Binary(t, "cmd/ingest"))
	ingest, err := s.Start(t.Context(), "ingest")
	True(t, "ingest does not start", err != nil)
	Contains(t, "its log", logOf(t, ingest), want)
	checked := s.tillwire("check --offline --json")
	True(t, "the check fails", checked.err != nil)
	Contains(t, "its findings", checked.stdout, "Tillwire supports http/protobuf")
}
