package main

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
	"github.com/tillwire/tillwire/internal/provider/square/squaretest"
	"github.com/tillwire/tillwire/internal/store/format"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const everyProvider = `
endpoints:
  stripe: {provider: stripe, secrets: [{env: STRIPE}, {env: OLD, not_after: 2020-01-01T00:00:00Z}]}
  hmac: {provider: hmac, secrets: [{env: HMAC}]}
  standard: {provider: standard, secrets: [{env: STANDARD}]}
  razorpay: {provider: razorpay, secrets: [{env: RAZORPAY}]}
  adyen: {provider: adyen, capture: automatic, secrets: [{env: ADYEN}], basic_auth: {username: adyen, passwords: [{env: PASSWORD}]}}
  payme: {provider: payme, secrets: [{env: PAYME}]}
  mollie: {provider: mollie, secrets: [{env: MOLLIE}]}
  square: {provider: square, url: "https://shop.example/webhooks/square", secrets: [{env: SQUARE}]}
  click: {provider: click, service_id: 7, tolerance: 5m, secrets: [{env: CLICK}]}
`

// A bench makes requests as each provider would, and has them verified.
type bench struct {
	*testing.T
	env       config.Env
	endpoints endpoint.Set
}

func newBench(t *testing.T, moreEndpoints ...string) bench {
	b := bench{T: t, env: config.Env{config.File: FileHolding(t, everyProvider+strings.Join(moreEndpoints, "\n"))}}
	for _, name := range strings.Fields("STRIPE OLD HMAC STANDARD RAZORPAY ADYEN PASSWORD PAYME CLICK MOLLIE SQUARE") {
		b.env[name] = provider.NewSecret()
	}
	cfg, err := config.Load(b.env[config.File])
	Must(t, err)
	b.endpoints, err = endpoint.NewSet(cfg)
	Must(t, err)
	return b
}

func (b bench) request(name, secret string) (message provider.Message) {
	step := provider.Step{EventID: "evt_1", Type: provider.PaymentSucceeded, Order: "A/é", Payment: "pay_1", Amount: 5000, Currency: "USD", At: time.Now()}
	var err error
	if e := b.endpoints[name]; e.Webhook != nil {
		message, err = e.Webhook.Simulate(step, secret, time.Now())
		Must(b, err)
	} else {
		_, _ = e.Sync.Simulate(step, secret, func(first provider.Message) ([]byte, error) {
			message = first
			return nil, io.EOF
		})
	}
	if name == "adyen" {
		(&http.Request{Header: message.Header}).SetBasicAuth("adyen", b.env["PASSWORD"])
	}
	return message
}

// expect verifies a request, which must be rejected for the cause, or be valid if there is none.
func (b bench) expect(name string, message provider.Message, cause, text string, flags ...string) verified {
	b.Helper()
	headers := bytes.NewBufferString("POST /webhooks/" + name + " HTTP/1.1\r\nHost: shop\r\n")
	Must(b, message.Header.Write(headers))
	out, err := runIn(b.T, b.env, append([]string{"verify", FileHolding(b, string(message.Body)), "--json", "--endpoint", name,
		"--headers", FileHolding(b, headers.String())}, flags...)...)
	var result verified
	if json.Unmarshal([]byte(out), &result) != nil {
		b.Fatalf("%s: %v", name, err)
	}
	Equal(b, name+": cause", string(result.Signature.Cause), cause)
	Equal(b, name+": succeeds", err == nil, cause == "")
	Equal(b, name+": has a fix", result.Signature.Fix != "", cause != "")
	expectAll(b.T, result.Signature.Detail+result.Signature.Fix, text)
	for variable, secret := range b.env {
		NotContains(b, "prints "+variable, out, secret)
	}
	return result
}

func TestVerifyKnowsEveryProvider(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	for name, e := range b.endpoints {
		variable := strings.ToUpper(name)
		good := b.request(name, b.env[variable])
		result := b.expect(name, good, "", variable)
		if e.Webhook != nil {
			Equal(t, name+": order", strings.Join(result.Events[0].Orders, ""), "A/é")
			True(t, name+": has the amount", slices.ContainsFunc(result.Events[0].Facts, func(f format.Fact) bool { return f.Amount == 5000 }))
		}
		b.expect(name, b.request(name, provider.NewSecret()), "wrong_secret", variable)
		b.expect(name, b.request(name, b.env["OLD"]), map[bool]string{true: "retired_secret", false: "other_endpoint"}[name == "stripe"], "OLD")

		if name == "adyen" || name == "click" { // their signatures are in the body
			b.expect(name, provider.Message{Header: good.Header, Body: []byte("{}")}, "malformed", "signs fields")
		} else {
			b.expect(name, provider.Message{Body: good.Body}, "missing", "The request ")
		}
		if name != "payme" && name != "adyen" { // a mark before their bodies does no harm
			b.expect(name, provider.Message{Header: good.Header, Body: append([]byte("\ufeff"), good.Body...)}, "changed_body", "byte order mark")
		}
		if !slices.Contains([]string{"adyen", "payme", "razorpay", "mollie", "square"}, name) { // these sign no time
			b.expect(name, good, "clock", "tolerance", "--at", "2h")
		}
	}
}

