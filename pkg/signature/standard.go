package signature

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
)

const (
	standardID        = "Webhook-Id"
	standardTimestamp = "Webhook-Timestamp"
	standardSignature = "Webhook-Signature"

	// Each Ed25519 entry costs a pass over the body, so a forger does not get to choose their number.
	maxEd25519Entries = 4
)

// Standard is the Standard Webhooks scheme. A secret is "whsec_" and base64 for HMAC (v1), with or without
// that prefix. For Ed25519 (v1a) it is a "whpk_" public key, or a "whsk_" private key, which can also sign.
type Standard struct{}

// Headers implements [Scheme].
func (Standard) Headers() []string { return []string{standardID, standardTimestamp, standardSignature} }

func (Standard) key(secret string) (key, error) {
	kind, text, prefixed := strings.Cut(secret, "_")
	if !prefixed {
		kind, text = "whsec", secret
	}
	raw, err := base64.StdEncoding.DecodeString(text)
	switch {
	case err != nil || len(raw) == 0:
		return key{}, errors.New("a Standard Webhooks secret is whsec_ followed by base64")
	case kind == "whsec":
		return key{shared: raw}, nil
	case kind == "whpk" && len(raw) == ed25519.PublicKeySize:
		return key{public: raw}, nil
	case kind == "whsk" && (len(raw) == ed25519.SeedSize || len(raw) == ed25519.PrivateKeySize):
		private := ed25519.NewKeyFromSeed(raw[:ed25519.SeedSize])
		return key{private: private, public: ed25519.PublicKey(private[ed25519.SeedSize:])}, nil
	default:
		return key{}, errors.New("not a whsec_ secret, nor a whpk_ or whsk_ Ed25519 key")
	}
}

func (Standard) parse(header http.Header) (proof, error) {
	id, timestamp, entries := header.Get(standardID), header.Get(standardTimestamp), header.Get(standardSignature)
	if id == "" || timestamp == "" || entries == "" {
		return proof{}, ErrMissing
	}
	p, err := timedProof(id+".", timestamp)
	for entry := range strings.FieldsSeq(entries) {
		version, text, _ := strings.Cut(entry, ",")
		switch raw, err := base64.StdEncoding.DecodeString(text); {
		case err != nil:
		case version == "v1":
			p.macs = appendMAC(p.macs, raw)
		case version == "v1a" && len(p.signatures) < maxEd25519Entries:
			p.signatures = append(p.signatures, raw)
		}
	}
	if err != nil || len(p.macs)+len(p.signatures) == 0 {
		return proof{}, ErrMalformed
	}
	return p, nil
}

func (Standard) sign(key key, message Message) (http.Header, error) {
	timestamp := unixText(message.Time)
	prefix := []byte(message.ID + "." + timestamp + ".")
	var entry string
	switch {
	case message.ID == "":
		return nil, errors.New("a Standard Webhooks message needs an id")
	case key.shared != nil:
		entry = "v1," + base64.StdEncoding.EncodeToString(hmacSHA256(key.shared, prefix, message.Body))
	case key.private != nil:
		entry = "v1a," + base64.StdEncoding.EncodeToString(ed25519.Sign(key.private, slices.Concat(prefix, message.Body)))
	default:
		return nil, errors.New("a public key cannot sign")
	}
	return http.Header{standardID: {message.ID}, standardTimestamp: {timestamp}, standardSignature: {entry}}, nil
}
