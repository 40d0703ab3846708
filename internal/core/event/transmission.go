package event

import "crypto/sha256"

// A Transmission is one request of a provider whose signature pins the request's id, but not its body. Only the first body
// that comes under an id is the provider's.
type Transmission struct {
	Source, ID string
	BodySHA256 [sha256.Size]byte
}
