package adyen_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/provider/providertest"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const key = "thirty-two bytes that sign items"

var (
	hexKey = hex.EncodeToString([]byte(key))
	now    = time.Unix(1800000000, 0)
)

func (i item) signed() item {
	i = i.complete()
	mac := hmac.New(sha256.New, []byte(key))
	fmt.Fprintf(mac, "%s:%s:%s:%s:%d:%s:%s:%s", i.reference, i.original, i.account, i.order, i.value, i.currency, i.code, i.success)
	i.signature = base64.StdEncoding.EncodeToString(mac.Sum(nil))
	return i
}

func verifierOf(t testing.TB, secrets ...signature.Secret) provider.Verifier {
	t.Helper()
	e, _ := Endpoint(t, automatic)
	verifier, err := e.NewVerifier(secrets)
	Must(t, err)
	return verifier
}

func TestEveryItemAndEverySignedFieldIsChecked(t *testing.T) {
	verifier := verifierOf(t, signature.Secret{Value: strings.ToUpper(hexKey)})
	good := authorised.with(func(i *item) { i.order = ` a:b\/ü` }).signed()
	// The same signed text, read as another account's item for another order.
	shifted := good.with(func(i *item) { i.account, i.order = "Shop: a", `b\/ü` })
	for name, c := range map[string]struct {
		body []byte
		want error
	}{
		"several items":     {body(good, refunded.signed()), nil},
		"escaped slashes":   {[]byte(strings.ReplaceAll(string(body(good)), "/", `\/`)), nil},
		"an unsigned field": {body(good.on(3)), nil},
		"reference":         {body(good.with(func(i *item) { i.reference = "Q" })), signature.ErrMismatch},
		"original":          {body(good.with(func(i *item) { i.original = "Q" })), signature.ErrMismatch},
		"account":           {body(good.with(func(i *item) { i.account = "Q" })), signature.ErrMismatch},
		"order":             {body(good.with(func(i *item) { i.order = i.order[1:] })), signature.ErrMismatch},
		"value":             {body(good.with(func(i *item) { i.value++ })), signature.ErrMismatch},
		"currency":          {body(good.with(func(i *item) { i.currency = "eur" })), signature.ErrMismatch},
		"code":              {body(good.with(func(i *item) { i.code = "CAPTURE" })), signature.ErrMismatch},
		"success":           {body(good.refused()), signature.ErrMismatch},
		"a stowaway":        {body(good, refunded), signature.ErrMissing},
		"a shifted colon":   {body(shifted), signature.ErrMalformed},
		"not base64":        {body(good.with(func(i *item) { i.signature = "?" })), signature.ErrMalformed},
		"a field twice":     {[]byte(strings.Replace(string(body(good)), `"value":5000`, `"value":1,"value":5000`, 1)), signature.ErrMalformed},
		"no items":          {[]byte(`{"notificationItems":[]}`), signature.ErrMalformed},
		"100 items":         {body(slices.Repeat([]item{good}, 100)...), nil},
		"101 items":         {body(slices.Repeat([]item{good}, 101)...), signature.ErrMalformed},
		"a form":            {[]byte("eventCode=AUTHORISATION"), signature.ErrMalformed},
	} {
		if err := verifier(t.Context(), provider.Request{Body: c.body, ReceivedAt: now}); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestAnOldKeyServesUntilItRetires(t *testing.T) {
	verifier := verifierOf(t, signature.Secret{Value: provider.NewSecret()}, signature.Secret{Value: hexKey, NotAfter: now})
	Must(t, verifier(t.Context(), provider.Request{Body: body(authorised.signed()), ReceivedAt: now}))
	Equal(t, "afterwards", verifier(t.Context(), provider.Request{Body: body(authorised.signed()), ReceivedAt: now.Add(time.Second)}), signature.ErrMismatch)
}

func TestBadSecretsAreNamedAndNotQuoted(t *testing.T) {
	e, _ := Endpoint(t, automatic+login)
	for want, env := range map[string]config.Env{
		"endpoint shop: secret 1: an Adyen HMAC key is written in hex digits, 64 as a rule": {"SECRET": "zebra", "PASSWORD": "p"},
		"endpoint shop: the environment variable PASSWORD is empty":                         {"SECRET": hexKey},
	} {
		if _, err := e.Verifier(env); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBasicAuthIsNeededBesideTheSignature(t *testing.T) {
	e, _ := Endpoint(t, automatic+login)
	verifier, err := e.Verifier(config.Env{"SECRET": hexKey, "PASSWORD": "open:sesame"})
	Must(t, err)
	as := func(credentials string) http.Header {
		return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))}}
	}
	good := body(authorised.signed())
	Must(t, verifier(t.Context(), provider.Request{Header: as("adyen:open:sesame"), Body: good, ReceivedAt: now}))
	Equal(t, "no login", verifier(t.Context(), provider.Request{Body: good, ReceivedAt: now}), signature.ErrMissing)
	Equal(t, "another password", verifier(t.Context(), provider.Request{Header: as("adyen:open"), Body: good, ReceivedAt: now}), signature.ErrMismatch)
	Equal(t, "another user", verifier(t.Context(), provider.Request{Header: as("other:open:sesame"), Body: good, ReceivedAt: now}), signature.ErrMismatch)
	Equal(t, "no signature", verifier(t.Context(), provider.Request{Header: as("adyen:open:sesame"), Body: body(authorised), ReceivedAt: now}), signature.ErrMissing)
}
