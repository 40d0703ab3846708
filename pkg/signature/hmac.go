package signature

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strings"
)

// HMAC is the common scheme of an HMAC-SHA256 in one header. In its zero value, X-Webhook-Timestamp holds
// Unix seconds and X-Webhook-Signature the hex HMAC of "timestamp.body".
type HMAC struct {
	SignatureHeader string
	TimestampHeader string
	// Prefix is text before the signature, such as "sha256=".
	Prefix string
	// Base64 has the signature in standard base64 instead of hex.
	Base64 bool
	// BodyOnly signs the body alone. With no timestamp, only deduplication stops a captured request.
	BodyOnly bool
}

func (h HMAC) signatureHeader() string { return cmp.Or(h.SignatureHeader, "X-Webhook-Signature") }
func (h HMAC) timestampHeader() string { return cmp.Or(h.TimestampHeader, "X-Webhook-Timestamp") }

// Headers implements [Scheme].
func (h HMAC) Headers() []string {
	if h.BodyOnly {
		return []string{h.signatureHeader()}
	}
	return []string{h.signatureHeader(), h.timestampHeader()}
}

func (HMAC) key(secret string) (key, error) { return key{shared: []byte(secret)}, nil }

func (h HMAC) parse(header http.Header) (proof, error) {
	value := header.Get(h.signatureHeader())
	if value == "" {
		return proof{}, ErrMissing
	}
	decode := hex.DecodeString
	if h.Base64 {
		decode = base64.StdEncoding.DecodeString
	}
	text, prefixed := strings.CutPrefix(value, h.Prefix)
	mac, err := decode(text)
	if err != nil || !prefixed {
		return proof{}, ErrMalformed
	}
	var p proof
	if !h.BodyOnly {
		p, err = timedProof("", header.Get(h.timestampHeader()))
	}
	p.macs = [][]byte{mac}
	return p, err
}

func (h HMAC) sign(key key, message Message) (http.Header, error) {
	header := http.Header{}
	var prefix []byte
	if !h.BodyOnly {
		timestamp := unixText(message.Time)
		header.Set(h.timestampHeader(), timestamp)
		prefix = []byte(timestamp + ".")
	}
	encode := hex.EncodeToString
	if h.Base64 {
		encode = base64.StdEncoding.EncodeToString
	}
	header.Set(h.signatureHeader(), h.Prefix+encode(hmacSHA256(key.shared, prefix, message.Body)))
	return header, nil
}
