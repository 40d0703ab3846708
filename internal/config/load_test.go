package config_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tillwire/tillwire/internal/config"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const sample = `mode: test
kafka:
  partitions: 10
  retention: 3d
ingest:
  refusal_rate: 0.5
endpoints:
  shop:
    provider: hmac
    tolerance: 5m
    labels: {tier: gold}
    secrets:
      - env: SHOP_SECRET
        not_after: 2027-01-31T00:00:00Z
`

// settings stand in for a provider's.
type settings struct {
	config.Signed `yaml:",inline"`
	Tolerance     config.Duration   `yaml:"tolerance"`
	Labels        map[string]string `yaml:"labels"`
}

func parse(text string) (*config.Config, map[string]settings, error) {
	cfg, err := config.Parse("f.yaml", []byte(text))
	if err != nil {
		return nil, nil, err
	}
	endpoints := map[string]settings{}
	for _, endpoint := range cfg.Endpoints {
		if endpoints[endpoint.Name], err = config.Settings(endpoint, settings{}); err != nil {
			return nil, nil, err
		}
	}
	return cfg, endpoints, nil
}

// edited returns the sample with pairs of old and new text replaced.
func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }

func TestAFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(edited("\n", "\r\n"))
		Must(t, err)
		return text
	}
	for name, text := range map[string]string{
		"plain":              sample,
		"a BOM":              "\uFEFF" + sample,
		"CRLF":               edited("\n", " # é\r\n"),
		"UTF-16LE":           utf16(unicode.LittleEndian),
		"UTF-16BE":           utf16(unicode.BigEndian),
		"no last line end":   strings.TrimSpace(sample),
		"document markers":   "%YAML 1.2\n---\n" + sample + "...\n",
		"letter case":        edited("test", "Test", "hmac", "HMAC"),
		"quotes":             edited("test", `"test"`, "3d", "'3d'", "10", `"10"`, "2027", `"2027`, "00Z", `00Z"`),
		"a leading zero":     edited("10", "010"),
		"other units":        edited("3d", "72h", "5m", "300s", "T00:00:00Z", "T05:00:00+05:00"),
		"a space in a time":  edited("T00:00:00Z", " 00:00:00+00:00"),
		"a section left out": sample + "orders:\n  # unknown: create\n",
	} {
		t.Run(name, func(t *testing.T) {
			cfg, endpoints, err := parse(text)
			Must(t, err)
			want, shop := config.Default(), endpoints["shop"]
			want.Mode, want.Ingest.RefusalRate, want.Endpoints = "test", 0.5, cfg.Endpoints
			want.Kafka.Partitions, want.Kafka.Retention.Duration = 10, 72*time.Hour
			want.Retention.Events.Duration, want.Retention.Rejections.Duration, want.Retention.Reviews.Duration = 90*day, 30*day, 365*day
			Equal(t, "config", fmt.Sprint(*cfg), fmt.Sprint(want))
			Equal(t, "endpoint", fmt.Sprintln(shop.Provider, shop.Tolerance, shop.Labels, shop.Secrets[0].Env, shop.Secrets[0].NotAfter),
				"hmac 5m0s map[tier:gold] SHOP_SECRET 2027-01-31 00:00:00 +0000 UTC\n")
		})
	}
}

// A value that is matched against a provider's text must not pass through a number.
func TestTextStaysAsWritten(t *testing.T) {
	for _, text := range []string{"007", "1.10", "0x1F", "1_000", "+44", "12345678901234567890123", "1e3", "no", "true"} {
		_, endpoints, err := parse(edited("gold", text))
		Must(t, err)
		Equal(t, "label", endpoints["shop"].Labels["tier"], text)
	}
}

func TestAnchorsShareSettings(t *testing.T) {
	_, endpoints, err := parse(`
kafka: {retention: &long 2h}
endpoints:
  z: &base
    provider: &kind hmac
    tolerance: *long
    secrets: &keys [{env: ONE}]
  copy: *base
  merged:
    <<: *base
    tolerance: 1m
  late: {tolerance: 1s, <<: *base}
  parts: {provider: *kind, secrets: *keys}