func TestVerifyProvesWhatWasDoneToABody(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	const compact = `{"id":"e","type":"payment.failed","order_id":"A/é, <1>: 😀"}`
	const pretty = "{\n  \"id\": \"e\",\n  \"type\": \"payment.failed\",\n  \"order_id\": \"A/é, <1>: 😀\"\n}"
	for _, test := range []struct{ signed, saved, want string }{
		{compact, compact + "\r\n", "matches without the line end"},
		{compact + "\n", compact, "matches with a line end"},
		{compact, pretty + "\n", "matches as compact JSON."},
		{pretty, compact, "indented by two spaces"},
		{pretty, strings.ReplaceAll(pretty, "\n", "\r\n") + "\r\n", "with LF for CRLF, without the line end"},
		{`{"id": "e", "type": "payment.failed", "order_id": "A/\u00e9, <1>: \ud83d\ude00"}`, compact, `a space after each comma and colon, with \u escapes`},
		{strings.NewReplacer("/", `\/`, "é", `\u00e9`, "😀", `\ud83d\ude00`).Replace(compact), pretty, `compact JSON, with \/ for /`},
		{compact, strings.ReplaceAll(compact, "<", `\u003c`), "no needless escapes"},
	} {
		header, err := signature.Sign(signature.HMAC{}, b.env["HMAC"], signature.Message{Time: time.Now(), Body: []byte(test.signed)})
		Must(t, err)
		result := b.expect("hmac", provider.Message{Header: header, Body: []byte(test.saved)}, "changed_body", test.want)
		Equal(t, "order", result.Events[0].Orders[0], "A/é, <1>: 😀")
	}
	forged := b.request("hmac", b.env["HMAC"])
	forged.Body = bytes.Replace(forged.Body, []byte("5000"), []byte("1"), 1)
	b.expect("hmac", forged, "wrong_secret", "changed beyond repair")
}

func TestVerifyNamesMistakesInTheSetUp(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	body := b.request("hmac", b.env["HMAC"]).Body
	signed := func(scheme signature.HMAC, at time.Time) provider.Message {
		header, err := signature.Sign(scheme, b.env["HMAC"], signature.Message{Time: at, Body: body})
		Must(t, err)
		return provider.Message{Header: header, Body: body}
	}
	now, then := time.Now(), time.Date(2025, 1, 5, 10, 0, 0, 0, time.UTC)
	b.expect("hmac", signed(signature.HMAC{}, then), "clock", "signed at 2025-01-05T10:00:00Z. That is 7m before", "--at", "2025-01-05T10:07:00Z")
	b.expect("hmac", signed(signature.HMAC{}, then), "clock", "That is 1h after", "--at", "2025-01-05T09:00:00Z")
	b.expect("hmac", signed(signature.HMAC{}, then), "", "HMAC", "--at", "2025-01-05T10:01:00Z")
	b.expect("hmac", signed(signature.HMAC{}, time.Unix(now.UnixMilli(), 0)), "clock", "milliseconds")
	b.expect("hmac", signed(signature.HMAC{Base64: true}, now), "other_scheme", "encoding: base64, timestamp_header: X-Webhook-Timestamp")
	b.expect("hmac", signed(signature.HMAC{SignatureHeader: "X-Hub", Prefix: "sha256=", BodyOnly: true}, now), "other_scheme",
		`{provider: hmac, signature_header: X-Hub, signature_prefix: "sha256=", encoding: hex, body_only: true}`)
	b.expect("hmac", signed(signature.HMAC{}, now), "malformed", "X-Webhook-Signature", "-H", "x-webhook-signature: 12,z")
	b.expect("hmac", b.request("stripe", b.env["STRIPE"]), "other_endpoint", "/webhooks/stripe")
	b.expect("stripe", b.request("stripe", "whsec_"+b.env["STRIPE"]), "mangled_secret", "whsec_ before it")
	b.expect("razorpay", b.request("razorpay", b.env["RAZORPAY"]+"\n"), "mangled_secret", "line end")

	payme := b.request("payme", b.env["PAYME"])
	(&http.Request{Header: payme.Header}).SetBasicAuth("someone", b.env["PAYME"])
	b.expect("payme", payme, "login", "user name")
	adyen := b.request("adyen", b.env["ADYEN"])
	b.expect("adyen", provider.Message{Body: adyen.Body}, "login", "has no Basic auth")
	b.expect("adyen", adyen, "login", "is not the endpoint's", "-H", "Authorization: Basic YTpi")
	out, err := runIn(t, b.env, "verify", FileHolding(t, string(adyen.Body)), "--endpoint", "adyen")
	Must(t, err)
	expectAll(t, out, "basic_auth is untried")

	good := b.request("stripe", b.env["STRIPE"])
	b.env = maps.Clone(b.env)
	b.env["STRIPE"] = `"` + b.env["STRIPE"] + `"`
	b.expect("stripe", good, "mangled_secret", "quotation marks")
}

