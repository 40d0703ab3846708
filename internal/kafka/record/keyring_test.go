package record_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka/record"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

const (
	oldKey = "0123456789abcdef0123456789abcdef"
	newKey = "fedcba9876543210fedcba9876543210"

	// Topics hold records of this form, so it may never change. The key's id and the seal were computed
	// apart from this package, with Python's hmac.
	goldenBody    = `{"id": "evt_1"}`
	goldenHeaders = `tillwire-format=1
tillwire-key=069829df3b8f
tillwire-kind=webhook
tillwire-endpoint=shop
tillwire-source=psp
tillwire-received-at=2027-01-05T10:00:00.123456Z
X-Signature=abc
X-Timestamp=1799143200
tillwire-seal=146514742054453565062d64bac254498141f01ac449538146e210291a9e39b8`
)

var golden = record.Record{
	Kind: record.Webhook, Endpoint: "shop", Source: "psp", Body: []byte(goldenBody),
	ReceivedAt: time.Date(2027, 1, 5, 10, 0, 0, 123456000, time.UTC),
	Header:     http.Header{"X-Timestamp": {"1799143200"}, "X-Signature": {"abc"}},
}

func keyring(t testing.TB, keys string) *record.Keyring {
	t.Helper()
	ring, err := record.KeyringFromEnv(config.Env{config.SealKeys: keys})
	Must(t, err)
	return ring
}

func stored(headers, body string) *kgo.Record {
	r := &kgo.Record{Value: []byte(body)}
	for line := range strings.SplitSeq(headers, "\n") {
		name, value, _ := strings.Cut(line, "=")
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
	}
	return r
}

func text(r *kgo.Record) string { return fmt.Sprintf("%q %q", r.Headers, r.Value) }

func TestTheStoredFormat(t *testing.T) {
	ring, elsewhere := keyring(t, oldKey), golden
	elsewhere.ReceivedAt = golden.ReceivedAt.In(time.FixedZone("", 5*3600))
	sealed := ring.Seal("raw", "A", elsewhere)
	Equal(t, "sealed", text(sealed), text(stored(goldenHeaders, goldenBody)))
	Equal(t, "topic and key", sealed.Topic+" "+string(sealed.Key), "raw A")
	True(t, "an empty key is none", ring.Seal("raw", "", golden).Key == nil)

	opened, err := ring.Open(stored(goldenHeaders, goldenBody))
	Must(t, err)
	Equal(t, "opened", fmt.Sprint(opened), fmt.Sprint(golden))
}

func TestTheBasicAuthFlagCannotBeForged(t *testing.T) {
	ring, authenticated, spoofed := keyring(t, oldKey), golden, golden
	authenticated.BasicAuthOK = true
	spoofed.Header = http.Header{}
	spoofed.Header.Set("tillwire-vouched", "true") // as a request's header, kept by an endpoint's settings
	for _, r := range []record.Record{authenticated, spoofed} {
		opened, err := ring.Open(ring.Seal("raw", "A", r))
		Must(t, err)
		Equal(t, "opened", fmt.Sprint(opened), fmt.Sprint(r))
	}
	_, err := ring.Open(stored(strings.Replace(goldenHeaders, "X-Signature", "tillwire-vouched=true\nX-Signature", 1), goldenBody))
	Equal(t, "a flag that was added on the topic", err, record.ErrBadSeal)
}

func TestATraceIsSealedWhereEarlierReadersTakeAProvidersHeaders(t *testing.T) {
	ring, traced, spoofed := keyring(t, oldKey), golden, golden
	traced.Trace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	spoofed.Header = http.Header{}
	spoofed.Header.Set("traceparent", traced.Trace)
	for _, r := range []record.Record{traced, spoofed} {
		opened, err := ring.Open(ring.Seal("raw", "A", r))
		Must(t, err)
		Equal(t, "opened", fmt.Sprint(opened), fmt.Sprint(r))
	}
	headers, plain := ring.Seal("raw", "A", traced).Headers, ring.Seal("raw", "A", golden).Headers
	const fixed = 6
	Equal(t, "the fixed headers", headers[:fixed], plain[:fixed])
	Equal(t, "the next and the last", headers[fixed].Key+" "+headers[len(headers)-1].Key, "traceparent tillwire-seal")
}

