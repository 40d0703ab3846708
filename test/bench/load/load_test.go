package load

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"testing"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestTheLoadIsWhatTheDocsSay(t *testing.T) {
	l := New(1, 10_000, false)
	Equal(t, "deliveries", len(l.Events), 10_000)
	Equal(t, "orders", l.Orders, 3000)

	bodies := map[string]string{}
	var distinct, compressed bytes.Buffer
	for _, e := range l.Events {
		body := l.Body(e)
		var event struct{ ID string }
		Must(t, json.Unmarshal(body, &event))
		if first, seen := bodies[event.ID]; seen {
			Equal(t, "a duplicate", string(body), first)
			continue
		}
		bodies[event.ID] = string(body)
		distinct.Write(body)
	}
	Equal(t, "distinct events", len(bodies), l.Distinct)
	if size := distinct.Len() / l.Distinct; size < 1900 || size > 2200 {
		t.Errorf("an event has %d bytes", size)
	}

	writer, err := flate.NewWriter(&compressed, flate.DefaultCompression)
	Must(t, err)
	_, err = writer.Write(distinct.Bytes())
	Must(t, err)
	Must(t, writer.Close())
	if ratio := distinct.Len() / compressed.Len(); ratio > 5 {
		t.Errorf("the events compress %d times", ratio)
	}
}

func TestAHotLoadSpendsATenthOnTenOrders(t *testing.T) {
	l := New(1, 10_000, true)
	hot := 0
	for _, e := range l.Events {
		if e.Order < hotOrders {
			hot++
		}
	}
	if hot < 1000 || hot > 1100 {
		t.Errorf("%d of 10,000 deliveries name the ten orders", hot)
	}
}
