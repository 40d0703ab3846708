package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/netip"
	"strings"
	"time"
	"unicode"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/store"
)

// SessionTTL is how long a sign-in lasts.
const SessionTTL = 12 * time.Hour

// BrowserTTL is how long a [Session.BrowserKey] lasts.
const BrowserTTL = 90 * 24 * time.Hour

// ErrUnknown means that a token or a session key is unknown or has expired.
var ErrUnknown = errors.New("not signed in")

// Sessions give a browser a random session key for its cookie, in place of the token. The database stores only the
// key's HMAC under the token's secret. So any processor can check a key, removing a secret ends its sessions, and
// someone who can read or write the table can neither steal nor forge one.
type Sessions struct {
	tokens   *Tokens
	store    *store.Store
	attempts *attempts
}

// NewSessions returns sessions for some tokens. The limit on failed sign-ins is this value's own.
func NewSessions(tokens *Tokens, db *store.Store) *Sessions {
	return &Sessions{tokens, db, newAttempts()}
}

// An Attempt is one try to sign in.
type Attempt struct {
	Token      string // as it was pasted
	From       netip.Addr
	BrowserKey string // of an earlier session, if there was one
}

// A Session is the result of signing in.
type Session struct {
	Caller Caller
	Key    string
	// BrowserKey gives no access. Its holder has a limit of their own, so a stranger at the same address cannot lock them out.
	BrowserKey string
}

// A purpose keeps one kind of key from passing for the other. No token's name has a line break.
type purpose string

const (
	forSession purpose = ""
	forBrowser purpose = "browser\n"
)

// Open checks a token and starts a session. It may return [ErrUnknown] or a [LimitError].
func (s *Sessions) Open(ctx context.Context, attempt Attempt) (Session, error) {
	sender := "address " + provider.Network(attempt.From.Unmap()).String()
	if attempt.BrowserKey != "" {
		earlier, err := s.holder(ctx, forBrowser, attempt.BrowserKey)
		if err == nil {
			sender = "browser of " + earlier.Name // not the key, of which one person can get any number
		} else if !errors.Is(err, ErrUnknown) {
			return Session{}, err
		}
	}
	var found secret
	err := s.attempts.try(sender, time.Now(), func() (ok bool) {
		if found, ok = s.tokens.find(attempt.Token); !ok {
			found, ok = s.tokens.find(unwrap(attempt.Token))
		}
		return ok
	})
	if err != nil {
		return Session{}, err
	}
	session := Session{found.caller, rand.Text(), rand.Text()}
	if err := s.store.OpenSession(ctx, found.id(forBrowser, session.BrowserKey), BrowserTTL); err != nil {
		return Session{}, err
	}
	return session, s.store.OpenSession(ctx, found.id(forSession, session.Key), SessionTTL)
}

// unwrap removes what comes along when a token is copied from a file, a header or a chat.
func unwrap(pasted string) string {
	around := func(r rune) bool {
		return unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Quotation_Mark) || r == '`'
	}
	return strings.TrimFunc(strings.TrimPrefix(strings.TrimFunc(pasted, around), "Bearer "), around)
}

// Identify returns the caller that a session key belongs to.
func (s *Sessions) Identify(ctx context.Context, key string) (Caller, error) {
	return s.holder(ctx, forSession, key)
}

func (s *Sessions) holder(ctx context.Context, use purpose, key string) (Caller, error) {
	ids, callers := s.candidates(use, key)
	at, err := s.store.FindSession(ctx, ids)
	if errors.Is(err, store.ErrNotFound) {
		return Caller{}, ErrUnknown
	} else if err != nil {
		return Caller{}, err
	}
	return callers[at], nil
}

// Close ends the session of a key, if there is one.
func (s *Sessions) Close(ctx context.Context, key string) error {
	ids, _ := s.candidates(forSession, key)
	return s.store.CloseSessions(ctx, ids)
}

// candidates returns the id that a key would have under each unexpired secret, and the caller of each.
func (s *Sessions) candidates(use purpose, key string) (ids [][]byte, callers []Caller) {
	for _, secret := range s.tokens.secrets {
		if secret.unexpired() {
			ids, callers = append(ids, secret.id(use, key)), append(callers, secret.caller)
		}
	}
	return ids, callers
}

func (s secret) id(use purpose, key string) []byte {
	mac := hmac.New(sha256.New, s.digest[:])
	mac.Write([]byte(string(use) + s.caller.Name + " " + key))
	return mac.Sum(nil)
}