func TestNoChangedRecordOpens(t *testing.T) {
	ring := keyring(t, oldKey)
	refused := func(headers, body string, want error) {
		t.Helper()
		opened, err := ring.Open(stored(headers, body))
		if err == nil || want != nil && !errors.Is(err, want) || opened.Body != nil {
			t.Errorf("got error %v, want %v, for\n%s\n%s", err, want, headers, body)
		}
	}
	flipped := func(s string, at int) string { return s[:at] + string(s[at]^1) + s[at+1:] }
	for at := range goldenHeaders {
		refused(flipped(goldenHeaders, at), goldenBody, nil)
	}
	for at := range goldenBody {
		refused(goldenHeaders, flipped(goldenBody, at), record.ErrBadSeal)
	}
	lines := strings.Split(goldenHeaders, "\n")
	for at := range lines {
		refused(strings.Join(lines[:at], "\n"), goldenBody, record.ErrBadSeal)
		refused(strings.Join(slices.Concat(lines[:at], lines[at+1:]), "\n"), goldenBody, nil)
		refused(strings.Join(slices.Concat(lines[:at+1], lines[at:]), "\n"), goldenBody, nil)
	}
	for _, change := range []struct {
		old, replacement string
		want             error
	}{
		{"format=1", "format=2", record.ErrUnknownFormat},
		{"key=", "key=0", record.ErrUnknownKey},
		{"tillwire-key=", "other=0", record.ErrBadSeal}, // no Tillwire wrote this, so it must not stop a partition
		{"=abc", "a=bc", record.ErrBadSeal},
		{"X-Signature=abc\nX-Timestamp=1799143200", "X-Timestamp=1799143200\nX-Signature=abc", record.ErrBadSeal},
	} {
		refused(strings.Replace(goldenHeaders, change.old, change.replacement, 1), goldenBody, change.want)
	}
}

func TestTheFirstKeySealsAndAllOpen(t *testing.T) {
	for _, test := range []struct {
		writer, reader string
		want           error
	}{
		{oldKey + "," + newKey, oldKey, nil},
		{newKey + "," + oldKey, oldKey + ", " + newKey + "\r\n", nil},
		{oldKey, newKey + "," + oldKey, nil},
		{newKey + "," + oldKey, oldKey, record.ErrUnknownKey},
	} {
		_, err := keyring(t, test.reader).Open(keyring(t, test.writer).Seal("raw", "", golden))
		ErrorIs(t, fmt.Sprintf("%+v", test), err, test.want)
	}
}

func TestAWeakKeyIsRefusedAndNotEchoed(t *testing.T) {
	for keys, want := range map[string]string{"": "is empty or not set", oldKey + ",": "item 2 is empty", oldKey + "," + oldKey[:31]: "key 2 is shorter"} {
		_, err := record.KeyringFromEnv(config.Env{config.SealKeys: keys})
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, oldKey[:8]) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Without the key, nothing opens but the record that was sealed.
func FuzzOpen(f *testing.F) {
	f.Add(goldenHeaders, goldenBody)
	f.Add("tillwire-format=1\ntillwire-seal=", "")
	for _, text := range hostile.Texts(hostile.SeedBytes) {
		f.Add(strings.Replace(goldenHeaders, "\ntillwire-seal", "\n"+text+"\ntillwire-seal", 1), goldenBody)
		f.Add("tillwire-format="+text, text)
	}
	ring := keyring(f, oldKey)
	f.Fuzz(func(t *testing.T, headers, body string) {
		record := stored(headers, body)
		hostile.Usual.Check(t, "Open", len(headers)+len(body), func() { _, _ = ring.Open(record) })
		if _, err := ring.Open(stored(headers, body)); err == nil {
			Equal(t, "what opened", text(stored(headers, body)), text(stored(goldenHeaders, goldenBody)))
		} else {
			True(t, "the error is short", len(err.Error()) < 250)
		}
	})
}
