package rig

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/process"
)

const readyTimeout = 2 * time.Minute

// Options say what to run.
type Options struct {
	Binary string // one of [Binaries]
	Dir    string // for this service's config file and log; made if missing
	Config string // the text of the config file
	// Env is the whole environment but for the listeners' addresses: nothing is inherited.
	Env config.Env
}

// A Service is a running ingest or processor. Through its process it can be paused (Signal with SIGSTOP, then
// SIGCONT) or crashed (End with SIGKILL). [Service.Restart] replaces that process, so it must not run at the
// same time as any other use of it.
type Service struct {
	*process.Process
	// Options, which hold a copy of the environment, may be changed for the next restart.
	Options
	URL        string // of ingest's public port, or of the processor's admin API
	MetricsURL string // of the port with /metrics and /readyz
}

// Start starts a service on ports of its own. It does not wait: see [Service.WaitReady].
func Start(ctx context.Context, options Options) (*Service, error) {
	addr, err := process.FreeAddr(ctx)
	if err != nil {
		return nil, err
	}
	metricsAddr, err := process.FreeAddr(ctx)
	if err != nil {
		return nil, err
	}
	s := &Service{Options: options, URL: "http://" + addr, MetricsURL: "http://" + metricsAddr}
	// Each service reads only one of the first two.
	s.Env = config.Env{config.IngestAddr: addr, config.AdminAddr: addr, config.MetricsAddr: metricsAddr}
	maps.Copy(s.Env, options.Env)
	if err := s.Restart(); err != nil {
		return nil, err
	}
	return s, nil
}

// Restart kills the service if it still runs, and starts it on the same ports. It does not wait.
func (s *Service) Restart() error {
	if s.Process != nil {
		s.End(syscall.SIGKILL)
	}
	configPath := filepath.Join(s.Dir, "tillwire.yaml")
	if err := errors.Join(os.MkdirAll(s.Dir, 0o700), os.WriteFile(configPath, []byte(s.Config), 0o600)); err != nil {
		return err
	}
	command := exec.CommandContext(context.Background(), s.Binary)
	command.Env = []string{config.File + "=" + configPath}
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	process, err := process.Start(command, s.LogPath(), syscall.SIGKILL)
	if err != nil {
		return fmt.Errorf("start %s: %w", s.Binary, err)
	}
	s.Process = process
	return nil
}

// LogPath returns the file that holds the output of all the service's runs.
func (s *Service) LogPath() string { return filepath.Join(s.Dir, "log") }

// WaitReady waits until /readyz answers 200. If the process ends first, the error has the end of its log.
func (s *Service) WaitReady(ctx context.Context) error {
	return s.WaitUntil(ctx, readyTimeout, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.MetricsURL+"/readyz", nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", request.URL, response.Status)
		}
		return nil
	})
}

// Stop lets the service drain, and fails unless it then exits with 0.
func (s *Service) Stop() error {
	s.Signal(syscall.SIGCONT) // a paused process would not see the next signal
	if status := s.End(syscall.SIGTERM); status != 0 {
		return fmt.Errorf("%s exited with %d; see %s", filepath.Base(s.Binary), status, s.LogPath())
	}
	return nil
}
