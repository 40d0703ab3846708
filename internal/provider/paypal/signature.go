package paypal

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"net/http"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

const (
	idHeader          = "Paypal-Transmission-Id"
	timeHeader        = "Paypal-Transmission-Time"
	signatureHeader   = "Paypal-Transmission-Sig"
	algorithmHeader   = "Paypal-Auth-Algo"
	certificateHeader = "Paypal-Cert-Url"

	algorithm = "SHA256withRSA"
)

// digest covers the body only by its CRC-32, so another body can be made to fit. See [provider.Webhook.TransmissionHeader].
func digest(header http.Header, webhookID string, body []byte) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s|%s|%s|%d", header.Get(idHeader), header.Get(timeHeader), webhookID, crc32.ChecksumIEEE(body)))
	return sum[:]
}

// verifierFor puts no limit on the signed time, since PayPal does not say whether a retry is signed anew.
func (a *adapter) verifierFor(webhookID string) provider.VerifierFactory {
	return func([]signature.Secret) (provider.Verifier, error) {
		keyOf := a.certificates.keyOf
		if a.file != nil {
			pinned, err := a.file.read()
			if err != nil {
				return nil, err
			}
			keyOf = func(context.Context, provider.Request) (*rsa.PublicKey, error) { return pinned.public, nil } //nolint:unparam // it has the type of a fetch
		}
		return func(ctx context.Context, r provider.Request) error {
			given, err := base64.StdEncoding.DecodeString(r.Header.Get(signatureHeader))
			switch {
			case r.Header.Get(signatureHeader) == "" || r.Header.Get(idHeader) == "" || r.Header.Get(timeHeader) == "":
				return signature.ErrMissing
			case err != nil || r.Header.Get(algorithmHeader) != algorithm || payment.CheckID(r.Header.Get(idHeader)) != nil:
				return signature.ErrMalformed
			}
			key, err := keyOf(ctx, r)
			if err != nil {
				return err
			}
			if rsa.VerifyPKCS1v15(key, crypto.SHA256, digest(r.Header, webhookID, r.Body), given) != nil {
				return signature.ErrMismatch
			}
			return nil
		}, nil
	}
}

func (a *adapter) mistakes(provider.Request) []provider.Mistake {
	mistakes := []provider.Mistake{{
		NewVerifier: a.verifierFor(simulatorWebhookID),
		Detail:      "It comes from PayPal's webhook simulator, which signs for no webhook of yours.",
		Fix:         "Make a payment in the sandbox. In test mode you may also set webhook_id to " + simulatorWebhookID + ".",
	}}
	if a.file == nil {
		other := &adapter{certificates: newCertificates(!a.live)}
		mistakes = append(mistakes, provider.Mistake{
			NewVerifier: other.verifierFor(a.settings.WebhookID),
			Detail:      "The webhook_id is right, but it is of the other mode than the config's, live or test.",
			Fix:         "A sandbox app needs mode: test, and a live app needs mode: live.",
		})
	}
	return mistakes
}
