package decode_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	webhook = `{"id":"evt_1","type":"payment.failed","order_id":"A","buyer":"private"}`
	local   = `{"source":"tillwire","id":"A@1","type":"shop.registered","order":"A","terms":{"revision":1}}`
)

var receivedAt = time.Date(2027, 1, 5, 10, 0, 0, 0, time.UTC)

func newDecoder(t *testing.T, key string) decode.Decoder {
	t.Helper()
	cfg, err := config.Parse("f.yaml", []byte("endpoints: {shop: {provider: hmac, source: renamed, secrets: [{env: S}]}}"))
	Must(t, err)
	endpoints, err := endpoint.NewSet(cfg)
	Must(t, err)
	keys, err := record.KeyringFromEnv(config.Env{config.SealKeys: strings.Repeat(key, 32)})
	Must(t, err)
	return decode.Decoder{Keys: keys, Endpoints: endpoints}
}

func seal(d decode.Decoder, kind record.Kind, endpointName, body string) *kgo.Record {
	sealed := d.Keys.Seal("raw", "", record.Record{Kind: kind, Endpoint: endpointName, Source: "sealed", ReceivedAt: receivedAt, Body: []byte(body)})
	sealed.Partition, sealed.Offset = 3, 7
	return sealed
}

func TestAnEventKeepsItsSealedSourceAndItsPosition(t *testing.T) {
	d := newDecoder(t, "k")
	for want, sealed := range map[string]*kgo.Record{
		"{sealed evt_1} payment.failed A local=false": seal(d, record.Webhook, "shop", webhook),
		"{tillwire A@1} shop.registered A local=true": seal(d, record.Local, "", local),
	} {
		reading := d.Decode(sealed)
		if reading.Fault != nil || len(reading.Events) != 1 {
			t.Fatalf("got %d events and the fault %+v", len(reading.Events), reading.Fault)
		}
		e := reading.Events[0]
		Equal(t, "event", fmt.Sprintf("%v %s %s local=%t", e.Key, e.Type, e.Subject(), e.Local), want)
		Equal(t, "position", *e.Position, event.Position{Partition: 3, Offset: 7})
	}
}

func TestAnIgnoredEventIsNoFault(t *testing.T) {
	d := newDecoder(t, "k")
	reading := d.Decode(seal(d, record.Webhook, "shop", `{"type":"invoice.sent"}`))
	Equal(t, "fault, events, ignored", fmt.Sprint(reading.Fault, len(reading.Events), len(reading.Ignored)), "<nil> 0 1")
}

func TestAFaultQuarantinesOrStops(t *testing.T) {
	d := newDecoder(t, "k")
	changed, newer := seal(d, record.Webhook, "shop", "{}"), seal(d, record.Webhook, "shop", webhook)
	changed.Value, newer.Headers[0].Value = []byte(webhook), []byte("2")
	for name, test := range map[string]struct {
		sealed *kgo.Record
		reason string
		stops  bool
	}{
		"no seal":             {&kgo.Record{Value: []byte(webhook)}, decode.BadSeal, false},
		"a changed body":      {changed, decode.BadSeal, false},
		"not JSON":            {seal(d, record.Webhook, "shop", "private"), decode.Unreadable, false},
		"a wrong field":       {seal(d, record.Webhook, "shop", strings.Replace(webhook, "buyer", "amount", 1)), decode.Unreadable, false},
		"another topic's":     {seal(d, record.Rejection, "shop", "{}"), decode.Unreadable, false},
		"a new endpoint":      {seal(d, record.Webhook, "new", webhook), decode.UnknownEndpoint, true},
		"a new key":           {seal(newDecoder(t, "n"), record.Webhook, "shop", webhook), decode.UnknownKey, true},
		"a new format":        {newer, decode.UnknownFormat, true},
		"a new kind":          {seal(d, "new", "shop", webhook), decode.UnknownFormat, true},
		"a new field of ours": {seal(d, record.Local, "", strings.Replace(local, "revision", "new", 1)), decode.UnknownFormat, true},
	} {
		reading := d.Decode(test.sealed)
		if fault := reading.Fault; fault == nil || fault.Reason != test.reason || fault.Stops() != test.stops ||
			strings.Contains(fault.Detail, "private") || len(reading.Events) > 0 {
			t.Errorf("%s: got %d events and the fault %+v", name, len(reading.Events), fault)
		}
	}
}
