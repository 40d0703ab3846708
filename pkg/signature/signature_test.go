package signature_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/tillwire/tillwire/pkg/signature"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

const (
	secret      = "whsec_dGlsbHdpcmUtdGVzdC1zZWNyZXQtMDAwMDAx"
	otherSecret = "whsec_dGlsbHdpcmUtdGVzdC1zZWNyZXQtMDAwMDAy"
)

var (
	body    = []byte(`{"amount": 5000}`)
	sent    = time.Unix(1800000000, 0)
	schemes = map[string]signature.Scheme{
		"stripe":   signature.Stripe{},
		"standard": signature.Standard{},
		"hmac":     signature.HMAC{},
		"hmac with settings": signature.HMAC{
			SignatureHeader: "x-sig", TimestampHeader: "x-time", Prefix: "sha256=", Base64: true,
		},
	}
)

func must[T comparable](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sign(t testing.TB, scheme signature.Scheme, secret string, at time.Time) http.Header {
	t.Helper()
	header, err := signature.Sign(scheme, secret, signature.Message{ID: "msg_1", Time: at, Body: body})
	if err != nil {
		t.Fatal(err)
	}
	return header
}

func verifier(scheme signature.Scheme, secret string) *signature.Verifier {
	return must(signature.NewVerifier(scheme, signature.DefaultTolerance, signature.Secret{Value: secret}))
}

func TestVerify(t *testing.T) {
	for name, scheme := range schemes {
		good, nonsense := sign(t, scheme, secret, sent), http.Header{}
		for _, header := range scheme.Headers() {
			nonsense.Set(header, "t=,v1=,=")
		}
		for what, c := range map[string]struct {
			header http.Header
			body   []byte
			want   error
		}{
			"as signed":              {good, body, nil},
			"five minutes old":       {sign(t, scheme, secret, sent.Add(-5*time.Minute)), body, nil},
			"a second older":         {sign(t, scheme, secret, sent.Add(-301*time.Second)), body, signature.ErrTimestamp},
			"from the future":        {sign(t, scheme, secret, sent.Add(301*time.Second)), body, signature.ErrTimestamp},
			"another body":           {good, []byte(`{"amount":5000}`), signature.ErrMismatch},
			"another secret":         {sign(t, scheme, otherSecret, sent), body, signature.ErrMismatch},
			"another secret and old": {sign(t, scheme, otherSecret, sent.Add(-time.Hour)), body, signature.ErrMismatch},
			"no headers":             {http.Header{}, body, signature.ErrMissing},
			"nonsense":               {nonsense, body, signature.ErrMalformed},
		} {
			if err := verifier(scheme, secret).Verify(c.header, c.body, sent); !errors.Is(err, c.want) {
				t.Errorf("%s, %s: got %v, want %v", name, what, err, c.want)
			}
		}
	}
}

func TestASecretRetires(t *testing.T) {
	for name, scheme := range schemes {
		rotating := must(signature.NewVerifier(scheme, time.Hour,
			signature.Secret{Value: otherSecret}, signature.Secret{Value: secret, NotAfter: sent}))
		old := sign(t, scheme, secret, sent)
		if err := rotating.Verify(old, body, sent); err != nil {
			t.Errorf("%s, at its last moment: %v", name, err)
		}
		if err := rotating.Verify(old, body, sent.Add(time.Second)); !errors.Is(err, signature.ErrMismatch) {
			t.Errorf("%s, after it: got %v", name, err)
		}
	}
}

func TestUselessSecretsAreRefused(t *testing.T) {
	for name, scheme := range schemes {
		if _, err := signature.NewVerifier(scheme, time.Minute, signature.Secret{}); err == nil {
			t.Errorf("%s takes an empty secret", name)
		}
	}
	for _, text := range []string{"whsec_", "whsec_not base64", "whpk_c2hvcnQ="} {
		if _, err := signature.NewVerifier(signature.Standard{}, time.Minute, signature.Secret{Value: text}); err == nil {
			t.Errorf("standard takes %q", text)
		}
	}
}

func TestStripeCountsOnlyV1(t *testing.T) {
	timestamp, mac, _ := strings.Cut(sign(t, signature.Stripe{}, secret, sent).Get("Stripe-Signature"), ",v1=")
	for entries, accepted := range map[string]bool{"v1=00,v1=zz,v1=" + mac + ",v0=00": true, "v0=" + mac: false, "v1=" + mac[:32]: false} {
		err := verifier(signature.Stripe{}, secret).Verify(http.Header{"Stripe-Signature": {timestamp + "," + entries}}, body, sent)
		if (err == nil) != accepted {
			t.Errorf("%s: got %v", entries, err)
		}
	}
}

func TestABodyOnlySignatureHasNoAge(t *testing.T) {
	// RFC 4231, test case 2.
	header := http.Header{"X-Webhook-Signature": {"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"}}
	if err := verifier(signature.HMAC{BodyOnly: true}, "Jefe").Verify(header, []byte("what do ya want for nothing?"), sent); err != nil {
		t.Error(err)
	}
}

func TestStandardVerifiesEd25519WithThePublicKey(t *testing.T) {
	private := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))
	header := sign(t, signature.Standard{}, "whsk_"+base64.StdEncoding.EncodeToString(private), sent)
	public := verifier(signature.Standard{}, "whpk_"+base64.StdEncoding.EncodeToString(private[ed25519.SeedSize:]))
	if err := public.Verify(header, body, sent); err != nil {
		t.Error(err)
	}
	header.Set("Webhook-Id", "msg_2")
	if err := public.Verify(header, body, sent); !errors.Is(err, signature.ErrMismatch) {
		t.Errorf("under another id: got %v", err)
	}
}

