package auth_test

import (
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/config"
)

func TestLoad_NamesWhatIsWrongWithAToken(t *testing.T) {
	const value = "0123456789abcdef0123456789abcdef"
	env := config.Env{config.AdminToken: value, "SAME": value, "SHORT": "short", "GOOD": value + "1"}
	for tokens, want := range map[string]string{
		`{shop: {scopes: [write], secrets: [{env: GOOD}]}}`:          "test.yaml:2: tokens.shop.scopes must list one or more of",
		`{shop: {secrets: [{env: GOOD}]}}`:                           "tokens.shop.scopes must list",
		`{shop: {scope: read, secrets: [{env: GOOD}]}}`:              `"scope"`,
		`{shop: {scopes: [read]}}`:                                   "tokens.shop.secrets must list",
		`{shop: {scopes: [read], secrets: [{env: a` + value + `}]}}`: "not the secret itself",
		`{admin: {scopes: [read], secrets: [{env: GOOD}]}}`:          "tokens.admin is the name of TILLWIRE_ADMIN_TOKEN",
		`{"a b": {scopes: [read], secrets: [{env: GOOD}]}}`:          `tokens has "a b"`,
		`{shop: {scopes: [read], secrets: [{env: UNSET}]}}`:          "token shop: the environment variable UNSET is empty",
		`{shop: {scopes: [read], secrets: [{env: SHORT}]}}`:          "token shop: SHORT is shorter than 16",
		`{shop: {scopes: [read], secrets: [{env: SAME}]}}`:           "SAME holds the same value as TILLWIRE_ADMIN_TOKEN",
	} {
		cfg, err := config.Parse("test.yaml", []byte("endpoints: {a: {provider: hmac}}\ntokens: "+tokens))
		if err == nil {
			_, err = auth.Load(cfg, env)
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), value) {
			t.Errorf("%s: got %v, want %q and no secret", tokens, err, want)
		}
	}
}
