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

// An identity is a certificate with its key, which follows its files when they are renewed.
type identity struct {
	env   Env
	names TLS
	log   *slog.Logger

	mu          sync.Mutex
	certificate *tls.Certificate
	readAt      time.Time
	complaint   string // the last one, which is not logged again
}

func newIdentity(env Env, names TLS, log *slog.Logger) (i *identity, err error) {
	i = &identity{env: env, names: names, log: log.With("variable", names.Cert), readAt: time.Now()}
	if i.certificate, err = i.read(); err != nil {
		return nil, err
	}
	if end := i.certificate.Leaf.NotAfter; end.Before(i.readAt) {
		i.log.Warn("the certificate has expired", "not_after", end)
	}
	return i, nil
}

// current returns the latest pair that could be read. The two files are not replaced in one step, so a
// pair that does not match leaves the one before in use.
func (i *identity) current() *tls.Certificate {
	i.mu.Lock()
	defer i.mu.Unlock()
	if time.Since(i.readAt) < rereadInterval {
		return i.certificate
	}
	i.readAt = time.Now()
	latest, err := i.read()
	if err != nil {
		if err.Error() != i.complaint {
			i.log.Warn("keeping the certificate in use", "error", err)
		}
		i.complaint = err.Error()
		return i.certificate
	}
	if !bytes.Equal(latest.Leaf.Raw, i.certificate.Leaf.Raw) {
		i.log.Info("using a renewed certificate", "not_after", latest.Leaf.NotAfter)
	}
	i.certificate, i.complaint = latest, ""
	return latest
}

func (i *identity) read() (*tls.Certificate, error) {
	chain, chainErr := i.readPEM(i.names.Cert)
	key, keyErr := i.readPEM(i.names.Key)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its unencrypted key: %w", i.names.Cert, i.names.Key, err)
	}
	return &pair, nil
}

func (i *identity) readPEM(name string) ([]byte, error) {
	text, err := i.env.Require(name)
	if err == nil && !strings.Contains(text, "-----BEGIN ") {
		err = fmt.Errorf("%s holds no PEM; a path belongs in %s", name, name+FileSuffix)
	}
	return []byte(text), err
}
