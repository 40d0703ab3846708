package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
)

func TestParse_NamesWhatPastingBrought(t *testing.T) {
	for content, want := range map[string]string{
		"```yaml\nmode: test\n```\n":   "which are Markdown's",
		"orders:\n\tunknown: create\n": "indent with spaces",
	} {
		if _, err := config.Parse("f.yaml", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", content, err, want)
		}
	}
}

func TestParse_TakesAZoneWithoutItsColon(t *testing.T) {
	cfg, err := config.Parse("f.yaml", []byte("endpoints: {e: {provider: hmac}}\n"+
		"tokens: {shop: {scopes: [read], secrets: [{env: T, not_after: '2027-01-31T05:00:00+0500'}]}}"))
	if err != nil {
		t.Fatal(err)
	}
	if got := cfg.Tokens["shop"].Secrets[0].NotAfter; !got.Equal(time.Date(2027, 1, 31, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("got %v", got)
	}
}