`)
	Must(t, err)
	for name, tolerance := range map[string]time.Duration{
		"z": 2 * time.Hour, "copy": 2 * time.Hour, "merged": time.Minute,
		"late": time.Second, "parts": 0,
	} {
		got := endpoints[name]
		Equal(t, name, fmt.Sprintln(got.Provider, got.Secrets[0].Env, got.Tolerance), fmt.Sprintln("hmac ONE", tolerance))
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for _, test := range []struct{ old, replacement, want string }{
		{"mode", "mood", `f.yaml:1: unknown field "mood"`},
		{"mode", "Mode", `f.yaml:1: unknown field "Mode"`},
		{"partitions", "shards", `f.yaml:3: unknown field "shards"`},
		{"tolerance", "leeway", `f.yaml:10: unknown field "leeway"`},
		{"not_after", "not_afer", `f.yaml:14: unknown field "not_afer"`},
		{"test", "sandbox", "f.yaml:1: mode must be live or test"},
		{"test", "test\nmode: live", `f.yaml:2: mapping key "mode" already defined`},
		{"10", "many", "f.yaml:3: expected a whole number here"},
		{"10", "1.500", "f.yaml:3: expected a whole number here"},
		{"10", "0", "f.yaml:3: kafka.partitions must be from 1 to 1000"},
		{"0.5", "0,5", "f.yaml:6: expected a number here"},
		{"5m", "300", "f.yaml:10: expected a duration"},
		{"T00:00:00Z", "", "f.yaml:14: expected a time with its zone"},
		{"{tier: gold}", "[gold]", "f.yaml:11: "},
		{"    provider: hmac\n", "", "f.yaml:9: endpoints.shop.provider is missing"},
		{"shop", "my shop", `endpoints has "my shop", but a name takes`},
		{"shop", "tillwire", `and is not "tillwire"`},
		{"  retention", "\tretention", "f.yaml:4: "},
		{"mode: ", "mode:\u00a0", "the file has no-break spaces"},
		{"endpoints:", "---\nendpoints:", "f.yaml: must hold one YAML document"},
		{sample, "# nothing yet\n", "f.yaml: must hold one YAML document"},
		{sample, "mode: test", "f.yaml: endpoints must name at least one endpoint"},
		{sample, "endpoints: {shop: }", "endpoints.shop.provider is missing"},
	} {
		if _, _, err := parse(edited(test.old, test.replacement)); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%q for %q: got %v, want %s", test.replacement, test.old, err, test.want)
		}
	}
}

func TestAPastedSecretIsRefusedAndNeverEchoed(t *testing.T) {
	hex := strings.Repeat("c0ffee42", 8)
	for _, secret := range []string{"whsec_opensesame", "sk_test_opensesame", hex, strings.ToUpper(hex), "T3BlblNlc2FtZU9wZW5TZXNhbWU="} {
		for _, place := range [][2]string{
			{"SHOP_SECRET", "%s"}, {"env: SHOP_SECRET", "value: %s"}, {"env: SHOP_SECRET", "%s: x"}, {"SHOP_SECRET", `"%s`},
			{"SHOP_SECRET", "*%s"}, {"5m", "%s"}, {"10", "%s"}, {"test", "%s"}, {"{tier: gold}", "%s"},
			{sample, "endpoints: {a: {provider: hmac, secrets: [%s]}}"}, {sample, "endpoints: {a: {provider: hmac, secrets: [{%s}]}}"},
			{sample, "SHOP_SECRET=%s"},
		} {
			_, _, err := parse(edited(place[0], fmt.Sprintf(place[1], secret)))
			if err == nil || strings.Contains(err.Error(), secret[8:16]) {
				t.Errorf("%s as %q: got %v", secret, place[1], err)
			}
		}
	}
}

func TestAVariableMayHaveAnyOrdinaryName(t *testing.T) {
	for _, name := range []string{"stripe_secret", "SK_LIVE", "WHSEC_2027", "STRIPEWEBHOOKSECRETPRODUCTION", "SHOP_2_WEBHOOK_SECRET_20270131"} {
		_, endpoints, err := parse(edited("SHOP_SECRET", name))
		Must(t, err)
		Equal(t, "variable", endpoints["shop"].Secrets[0].Env, name)
	}
}

// Any file is either refused by its name, or has endpoints.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("endpoints:\n  a: &a {provider: !!str hmac, secrets: [{env: A}], tolerance: &t 1s}\n  b: {<<: *a, source: *t}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, endpoints, err := parse(text); err != nil {
			True(t, "the error begins with the file", strings.HasPrefix(err.Error(), "f.yaml:"))
		} else {
			True(t, "there are endpoints", len(endpoints) > 0)
		}
	})
}
