package adyen

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// A verifier holds the decoded keys. Adyen signs no time, so only deduplication stops a captured item.
type verifier []signature.Secret

func newVerifier(secrets []signature.Secret) (provider.Verifier, error) {
	keys := slices.Clone(secrets)
	for i := range keys {
		var err error
		if keys[i].Value, err = decodeKey(keys[i].Value); err != nil {
			return nil, signature.SecretError{Index: i, Err: err}
		}
	}
	return verifier(keys).verify, nil
}

func decodeKey(secret string) (string, error) {
	key, err := hex.DecodeString(secret)
	if err != nil || len(key) == 0 {
		return "", errors.New("an Adyen HMAC key is written in hex digits, 64 as a rule") // the library's error quotes it
	}
	return string(key), nil
}

// verify passes a request only if every item is signed, since the answer covers them all.
func (v verifier) verify(_ context.Context, r provider.Request) error {
	n, err := parse(r.Body)
	if err != nil {
		return signature.ErrMalformed
	}
	for _, item := range n.items {
		text := item.fields.Object("additionalData").Text("hmacSignature")
		given, err := base64.StdEncoding.DecodeString(text)
		switch {
		case err != nil || item.fields.Err() != nil || item.ambiguous():
			return signature.ErrMalformed
		case text == "":
			return signature.ErrMissing
		case !provider.AnyLive(v, r.ReceivedAt, func(key string) bool { return hmac.Equal(given, item.mac(key)) }):
			return signature.ErrMismatch
		}
	}
	return nil
}

// ambiguous reports whether the signed text could be that of other fields. They are joined with colons and not
// escaped, so only one of them, the merchant's own, may hold any.
func (i item) ambiguous() bool {
	return strings.Contains(i.reference+i.original+i.account+i.value+i.currency+i.code+i.success, ":")
}

func (i item) mac(key string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(strings.Join([]string{i.reference, i.original, i.account, i.order, i.value, i.currency, i.code, i.success}, ":")))
	return mac.Sum(nil)
}
