package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
)

// Payme supports nothing newer than TLS 1.2.
const minTLSVersion = tls.VersionTLS12

// ServerTLS returns the settings of a listener. It offers no HTTP/2, so a connection carries one request at a
// time, as it does without TLS.
func ServerTLS(env Env, names TLS, log *slog.Logger) (*tls.Config, error) {
	own, err := newKeyPair(env, names, log)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:     minTLSVersion,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return own.current(), nil },
	}, nil
}

// ClientTLS returns the settings of a client, which presents a certificate if it has one.
func ClientTLS(env Env, names TLS, log *slog.Logger) (*tls.Config, error) {
	roots, err := TLSRoots(env, names)
	if err != nil {
		return nil, err
	}
	settings := &tls.Config{MinVersion: minTLSVersion, RootCAs: roots}
	if env.Has(names.Cert) || env.Has(names.Key) {
		own, err := newKeyPair(env, names, log)
		if err != nil {
			return nil, err
		}
		settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own.current(), nil }
	}
	return settings, nil
}

// TLSRoots returns the authorities to trust, or nil for the system's.
func TLSRoots(env Env, names TLS) (*x509.CertPool, error) {
	authorities, err := env.Lookup(names.CA)
	if authorities == "" || err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(authorities)) {
		return nil, fmt.Errorf("%s holds no certificate in PEM; a path belongs in %s", names.CA, names.CA+FileSuffix)
	}
	return roots, nil
}
