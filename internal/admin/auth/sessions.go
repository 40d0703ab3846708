package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/tillwire/tillwire/internal/store"
)

// SessionTTL is how long a sign-in lasts.
const SessionTTL = 12 * time.Hour

// ErrUnknown means that a token or a session key is unknown or has expired.
var ErrUnknown = errors.New("not signed in")

// Sessions give a browser a random session key for its cookie, in place of the token. The database stores only the
// key's HMAC under the token's secret. So any processor can check a key, removing a secret ends its sessions, and
// someone who can read or write the table can neither steal nor forge one.
type Sessions struct {
	Tokens *Tokens
	Store  *store.Store
}

// Open checks a token and starts a session.
func (s Sessions) Open(ctx context.Context, token string) (key string, caller Caller, err error) {
	found, ok := s.Tokens.find(token)
	if !ok {
		return "", caller, ErrUnknown
	}
	key = rand.Text()
	return key, found.caller, s.Store.OpenSession(ctx, found.sessionID(key), SessionTTL)
}

// Identify returns the caller that a session key belongs to.
func (s Sessions) Identify(ctx context.Context, key string) (Caller, error) {
	ids, callers := s.candidates(key)
	at, err := s.Store.FindSession(ctx, ids)
	if errors.Is(err, store.ErrNotFound) {
		return Caller{}, ErrUnknown
	} else if err != nil {
		return Caller{}, err
	}
	return callers[at], nil
}

// Close ends the session of a key, if there is one.
func (s Sessions) Close(ctx context.Context, key string) error {
	ids, _ := s.candidates(key)
	return s.Store.CloseSessions(ctx, ids)
}

// candidates returns the session id that a key would have under each unexpired secret, and the caller of each.
func (s Sessions) candidates(key string) (ids [][]byte, callers []Caller) {
	for _, secret := range s.Tokens.secrets {
		if secret.unexpired() {
			ids, callers = append(ids, secret.sessionID(key)), append(callers, secret.caller)
		}
	}
	return ids, callers
}

func (s secret) sessionID(key string) []byte {
	mac := hmac.New(sha256.New, s.digest[:])
	mac.Write([]byte(s.caller.Name + " " + key))
	return mac.Sum(nil)
}
