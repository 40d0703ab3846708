// Package collector is an OTLP receiver on loopback, for http/protobuf.
package collector

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Variable is the one that must hold a collector's URL.
const Variable = "OTEL_EXPORTER_OTLP_ENDPOINT"

// A Span is one that a collector was sent. Its ids are in hex.
type Span struct {
	Service, Name         string
	TraceID, ID, ParentID string
	Links                 []string // the ids of spans
	Attributes            map[string]string
	Failed                bool
}

// Traceparent returns the header that continues a trace under the span.
func (s Span) Traceparent() string { return fmt.Sprintf("00-%s-%s-01", s.TraceID, s.ID) }

// A Collector is safe for concurrent use.
type Collector struct {
	*httptest.Server

	mu       sync.Mutex
	requests [][]byte
}

// Start starts a collector. Close it.
func Start() *Collector {
	c, mux := &Collector{}, http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Header.Get("Content-Type") != "application/x-protobuf" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.requests = append(c.requests, body)
	})
	c.Server = httptest.NewServer(mux)
	return c
}

// Bytes returns the bodies of all requests so far, one after the other.
func (c *Collector) Bytes() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Concat(c.requests...)
}

// Spans returns all spans so far.
func (c *Collector) Spans() (spans []Span, _ error) {
	var data tracepb.TracesData // it has the fields of a request, and messages in a row merge
	if err := proto.Unmarshal(c.Bytes(), &data); err != nil {
		return nil, err
	}
	for _, process := range data.ResourceSpans {
		service := attributes(process.GetResource().GetAttributes())["service.name"]
		for _, scope := range process.ScopeSpans {
			for _, sent := range scope.Spans {
				span := Span{
					Service: service, Name: sent.Name, Attributes: attributes(sent.Attributes),
					TraceID: hex.EncodeToString(sent.TraceId), ID: hex.EncodeToString(sent.SpanId), ParentID: hex.EncodeToString(sent.ParentSpanId),
					Failed: sent.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR,
				}
				for _, link := range sent.Links {
					span.Links = append(span.Links, hex.EncodeToString(link.SpanId))
				}
				spans = append(spans, span)
			}
		}
	}
	return spans, nil
}

func attributes(pairs []*commonpb.KeyValue) map[string]string {
	all := map[string]string{}
	for _, pair := range pairs {
		all[pair.Key] = pair.Value.GetStringValue()
		if number, ok := pair.Value.Value.(*commonpb.AnyValue_IntValue); ok {
			all[pair.Key] = strconv.FormatInt(number.IntValue, 10)
		}
	}
	return all
}
