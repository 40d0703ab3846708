package delivery

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/tracing"
	"github.com/tillwire/tillwire/pkg/signature"
)

const (
	// An answer is read so that its connection can be used again. After a longer one, the connection is closed.
	maxAnswerBytes  = 16 << 10
	signatureHeader = "Webhook-Signature"
)

// A Sender makes the requests to one destination. It is safe for concurrent use.
type Sender struct {
	url       *url.URL
	timeout   time.Duration
	secrets   []signature.Secret
	transport *http.Transport
	redactor  *strings.Replacer
}

// NewSender reads a destination's secrets. It connects to nothing.
func NewSender(name string, settings config.Destination, env config.Env) (*Sender, error) {
	target, err := url.Parse(settings.URL)
	if err != nil { // not wrapped, since it quotes the URL
		return nil, fmt.Errorf("destination %s: its url is malformed", name)
	}
	s := &Sender{url: target, timeout: settings.Timeout.Duration}
	for _, named := range settings.Secrets {
		value, err := env.Require(named.Env)
		if err != nil {
			return nil, fmt.Errorf("destination %s: %w", name, err)
		}
		if _, err := signature.Sign(signature.Standard{}, value, signature.Message{ID: "trial"}); err != nil {
			return nil, fmt.Errorf("destination %s: %s: %w", name, named.Env, err)
		}
		s.secrets = append(s.secrets, signature.Secret{Value: value, NotAfter: named.NotAfter.Time})
	}
	s.redactor = newRedactor(target, s.secrets)

	// Control sees the address that is really dialled. There is no proxy, behind which it would see only the proxy's.
	dialer := &net.Dialer{Timeout: s.timeout, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return config.CheckDestinationAddr(to.Addr(), target.Scheme)
	}}
	s.transport = &http.Transport{
		DialContext: dialer.DialContext, TLSHandshakeTimeout: s.timeout, IdleConnTimeout: time.Minute,
		MaxConnsPerHost: settings.Concurrency, MaxIdleConnsPerHost: settings.Concurrency,
		MaxResponseHeaderBytes: maxAnswerBytes, DisableCompression: true,
	}
	return s, nil
}

// Close closes the idle connections. The sender can still be used.
func (s *Sender) Close() { s.transport.CloseIdleConnections() }

// Origin returns the URL's scheme and host. The rest may hold a credential.
func (s *Sender) Origin() string { return s.url.Scheme + "://" + s.url.Host }

// Connect opens a connection as a delivery would, and closes it without a request.
func (s *Sender) Connect(ctx context.Context) error {
	port := s.url.Port()
	if port == "" {
		port = s.url.Scheme // the resolver knows both as services
	}
	conn, err := s.transport.DialContext(ctx, "tcp", net.JoinHostPort(s.url.Hostname(), port))
	if err != nil {
		return err
	}
	defer conn.Close()
	if s.url.Scheme == "https" {
		return tls.Client(conn, &tls.Config{ServerName: s.url.Hostname()}).HandshakeContext(ctx)
	}
	return nil
}

// WebhookID returns an event's webhook-id. It is a hash, since the event's id holds the order's, which may not suit a header.
func WebhookID(eventID string) string {
	sum := sha256.Sum256([]byte(eventID))
	return "msg_" + hex.EncodeToString(sum[:16])
}

var errNoValidSecret = errors.New("every secret is past its not_after")

// sign makes the headers of one attempt, with a signature for each secret that is valid at the time.
func (s *Sender) sign(message signature.Message) (header http.Header, err error) {
	var signatures []string
	for _, secret := range s.secrets {
		if secret.NotAfter.IsZero() || !message.Time.After(secret.NotAfter) {
			if header, err = signature.Sign(signature.Standard{}, secret.Value, message); err != nil {
				return nil, err
			}
			signatures = append(signatures, header.Get(signatureHeader))
		}
	}
	if header == nil {
		return nil, errNoValidSecret
	}
	header.Set(signatureHeader, strings.Join(signatures, " "))
	return header, nil
}

// send makes one attempt. It uses the transport without a client, so it follows no redirect.
func (s *Sender) send(ctx context.Context, eventID string, body []byte) answer {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url.String(), bytes.NewReader(body))
	if err == nil {
		request.Header, err = s.sign(signature.Message{ID: WebhookID(eventID), Time: time.Now(), Body: body})
	}
	if err != nil {
		return answer{text: s.excerpt(err.Error())}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Tillwire")
	if parent := tracing.From(ctx).Parent(); parent != "" {
		request.Header.Set(tracing.Header, parent)
	}
	request.Header["Idempotency-Key"] = nil // not sent; it lets net/http try again if an idle connection was closed

	response, err := s.transport.RoundTrip(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return answer{text: "no answer within " + s.timeout.String()}
	} else if err != nil {
		return answer{text: s.excerpt(err.Error())}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // the status is the answer, whatever follows
	got := answer{status: response.StatusCode}
	if !got.delivered() {
		got.retryAfter = parseRetryAfter(response.Header.Get("Retry-After"), time.Now())
		got.text = s.excerpt(strings.NewReplacer(string(body), redacted, request.Header.Get(signatureHeader), redacted).Replace(string(text)))
	}
	return got
}
