package endpoint_test

import (
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

func TestMistakesInReconciliationsSettingsAreNamed(t *testing.T) {
	shop := func(keys string) string { return "endpoints: {shop: {secrets: [{env: S}], " + keys + "}}" }
	stripe := func(api string) string { return shop("provider: stripe, api: {" + api + "}") }
	for file, want := range map[string]string{
		shop("provider: stripe, confirm: true"):                      "shop.confirm needs api",
		shop("provider: hmac, api: {key_env: KEY}"):                  `unknown field "api"`,
		shop("provider: click, service_id: 1, api: {key_env: KEY}"):  "api.merchant_user_id must be",
		stripe("key_env: sk_live_pasted"):                            "api.key_env must be the name",
		stripe("key_env: KEY, base_url: 'http://api.example'"):       "api.base_url must be an https URL",
		stripe("key_env: KEY, base_url: 'https://u:pasted@example'"): "api.base_url must be an https URL",
		stripe("key_env: KEY, rate: -1"):                             "api.rate must be",
		stripe("key_env: KEY, burst: 1"):                             `unknown field "burst"`,
		stripe("key_env: KEY"):                                       "endpoint shop: the environment variable KEY is empty",
		"reconcile: {interval: 0s}\n" + shop("provider: hmac"):       "reconcile.interval must be",
		"reconcile: {stuck_after: 20d}\n" + shop("provider: hmac"):   "reconcile.give_up_after must be",
	} {
		cfg, err := config.Parse("test.yaml", []byte(file))
		var set endpoint.Set
		if err == nil {
			set, err = endpoint.NewSet(cfg)
		}
		if err == nil {
			_, err = set["shop"].Connect(config.Env{}, nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "pasted") {
			t.Errorf("%s: got %v, want an error with %q", file, err, want)
		}
	}
}
