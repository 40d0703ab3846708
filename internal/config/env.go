package config

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strings"
)

// The variables that Tillwire reads, besides those that the config file names.
const (
	File         = "TILLWIRE_CONFIG"
	KafkaBrokers = "TILLWIRE_KAFKA_BROKERS"
	DatabaseURL  = "TILLWIRE_DATABASE_URL"
	SealKeys     = "TILLWIRE_SEAL_KEYS"
	AdminToken   = "TILLWIRE_ADMIN_TOKEN"
	IngestAddr   = "TILLWIRE_INGEST_ADDR"
	AdminAddr    = "TILLWIRE_ADMIN_ADDR"
	MetricsAddr  = "TILLWIRE_METRICS_ADDR"

	TrustedProxies = "TILLWIRE_TRUSTED_PROXIES"

	KafkaUseTLS        = "TILLWIRE_KAFKA_TLS"
	KafkaSASLMechanism = "TILLWIRE_KAFKA_SASL_MECHANISM"
	KafkaSASLUsername  = "TILLWIRE_KAFKA_SASL_USERNAME"
	KafkaSASLPassword  = "TILLWIRE_KAFKA_SASL_PASSWORD"
)

// TLS names the variables that hold the PEM for one kind of connection: the CAs that its clients trust, and the
// certificate that Tillwire presents, with its key.
type TLS struct{ CA, Cert, Key string }

// The connections that can use TLS.
var (
	KafkaTLS  = TLS{"TILLWIRE_KAFKA_TLS_CA", "TILLWIRE_KAFKA_TLS_CERT", "TILLWIRE_KAFKA_TLS_KEY"}
	IngestTLS = TLS{"TILLWIRE_INGEST_TLS_CA", "TILLWIRE_INGEST_TLS_CERT", "TILLWIRE_INGEST_TLS_KEY"}
	AdminTLS  = TLS{"TILLWIRE_ADMIN_TLS_CA", "TILLWIRE_ADMIN_TLS_CERT", "TILLWIRE_ADMIN_TLS_KEY"}

	// ListenerTLS maps the variable of a port's address to its TLS variables.
	ListenerTLS = map[string]TLS{IngestAddr: IngestTLS, AdminAddr: AdminTLS}
)

// Where the services listen unless a variable says otherwise. Their metrics ports differ so that both can
// run on one host.
const (
	DefaultIngestAddr           = ":8080"
	DefaultAdminAddr            = "127.0.0.1:8081"
	DefaultIngestMetricsAddr    = "127.0.0.1:9180"
	DefaultProcessorMetricsAddr = "127.0.0.1:9181"
)

// Env is a set of environment variables. In place of any NAME, NAME_FILE may name a file that holds the value.
type Env map[string]string

// ProcessEnv returns a copy of this process's environment.
func ProcessEnv() Env {
	env := Env{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// Lookup returns a variable, trimmed of white space such as a pasted newline. A file is read again on each call. The
// error never contains the value.
func (e Env) Lookup(name string) (string, error) {
	value, path := strings.TrimSpace(e[name]), strings.TrimSpace(e[name+FileSuffix])
	if path == "" {
		return value, nil
	}
	content, err := readValue(path)
	if err != nil {
		return value, fmt.Errorf("read the file that %s names: %w", name+FileSuffix, err)
	}
	if value != "" && value != content {
		return value, fmt.Errorf("both %s and %s are set; keep one", name, name+FileSuffix)
	}
	return content, nil
}

// Has reports whether a variable is set, by itself or through a file.
func (e Env) Has(name string) bool { return strings.TrimSpace(e[name]+e[name+FileSuffix]) != "" }

// Get is [Env.Lookup] for Tillwire's own variables, whose errors [Env.CheckFiles] has reported at the start.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Or returns a variable, or the fallback if it is empty.
func (e Env) Or(name, fallback string) string { return cmp.Or(e.Get(name), fallback) }

// Require returns a variable that may not be empty.
func (e Env) Require(name string) (string, error) {
	if value, err := e.Lookup(name); err != nil {
		return "", err
	} else if value != "" {
		return value, nil
	}
	return "", fmt.Errorf("the environment variable %s is empty or not set", name)
}

// List returns the comma-separated items of a variable that may not be empty.
func (e Env) List(name string) ([]string, error) {
	value, err := e.Require(name)
	if err != nil {
		return nil, err
	}
	items := strings.Split(value, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
		if items[i] == "" {
			return nil, fmt.Errorf("%s: item %d is empty", name, i+1)
		}
	}
	return items, nil
}

// URL returns where a client finds the service that listens on the address in a variable. The variable
// may also hold a URL, for a service behind a proxy.
func (e Env) URL(name, fallback string) string {
	addr := e.Or(name, fallback)
	if strings.Contains(addr, "://") {
		return strings.TrimSuffix(addr, "/")
	}
	if host, port, err := net.SplitHostPort(addr); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		addr = net.JoinHostPort("127.0.0.1", port)
	}
	if tls, supportsTLS := ListenerTLS[name]; supportsTLS && (e.Has(tls.Cert) || e.Has(tls.CA)) {
		return "https://" + addr
	}
	return "http://" + addr
}
