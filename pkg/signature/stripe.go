package signature

import (
	"encoding/hex"
	"net/http"
	"strings"
)

const stripeHeader = "Stripe-Signature"

// Stripe is the scheme of the Stripe-Signature header. The secret is used whole, "whsec_" included.
// Only v1 entries count.
type Stripe struct{}

// Headers implements [Scheme].
func (Stripe) Headers() []string { return []string{stripeHeader} }

func (Stripe) key(secret string) (key, error) { return key{shared: []byte(secret)}, nil }

func (Stripe) parse(header http.Header) (proof, error) {
	value := header.Get(stripeHeader)
	if value == "" {
		return proof{}, ErrMissing
	}
	var timestamp string
	var macs [][]byte
	for entry := range strings.SplitSeq(value, ",") {
		switch name, text, _ := strings.Cut(entry, "="); name {
		case "t":
			timestamp = text
		case "v1":
			if mac, err := hex.DecodeString(text); err == nil {
				macs = appendMAC(macs, mac)
			}
		}
	}
	p, err := timedProof("", timestamp)
	if err != nil || len(macs) == 0 {
		return proof{}, ErrMalformed
	}
	p.macs = macs
	return p, nil
}

func (Stripe) sign(key key, message Message) (http.Header, error) {
	timestamp := unixText(message.Time)
	mac := hmacSHA256(key.shared, []byte(timestamp+"."), message.Body)
	return http.Header{stripeHeader: {"t=" + timestamp + ",v1=" + hex.EncodeToString(mac)}}, nil
}
