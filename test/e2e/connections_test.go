package e2e

import (
	"bytes"
	"crypto/tls"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// certify gives a port a certificate in files, and returns their paths.
func (s *system) certify(port config.TLS, by *Authority, name string) (certificatePath, keyPath string) {
	certificate, key := by.Issue(name)
	certificatePath, keyPath = FileHolding(s.t, certificate), FileHolding(s.t, key)
	s.Env[port.Cert+config.FileSuffix], s.Env[port.Key+config.FileSuffix] = certificatePath, keyPath
	return certificatePath, keyPath
}

// handshake returns the name on the certificate that ingest shows, or "" if there is no agreement.
func (s *system) handshake(by *Authority, version uint16) string {
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: by.Roots(), MinVersion: version, MaxVersion: version}}
	conn, err := dialer.DialContext(s.t.Context(), "tcp", s.ingest.Addrs[config.IngestAddr])
	if err != nil {
		return ""
	}
	defer conn.Close()
	return conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Subject.CommonName
}

func TestIngestSpeaksTLSAndFollowsARenewal(t *testing.T) {
	s, authority := newSystem(t), NewAuthority()
	certificatePath, keyPath := s.certify(config.IngestTLS, authority, "first")
	s.startIngest()
	for version, want := range map[uint16]string{tls.VersionTLS11: "", tls.VersionTLS12: "first", tls.VersionTLS13: "first"} {
		Equal(t, tls.VersionName(version), s.handshake(authority, version), want)
	}
	False(t, "without TLS", s.post("stripe", s.message("stripe", paid("A"))).status == http.StatusOK)
	s.awaitLog(`"level":"DEBUG","msg":"TLS handshake failed"`)

	certificate, key := authority.Issue("second")
	Must(t, os.WriteFile(certificatePath, []byte(certificate), 0o600))
	Eventually(t, "half a renewal is noticed", func() bool {
		Equal(t, "meanwhile", s.handshake(authority, tls.VersionTLS13), "first")
		return strings.Contains(s.logs.String(), "keeping the certificate in use")
	})
	Must(t, os.WriteFile(keyPath, []byte(key), 0o600))
	Eventually(t, "the renewed certificate is shown", func() bool { return s.handshake(authority, tls.VersionTLS13) == "second" })
}

func TestTheVerbsReachTLSPortsWithSecretsFromFiles(t *testing.T) {
	s, authority := newSystem(t), NewAuthority()
	for _, name := range []string{config.KafkaBrokers, config.DatabaseURL, config.SealKeys, config.AdminToken, "SECRET"} {
		s.Env[name+config.FileSuffix] = FileHolding(t, "\ufeff"+s.Env[name]+"\r\n")
		delete(s.Env, name)
	}
	s.certify(config.IngestTLS, authority, "ingest")
	s.certify(config.AdminTLS, authority, "admin")
	s.start()

	binary := Binary(t, tillwireSource)
	env := []string{
		"HOME=" + t.TempDir(),
		"SECRET_FILE=" + s.Env["SECRET_FILE"],
		"TILLWIRE_CONFIG=" + FileHolding(t, defaultEndpoints),
		"TILLWIRE_ADMIN_TOKEN_FILE=" + s.Env["TILLWIRE_ADMIN_TOKEN_FILE"],
		"TILLWIRE_ADMIN_ADDR=https://" + s.processor.Addrs[config.AdminAddr],
		"TILLWIRE_INGEST_ADDR=" + s.ingest.Addrs[config.IngestAddr],
	}
	says := func(arguments, want string) bool {
		command := exec.CommandContext(t.Context(), binary, strings.Fields(arguments)...)
		command.Env = env
		output, _ := command.CombinedOutput() // what it says is what counts
		_, _ = s.logs.Write(output)
		return bytes.Contains(output, []byte(want))
	}

	True(t, "an untrusted port is explained", says("status", "TILLWIRE_ADMIN_TLS_CA"))
	roots := FileHolding(t, authority.PEM)
	env = append(env, "TILLWIRE_ADMIN_TLS_CA_FILE="+roots, "TILLWIRE_INGEST_TLS_CA_FILE="+roots)
	True(t, "registered", says("orders register A 5000 USD", "pending"))
	True(t, "sent", says("send payment.succeeded A --live --endpoint stripe", "200"))
	Eventually(t, "the order is paid", func() bool { return says("orders show A", "order.paid") })
}

