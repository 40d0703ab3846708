package harness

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
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/internal/local/process"
)

const readyTimeout = 2 * time.Minute

// A Service is one of an installation's programs, running as a binary. Through its process it can be paused (Signal
// with SIGSTOP, then SIGCONT) or crashed (End with SIGKILL). [Service.Restart] replaces that process, so it must not
// run at the same time as any other use of it.
type Service struct {
	*process.Process
	Program string     // such as "ingest"
	Name    string     // such as "ingest-0"
	Env     config.Env // its own copy, which may be changed for the next restart
	LogPath string     // has the output of all its runs

	binary    string
	arguments []string
}

// Start is [Installation.Launch], and waits until the service is ready.
func (in *Installation) Start(ctx context.Context, program string, arguments ...string) (*Service, error) {
	s, err := in.Launch(ctx, program, arguments...)
	if err != nil {
		return nil, err
	}
	return s, s.WaitReady(ctx)
}

// Launch starts one of the programs in Bin, on ports of its own. It does not wait.
func (in *Installation) Launch(ctx context.Context, program string, arguments ...string) (s *Service, err error) {
	earlier, _ := filepath.Glob(filepath.Join(in.Dir, program+"-*")) // a malformed pattern only repeats a name
	s = &Service{Program: program, Name: fmt.Sprint(program, "-", len(earlier)), binary: filepath.Join(in.Bin, program), arguments: arguments}
	s.LogPath = filepath.Join(in.Dir, s.Name, "log")
	if s.Env, err = in.environment(filepath.Dir(s.LogPath)); err != nil {
		return nil, err
	}
	for _, variable := range []string{config.IngestAddr, config.AdminAddr, config.MetricsAddr} {
		if s.Env[variable], err = process.FreeAddr(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.Restart(); err != nil {
		return nil, err
	}
	in.Services = append(in.Services, s)
	if program == "processor" {
		in.API = in.Admin(s.AdminURL())
	}
	return s, nil
}

// environment makes a directory with the config file, if there is one, and returns a copy of Env that names it.
func (in *Installation) environment(dir string) (config.Env, error) {
	env, err := maps.Clone(in.Env), os.MkdirAll(dir, 0o700)
	if text := in.ConfigFile(); len(text) > 0 {
		env[config.File] = filepath.Join(dir, "tillwire.yaml")
		err = errors.Join(err, os.WriteFile(env[config.File], text, 0o600))
	}
	return env, err
}

func command(ctx context.Context, binary string, arguments []string, env config.Env) *exec.Cmd {
	c := exec.CommandContext(ctx, binary, arguments...)
	for name, value := range env {
		c.Env = append(c.Env, name+"="+value)
	}
	return c
}

// IngestURL returns where providers call.
func (s *Service) IngestURL() string { return s.Env.URL(config.IngestAddr, "") }

// AdminURL returns where the admin API is.
func (s *Service) AdminURL() string { return s.Env.URL(config.AdminAddr, "") }

// Restart kills the service if it still runs, and starts it on the same ports. It does not wait.
func (s *Service) Restart() error {
	if s.Process != nil {
		s.End(syscall.SIGKILL)
	}
	started, err := process.Start(command(context.Background(), s.binary, s.arguments, s.Env), s.LogPath, syscall.SIGKILL)
	if err != nil {
		return fmt.Errorf("start %s: %w", s.Name, err)
	}
	s.Process = started
	return nil
}

// WaitReady waits until /readyz answers 200. If the process ends first, the error has the end of its log.
func (s *Service) WaitReady(ctx context.Context) error {
	return s.WaitUntil(ctx, readyTimeout, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Env.URL(config.MetricsAddr, "")+"/readyz", nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return poll.Require(response.StatusCode == http.StatusOK, "%s answers %s", request.URL, response.Status)
	})
}

// Stop lets the service drain, and fails unless it then exits with 0.
func (s *Service) Stop() error {
	s.Signal(syscall.SIGCONT) // a paused process would not see the next signal
	status := s.End(syscall.SIGTERM)
	return poll.Require(status == 0, "%s exited with %d; see %s", s.Name, status, s.LogPath)
}
