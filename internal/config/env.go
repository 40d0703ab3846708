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
)

// Where the services listen unless a variable says otherwise. Their metrics ports differ so that both can
// run on one host.
const (
	DefaultIngestAddr           = ":8080"
	DefaultAdminAddr            = "127.0.0.1:8081"
	DefaultIngestMetricsAddr    = "127.0.0.1:9180"
	DefaultProcessorMetricsAddr = "127.0.0.1:9181"
)

// Env is a set of environment variables.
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

// Get returns a variable without the white space, such as a pasted line end, around it.
func (e Env) Get(name string) string { return strings.TrimSpace(e[name]) }

// Or returns a variable, or the fallback if it is empty.
func (e Env) Or(name, fallback string) string { return cmp.Or(e.Get(name), fallback) }

// Require returns a variable that may not be empty.
func (e Env) Require(name string) (string, error) {
	if value := e.Get(name); value != "" {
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
		if items[i] = strings.TrimSpace(item); items[i] == "" {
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
	return "http://" + addr
}