func TestBehindAProxyEachClientHasItsOwnLimit(t *testing.T) {
	s := newSystem(t)
	s.Config += "ingest: {refusal_burst: 1, refusal_rate: 0.001}"
	forge := func(forwardedFor string) int {
		return s.post("stripe", provider.Message{Header: http.Header{"X-Forwarded-For": {forwardedFor}}}).status
	}
	s.startIngest()
	Equal(t, "trusting nobody, the first", forge("192.0.2.1"), http.StatusBadRequest)
	Equal(t, "and one that claims to be another", forge("192.0.2.2"), http.StatusTooManyRequests)

	s.Env[config.TrustedProxies] = "127.0.0.1"
	s.startIngest()
	Equal(t, "trusting the proxy, the first", forge("192.0.2.1"), http.StatusBadRequest)
	Equal(t, "another", forge("192.0.2.2"), http.StatusBadRequest)
	Equal(t, "the first under a false name", forge("192.0.2.3, 192.0.2.1"), http.StatusTooManyRequests)
}

func TestABadConnectionSettingIsNamed(t *testing.T) {
	s, authority := newSystem(t), NewAuthority()
	certificate, _ := authority.Issue("one")
	_, key := authority.Issue("another")
	for want, variables := range map[string]config.Env{
		"TILLWIRE_KAFKA_TLS must be true or false":         {config.KafkaUseTLS: "please"},
		"TILLWIRE_KAFKA_TLS is false, but":                 {config.KafkaUseTLS: "false", config.KafkaTLS.CA: authority.PEM},
		"TILLWIRE_KAFKA_TLS_FILE names: no such file":      {config.KafkaUseTLS + config.FileSuffix: "missing"},
		"a path belongs in TILLWIRE_KAFKA_TLS_CA_FILE":     {config.KafkaTLS.CA: "ca.pem"},
		"TILLWIRE_KAFKA_TLS_KEY is empty or not set":       {config.KafkaTLS.Cert: certificate},
		"TILLWIRE_KAFKA_SASL_MECHANISM must be":            {config.KafkaSASLUsername: "me", config.KafkaSASLPassword: "hunter2"},
		"TILLWIRE_KAFKA_SASL_PASSWORD is empty or not set": {config.KafkaSASLMechanism: "PLAIN", config.KafkaSASLUsername: "me"},
		"TILLWIRE_INGEST_TLS_CERT is empty or not set":     {config.IngestTLS.Key: key},
		"a path belongs in TILLWIRE_INGEST_TLS_KEY_FILE":   {config.IngestTLS.Cert: certificate, config.IngestTLS.Key: "hunter2"},
		"private key does not match":                       {config.AdminTLS.Cert: certificate, config.AdminTLS.Key: key},
		`"10.0.0.0/33" is neither`:                         {config.TrustedProxies: "127.0.0.1, 10.0.0.0/33"},
	} {
		env := maps.Clone(s.Env)
		maps.Copy(env, variables)
		_, err := app.New(t.Context(), app.Options{Config: s.parsedConfig(), Env: env, Log: slog.New(slog.DiscardHandler)}, ingestRole, processorRole)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestMakingTheTopicsEarnsNoComplaint(t *testing.T) {
	s := newSystem(t).start()
	Equal(t, "topics made", strings.Count(s.logs.String(), "created topic"), 3)
	Equal(t, "complaints", strings.Count(s.logs.String(), "cannot set up the topics"), 0)
}
