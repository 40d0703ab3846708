package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/tool/dev"
	"github.com/tillwire/tillwire/pkg/admin"
)

// globals are the flags of every command.
type globals struct {
	Config string `placeholder:"FILE" help:"The config file. Default: TILLWIRE_CONFIG, or that of a running 'tillwire dev'."`
	Data   string `placeholder:"DIR" help:"Where 'tillwire dev' keeps its data, and other commands look for a running one. Default: ~/.tillwire."`
	JSON   bool   `help:"Print JSON, for programs."`
}

// A session is what a command runs in.
type session struct {
	globals
	processEnv     config.Env
	stdout, stderr io.Writer
}

func (s *session) dataDir() string {
	home, _ := os.UserHomeDir() // without one, the working directory does
	return cmp.Or(s.Data, filepath.Join(home, ".tillwire"))
}

// env returns the environment. A running `tillwire dev` fills in what is not set, so that the commands
// find it with no set-up.
func (s *session) env() config.Env {
	env := config.Env{}
	maps.Copy(env, s.processEnv)
	for name, value := range dev.RunningEnv(s.dataDir()) {
		if !env.Has(name) {
			env[name] = value
		}
	}
	return env
}

func (s *session) configFile() string { return cmp.Or(s.Config, s.env().Get(config.File)) }

func (s *session) config() (*config.Config, error) {
	path := s.configFile()
	if path == "" {
		return nil, errors.New("this needs the config: pass --config FILE, or start `tillwire dev`")
	}
	return config.Load(path)
}

func (s *session) endpoints() (*config.Config, endpoint.Set, error) {
	cfg, err := s.config()
	if err != nil {
		return nil, nil, err
	}
	endpoints, err := endpoint.NewSet(cfg)
	return cfg, endpoints, err
}

func (s *session) admin() (*admin.Client, error) { return adminClient(s.env()) }

func adminClient(env config.Env) (*admin.Client, error) {
	token, err := env.Require(config.AdminToken)
	if err != nil {
		return nil, fmt.Errorf("%w; set it, or start `tillwire dev`", err)
	}
	client, err := httpClient(env, config.AdminTLS)
	if err != nil {
		return nil, err
	}
	return &admin.Client{BaseURL: env.URL(config.AdminAddr, config.DefaultAdminAddr), Token: token, HTTPClient: client}, nil
}

// httpClient returns a client for one of Tillwire's ports, which trusts the authority that is named for it.
func httpClient(env config.Env, port config.TLS) (*http.Client, error) {
	roots, err := config.TLSRoots(env, port)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}}
	return &http.Client{Transport: transport, Timeout: 30 * time.Second}, nil
}

func (s *session) log() *slog.Logger {
	return slog.New(slog.NewTextHandler(s.stderr, &slog.HandlerOptions{Level: slog.LevelError}))
}
