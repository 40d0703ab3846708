package format_test

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store/format"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// golden returns a file of testdata without its indentation. Stored rows and records have these forms, so add
// to a golden file, but never change or remove what it has.
func golden(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	Must(t, err)
	var compact bytes.Buffer
	Must(t, json.Compact(&compact, text))
	return compact.String()
}

// unsetFields names the fields that are zero in all of some values, and so are not covered by a golden file.
func unsetFields(path string, values ...reflect.Value) (unset []string) {
	var set []reflect.Value
	for _, value := range values {
		switch {
		case value.IsZero():
		case value.Kind() == reflect.Slice:
			for _, element := range value.Seq2() {
				set = append(set, element)
			}
		default:
			set = append(set, reflect.Indirect(value))
		}
	}
	if len(set) == 0 {
		return []string{path}
	}
	if set[0].Kind() != reflect.Struct {
		return nil
	}
	for field := range set[0].Type().Fields() {
		var inner []reflect.Value
		for _, value := range set {
			inner = append(inner, value.FieldByIndex(field.Index))
		}
		if field.IsExported() {
			unset = append(unset, unsetFields(path+"."+field.Name, inner...)...)
		}
	}
	return unset
}

func TestFactsKeepTheirStoredForm(t *testing.T) {
	stored := golden(t, "facts.json")
	facts, err := format.DecodeFacts(stored)
	Must(t, err)
	Equal(t, "encoded again", format.EncodeFacts(facts), stored)
	Equal(t, "fields without an example", unsetFields("", reflect.ValueOf(facts)), nil)
	for _, kind := range payment.Kinds() {
		Contains(t, "the golden file", stored, `"kind":"`+string(kind)+`"`)
	}
}

func TestAnOrderKeepsItsStoredForm(t *testing.T) {
	stored := golden(t, "order.json")
	internal, err := format.DecodeOrder(stored)
	Must(t, err)
	Equal(t, "encoded again", format.EncodeOrder(&internal), stored)
	Equal(t, "fields without an example", unsetFields("", reflect.ValueOf(internal)), []string{".Reviews.Cause"})
}

func TestACheckpointKeepsItsStoredForm(t *testing.T) {
	stored := golden(t, "checkpoint.json")
	checkpoint, err := format.DecodeCheckpoint([]byte(stored))
	Must(t, err)
	Equal(t, "encoded again", string(format.EncodeCheckpoint(checkpoint)), stored)
	Equal(t, "fields without an example", unsetFields("", reflect.ValueOf(checkpoint)), []string{".Terms.Detail", ".Terms.Amendments.Author.Note"})
}

func TestLocalEventsKeepTheirStoredForm(t *testing.T) {
	var events []event.Event
	for _, kind := range []event.Kind{event.KindReport, event.KindTerms, event.KindDecision, event.KindAttachment, event.KindCall, event.KindImport} {
		stored := golden(t, "event-"+string(kind)+".json")
		e, err := format.DecodeLocalEvent([]byte(stored))
		Must(t, err)
		Equal(t, "kind", e.Kind, kind)
		encoded, err := format.EncodeLocalEvent(&e)
		Must(t, err)
		Equal(t, "encoded again", string(encoded), stored)
		e.Terms, e.Decision, e.Report = nil, nil, nil // the tests above cover their fields
		events = append(events, e)
	}
	Equal(t, "fields without an example", unsetFields("", reflect.ValueOf(events)), []string{".Position", ".Trace", ".Report", ".Lookup", ".Terms", ".Decision", ".Displaced"})
}

func TestWhatANewerVersionAddedIsRefused(t *testing.T) {
	call := golden(t, "event-call.json")
	for name, change := range map[string][2]string{
		"a field":         {`"type"`, `"tenant":"x","type"`},
		"a nested field":  {`"memo"`, `"fee":1,"memo"`},
		"a kind of fact":  {`"kind":"claim"`, `"kind":"tip"`},
		"a stage":         {`"stage":"pending"`, `"stage":"frozen"`},
		"a kind of event": {`"terms"`, `"decision":{},"terms"`},
	} {
		_, err := format.DecodeLocalEvent([]byte(strings.Replace(call, change[0], change[1], 1)))
		ErrorIs(t, name, err, format.ErrNewer)
	}
}

func BenchmarkFacts(b *testing.B) {
	stored := golden(b, "facts.json")
	b.ReportAllocs()
	for b.Loop() {
		facts, err := format.DecodeFacts(stored)
		Must(b, err)
		format.EncodeFacts(facts)
	}
}

func BenchmarkOrder(b *testing.B) {
	stored := golden(b, "order.json")
	b.ReportAllocs()
	for b.Loop() {
		internal, err := format.DecodeOrder(stored)
		Must(b, err)
		format.EncodeOrder(&internal)
	}
}
