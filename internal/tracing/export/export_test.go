package export_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/tracing/export"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const secret = "the-collectors-key"

// env reads pairs whose names lack OTEL_, or begin with an underscore in place of OTEL_EXPORTER_OTLP.
func env(pairs string) config.Env {
	all := config.Env{}
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "_") {
			name = "EXPORTER_OTLP" + name
		}
		all["OTEL_"+name] = value
	}
	return all
}

func TestReadSettings(t *testing.T) {
	const on = "_ENDPOINT=http://c:4318 "
	for pairs, want := range map[string]string{
		"":                                      "off",
		"SERVICE_NAME=a _PROTOCOL=grpc":         "off",
		on + "SDK_DISABLED=TRUE _PROTOCOL=grpc": "off",
		on + "TRACES_EXPORTER=none":             "off",
		on + "TRACES_SAMPLER=always_off":        "off",

		on:                                   "http://c:4318/v1/traces 1",
		"TRACES_EXPORTER=otlp":               "http://localhost:4318/v1/traces 1",
		"_ENDPOINT=https://c/otlp/":          "https://c/otlp/v1/traces 1",
		on + "_TRACES_ENDPOINT=https://d/in": "https://d/in 1",
		on + "_PROTOCOL=grpc _TRACES_PROTOCOL=http/protobuf":                   "http://c:4318/v1/traces 1",
		on + "TRACES_SAMPLER=parentbased_always_off":                           "http://c:4318/v1/traces 0",
		on + "TRACES_SAMPLER=parentbased_traceidratio TRACES_SAMPLER_ARG=0.01": "http://c:4318/v1/traces 0.01",

		"TRACES_EXPORTER=zipkin":                                  `OTEL_TRACES_EXPORTER is "zipkin"`,
		"_ENDPOINT=c:4318":                                        "OTEL_EXPORTER_OTLP_ENDPOINT is no http or https URL",
		"_ENDPOINT=https://me:" + secret + "@c":                   "has a user or a query",
		on + "_TRACES_PROTOCOL=grpc":                              `OTEL_EXPORTER_OTLP_TRACES_PROTOCOL is "grpc"`,
		on + "TRACES_SAMPLER=xray":                                `OTEL_TRACES_SAMPLER is "xray"`,
		on + "_HEADERS=a=b,key:" + secret:                         "OTEL_EXPORTER_OTLP_HEADERS: item 2",
		on + "_TRACES_HEADERS=a=" + secret + "%":                  "OTEL_EXPORTER_OTLP_TRACES_HEADERS: item 1",
		on + "TRACES_SAMPLER=traceidratio TRACES_SAMPLER_ARG=1%":  "from 0 to 1",
		on + "TRACES_SAMPLER=traceidratio TRACES_SAMPLER_ARG=NaN": "from 0 to 1",
	} {
		got := "off"
		if settings, err := export.ReadSettings(env(pairs)); err != nil {
			got = err.Error()
			Contains(t, pairs, got, want)
			NotContains(t, pairs, got, secret)
			continue
		} else if settings != nil {
			got = fmt.Sprint(settings.URL, " ", settings.Ratio)
		}
		Equal(t, pairs, got, want)
	}
}

func TestSpansAreCountedAndARefusalIsLoggedWithoutTheKey(t *testing.T) {
	for status, want := range map[int]string{http.StatusOK: "exported 1, ended 1", http.StatusUnauthorized: "exported 0, ended 1"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			Equal(t, "the header", r.Header.Get("Authorization"), "Bearer "+secret)
			Equal(t, "the type", r.Header.Get("Content-Type"), "application/json")
			http.Error(w, "unknown key "+secret, status)
		}))
		t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
		settings, err := export.ReadSettings(env("_ENDPOINT=" + server.URL + " _HEADERS=Authorization=Bearer%20" + secret))
		Must(t, err)
		var log strings.Builder
		registry := prometheus.NewRegistry()
		tracer, stop, err := settings.Start(t.Context(), export.Options{Registry: registry, Log: slog.New(slog.NewJSONHandler(&log, nil))})
		Must(t, err)
		span := tracer.Serve("request")
		span.Text("text", "\xff")
		span.End()
		stop()
		server.Close()

		counts, err := registry.Gather()
		Must(t, err)
		Equal(t, "spans", fmt.Sprint("exported ", counts[0].Metric[0].Counter.GetValue(), ", ended ", counts[1].Metric[0].Counter.GetValue()), want)
		Equal(t, "the refusal is logged", strings.Contains(log.String(), "unknown key"), status != http.StatusOK)
		NotContains(t, "the log", log.String(), secret)
	}
}
