package config

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
)

const rereadInterval = time.Second

// A keyPair is a certificate and its key, reloaded when their files are renewed.
type keyPair struct {
	env   Env
	names TLS
	log   *slog.Logger

	mu          sync.Mutex
	certificate *tls.Certificate
	readAt      time.Time
	lastError   string // so that the same error is logged only once
}

func newKeyPair(env Env, names TLS, log *slog.Logger) (p *keyPair, err error) {
	p = &keyPair{env: env, names: names, log: log.With("variable", names.Cert), readAt: time.Now()}
	if p.certificate, err = p.read(); err != nil {
		return nil, err
	}
	if end := p.certificate.Leaf.NotAfter; end.Before(p.readAt) {
		p.log.Warn("the certificate has expired", "not_after", end)
	}
	return p, nil
}

// current returns the latest pair that could be read. The two files are not replaced in one step, so a
// pair that does not match leaves the one before in use.
func (p *keyPair) current() *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.readAt) < rereadInterval {
		return p.certificate
	}
	p.readAt = time.Now()
	latest, err := p.read()
	if err != nil {
		if err.Error() != p.lastError {
			p.log.Warn("keeping the certificate in use", "error", err)
		}
		p.lastError = err.Error()
		return p.certificate
	}
	if !bytes.Equal(latest.Leaf.Raw, p.certificate.Leaf.Raw) {
		p.log.Info("using a renewed certificate", "not_after", latest.Leaf.NotAfter)
	}
	p.certificate, p.lastError = latest, ""
	return latest
}

func (p *keyPair) read() (*tls.Certificate, error) {
	chain, chainErr := p.readPEM(p.names.Cert)
	key, keyErr := p.readPEM(p.names.Key)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its unencrypted key: %w", p.names.Cert, p.names.Key, err)
	}
	return &pair, nil
}

func (p *keyPair) readPEM(name string) ([]byte, error) {
	text, err := p.env.Require(name)
	if err == nil && !strings.Contains(text, "-----BEGIN ") {
		err = fmt.Errorf("%s holds no PEM; a path belongs in %s", name, name+FileSuffix)
	}
	return []byte(text), err
}
