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

// ErrUnknown means that a token or a ticket stands for nobody.
var ErrUnknown = errors.New("not signed in")

// Sessions let a browser hold a random ticket in place of its token. The database has only the ticket's HMAC
// under the secret that signed in. So any processor can check a ticket, none honours it once that secret is
// gone, and the rows are of no use to whoever reads or writes them.
type Sessions struct {
	Tokens *Tokens
	Store  *store.Store
}

// Open trades a token for a ticket.
func (s Sessions) Open(ctx context.Context, token string) (key string, caller Caller, err error) {
	found, ok := s.Tokens.find(token)
	if !ok {
		return "", caller, ErrUnknown
	}
	key = rand.Text()
	return key, found.caller, s.Store.OpenSession(ctx, found.sessionID(key), SessionTTL)
}

// Identify returns the holder of a ticket.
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

// Close ends a ticket's session, if it has one.
func (s Sessions) Close(ctx context.Context, key string) error {
	ids, _ := s.candidates(key)
	return s.Store.CloseSessions(ctx, ids)
}

// candidates returns the id that a ticket's session would have under each current secret, and whose that is.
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
