package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tillwire/tillwire/internal/config"
)

// ErrSecurityMismatch means that a broker is reachable, but the TLS or SASL settings do not match its own. A retry
// cannot fix that.
var ErrSecurityMismatch = errors.New("no secure connection")

// securityOptions returns the client's options for TLS and SASL.
func securityOptions(env config.Env, log *slog.Logger) (options []kgo.Opt, err error) {
	encrypted, err := wantsTLS(env)
	if err != nil {
		return nil, err
	}
	if encrypted {
		settings, err := config.ClientTLS(env, config.KafkaTLS, log)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(settings))
	}
	if env.Has(config.KafkaSASLMechanism) || env.Has(config.KafkaSASLUsername) || env.Has(config.KafkaSASLPassword) {
		mechanism, err := saslMechanism(env)
		if err != nil {
			return nil, err
		}
		if mechanism.Name() == "PLAIN" && !encrypted {
			log.Warn("the Kafka password is sent unencrypted; set " + config.KafkaUseTLS)
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return options, nil
}

// wantsTLS is also true if any certificate or key is set, so that one is never silently ignored.
func wantsTLS(env config.Env) (bool, error) {
	implied := env.Has(config.KafkaTLS.CA) || env.Has(config.KafkaTLS.Cert) || env.Has(config.KafkaTLS.Key)
	wanted, err := strconv.ParseBool(env.Or(config.KafkaUseTLS, strconv.FormatBool(implied)))
	if err != nil {
		return false, fmt.Errorf("%s must be true or false", config.KafkaUseTLS)
	}
	if implied && !wanted {
		return false, fmt.Errorf("%s is false, but a certificate or a key is set for it", config.KafkaUseTLS)
	}
	return wanted, nil
}

func saslMechanism(env config.Env) (sasl.Mechanism, error) {
	user, userErr := env.Require(config.KafkaSASLUsername)
	password, passwordErr := env.Require(config.KafkaSASLPassword)
	if err := errors.Join(userErr, passwordErr); err != nil {
		return nil, err
	}
	switch strings.ToUpper(env.Get(config.KafkaSASLMechanism)) {
	case "PLAIN":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	default:
		return nil, fmt.Errorf("%s must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", config.KafkaSASLMechanism)
	}
}

// addSettingsHint adds to a connection error the names of the variables that may be wrong.
func addSettingsHint(err error) error {
	mismatch := func(variables ...string) error {
		return fmt.Errorf("%w (check %s): %w", ErrSecurityMismatch, strings.Join(variables, " and "), err)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return mismatch(config.KafkaSASLUsername, config.KafkaSASLPassword)
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		return mismatch(config.KafkaSASLMechanism)
	case untrusted:
		return mismatch(config.KafkaTLS.CA, config.KafkaBrokers)
	case network != nil && network.Op == "remote error": // a TLS alert
		return mismatch(config.KafkaTLS.Cert)
	case hungUp: // a proxy does the same while its broker is down, so this is retried
		return fmt.Errorf("%w (check %s and %s)", err, config.KafkaUseTLS, config.KafkaSASLMechanism)
	default:
		return err
	}
}