func TestVerifyFindsTheURLThatSquareSigned(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	body := string(b.request("square", b.env["SQUARE"]).Body)
	for url, flags := range map[string][]string{
		"https://shop.example/webhooks/square/":     nil,
		"http://shop.example/webhooks/square":       nil,
		"https://www.shop.example/webhooks/square":  nil,
		"https://pay.example/hooks/webhooks/square": {"-H", "X-Forwarded-Host: pay.example, inner", "-H", "X-Forwarded-Prefix: /hooks"},
		"https://pay.example:8443/square?shop=1":    {"--url", "https://pay.example:8443/square?shop=1"},
	} {
		b.expect("square", squaretest.Signed(b.env["SQUARE"], url, body), "wrong_setting", "Set the endpoint's url to "+url+",", flags...)
	}
}

func TestVerifyNeedsNoSecretForPayPal(t *testing.T) {
	t.Parallel()
	keys := paypaltest.Settings(t.TempDir())
	b := newBench(t, "  paypal: {provider: paypal, "+keys+"}", "  other: {provider: paypal, "+strings.Replace(keys, paypaltest.WebhookID, "OTHER", 1)+"}")
	good := b.request("paypal", "")
	b.expect("paypal", good, "", "needs no secret")
	b.expect("paypal", provider.Message{Header: good.Header, Body: append(good.Body, '\n')}, "changed_body", "without the line end")
	b.expect("paypal", provider.Message{Body: good.Body}, "missing", "Paypal-Transmission-Sig")
	b.expect("paypal", paypaltest.Signed("WEBHOOK_ID", string(good.Body)), "wrong_setting", "simulator")
	b.expect("paypal", b.request("other", ""), "other_endpoint", "/webhooks/other")
	b.expect("paypal", paypaltest.Signed("UNKNOWN", string(good.Body)), "wrong_secret", "webhook's id")
}

func TestVerifyTakesASecretPathFromTheURL(t *testing.T) {
	t.Parallel()
	b := newBench(t, "  classic: {provider: mollie, classic: true, secrets: [{env: MOLLIE}], api: {key_env: KEY}}")
	const url = "https://shop.example/webhooks/classic/"
	call := provider.Message{Body: []byte("id=tr_1")}
	Equal(t, "looks up", b.expect("classic", call, "", "MOLLIE", "--url", url+b.env["MOLLIE"]).Events[0].Lookup, "tr_1")
	b.expect("classic", call, "wrong_secret", "MOLLIE", "--url", url+"guess")
	b.expect("classic", call, "missing", "--url")
}

func TestVerifyRefusesWhatItCannotJudge(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	body := FileHolding(t, `{"id":"e","type":"payment.succeeded","order_id":"A"}`)
	for want, arguments := range map[string][]string{
		"--endpoint must name one": {body},
		"ingest answers 413":       {FileHolding(t, strings.Repeat(" ", 1<<20+1)), "--endpoint", "hmac"},
		"line 2 is not":            {body, "--endpoint", "hmac", "--headers", FileHolding(t, "A: b\nno header\n")},
		"would quarantine":         {body, "--endpoint", "hmac", "--unsigned"},
	} {
		if _, err := runIn(t, b.env, append([]string{"verify"}, arguments...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTheMappingInTheDocsGivesWhatTheySay(t *testing.T) {
	page, err := os.ReadFile("../../docs/guides/providers/generic.md")
	Must(t, err)
	_, example, _ := strings.Cut(string(page), "### A worked example")
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(example, 3)
	Equal(t, "blocks", len(blocks), 3)
	command, want, _ := strings.Cut(blocks[2][1], "\n")
	words := strings.Fields(command)[2:]
	for i, word := range words {
		if block := map[string]int{"acme.json": 1, "acme.yaml": 2}[word]; block > 0 {
			words[i] = FileHolding(t, blocks[block-1][1])
		}
	}
	out, err := runIn(t, config.Env{}, words...)
	Must(t, err)
	Equal(t, command, out, want)
}

func TestVerifyWorksOutAPriceAndNamesUnusedKeys(t *testing.T) {
	body := FileHolding(t, `{"id":1,"type":"payment.succeeded","payment_id":"p","cart":"A","amount":3784,"currency":"USD",
		"payment_facts":{"price_before":5000,"discount":1500,"tax":284,"delayed":true}}`)
	out, err := runIn(t, newBench(t).env, "verify", body, "--endpoint", "hmac", "--unsigned")
	Must(t, err)
	for _, want := range []string{"Price 50.00 USD - 15.00 USD discount + 2.84 USD tax = 37.84 USD", "Notes Its result may take days.", "Unused keys cart"} {
		Contains(t, "the output", strings.Join(strings.Fields(out), " "), want)
	}
}