func TestStripesOwnLibraryAgrees(t *testing.T) {
	theirs := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: body, Secret: secret, Timestamp: sent})
	if err := verifier(signature.Stripe{}, secret).Verify(http.Header{"Stripe-Signature": {theirs.Header}}, body, sent); err != nil {
		t.Errorf("their signature: %v", err)
	}
	if err := webhook.ValidatePayload(body, sign(t, signature.Stripe{}, secret, time.Now()).Get("Stripe-Signature"), secret); err != nil {
		t.Errorf("our signature: %v", err)
	}
}

func TestTheStandardWebhooksLibraryAgrees(t *testing.T) {
	library := must(standardwebhooks.NewWebhook(secret))
	theirs := http.Header{}
	theirs.Set("webhook-id", "msg_1")
	theirs.Set("webhook-timestamp", strconv.FormatInt(sent.Unix(), 10))
	theirs.Set("webhook-signature", "v2,eA== broken "+must(library.Sign("msg_1", sent, body)))
	if err := verifier(signature.Standard{}, strings.TrimPrefix(secret, "whsec_")).Verify(theirs, body, sent); err != nil {
		t.Errorf("their signature: %v", err)
	}
	if err := library.Verify(body, sign(t, signature.Standard{}, secret, time.Now())); err != nil {
		t.Errorf("our signature: %v", err)
	}
}

// No header may be accepted that was not made with the secret.
func FuzzVerify(f *testing.F) {
	for _, scheme := range schemes {
		forged := sign(f, scheme, otherSecret, sent)
		names := scheme.Headers()
		f.Add(forged.Get(names[0]), forged.Get(names[1%len(names)]), forged.Get(names[2%len(names)]))
	}
	f.Add("t=9223372036854775807,v1=", "-1", "v1a,,v1,")
	for _, text := range append(hostile.Texts(hostile.SeedBytes), hostile.Fill("v1=,", hostile.SeedBytes), hostile.Fill("v1 ", hostile.SeedBytes),
		hostile.Fill("v1="+strings.Repeat("0", 64)+",", hostile.SeedBytes), hostile.Fill("v1a,AAAA ", hostile.SeedBytes)) {
		f.Add(text+",t=1", "1", text)
		f.Add("t="+text, text, "v1,")
	}
	f.Fuzz(func(t *testing.T, first, second, third string) {
		for name, scheme := range schemes {
			header := http.Header{}
			for i, key := range scheme.Headers() {
				header.Set(key, []string{first, second, third}[i])
			}
			v := verifier(scheme, secret)
			hostile.Usual.Check(t, name, len(first)+len(second)+len(third), func() {
				if v.Verify(header, body, sent) == nil {
					t.Errorf("%s accepts %v", name, header)
				}
			})
		}
	})
}
