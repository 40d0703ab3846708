package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/dev"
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
	given          config.Env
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
	for _, layer := range []config.Env{dev.RunningEnv(s.dataDir()), s.given} {
		for name := range layer {
			env[name] = layer.Or(name, env[name])
		}
	}
	return env
}

func (s *session) config() (*config.Config, error) {
	path := cmp.Or(s.Config, s.env().Get(config.File))
	if path == "" {
		return nil, errors.New("this needs the config: pass --config FILE, or start `tillwire dev`")
	}
	return config.Load(path)
}

func (s *session) admin() (*admin.Client, error) { return adminClient(s.env()) }

func adminClient(env config.Env) (*admin.Client, error) {
	token, err := env.Require(config.AdminToken)
	if err != nil {
		return nil, fmt.Errorf("%w; set it, or start `tillwire dev`", err)
	}
	return &admin.Client{BaseURL: env.URL(config.AdminAddr, config.DefaultAdminAddr), Token: token}, nil
}

func (s *session) log() *slog.Logger {
	return slog.New(slog.NewTextHandler(s.stderr, &slog.HandlerOptions{Level: slog.LevelError}))
}
