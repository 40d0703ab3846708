package mollie

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

const (
	signatureHeader = "X-Mollie-Signature"
	signaturePrefix = "sha256="
	// A request has two for a day after its secret was changed. Each costs a pass over the body.
	maxSignatures = 4
)

// No time is signed, so only deduplication stops a captured request.
var scheme = signature.HMAC{SignatureHeader: signatureHeader, Prefix: signaturePrefix, BodyOnly: true}

// newVerifier accepts a request if any of its signatures is good, whether they are headers of their own or a proxy has joined them.
func newVerifier(secrets []signature.Secret) (provider.Verifier, error) {
	verifier, err := signature.NewVerifier(scheme, signature.DefaultTolerance, secrets...)
	if err != nil {
		return nil, err
	}
	return func(_ context.Context, r provider.Request) error {
		all := strings.Join(r.Header.Values(signatureHeader), ",")
		if all == "" {
			return signature.ErrMissing
		}
		rejection := signature.ErrMalformed
		for _, value := range strings.SplitN(all, ",", maxSignatures) {
			one := http.Header{signatureHeader: {signaturePrefix + strings.TrimPrefix(strings.TrimSpace(value), signaturePrefix)}}
			if err := verifier.Verify(one, r.Body, r.ReceivedAt); err == nil {
				return nil
			} else if errors.Is(err, signature.ErrMismatch) {
				rejection = err
			}
		}
		return rejection
	}, nil
}
