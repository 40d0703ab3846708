// Package postgres runs a real PostgreSQL as a child process, for development and tests.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/local/process"
)

const (
	user         = "tillwire"
	startTimeout = 90 * time.Second
)

// Options say where and how to run.
type Options struct {
	Dir      string   // holds the data, and is made if missing
	Port     int      // 0 for any free one
	Settings []string // such as "fsync=off"
	Notices  io.Writer
}

// A Server is a running PostgreSQL that listens on loopback only.
type Server struct {
	*process.Process
	Port     int
	BinDir   string
	data     string
	password string
}

// Start starts a server on the data in a directory, making that data first if there is none.
func Start(ctx context.Context, options Options) (*Server, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	data := filepath.Join(dir, "data")
	version, _ := os.ReadFile(filepath.Join(data, "PG_VERSION")) // there is none before the first start
	s := &Server{Port: options.Port, data: data}
	if s.BinDir, err = findBinaries(ctx, strings.TrimSpace(string(version)), options.Notices); err != nil {
		return nil, err
	}
	account, err := newAccount(dir, s.BinDir)
	if err != nil {
		return nil, err
	}
	if err := s.initialize(ctx, account, dir, len(version) > 0); err != nil {
		return nil, err
	}
	if s.Port == 0 {
		if s.Port, err = process.FreePort(); err != nil {
			return nil, err
		}
	}

	arguments := []string{"-D", data, "-p", strconv.Itoa(s.Port), "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories="}
	for _, setting := range options.Settings {
		arguments = append(arguments, "-c", setting)
	}
	// The server of a parent that was killed may need a moment to let go of the directory.
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		return struct{}{}, s.launch(ctx, account.command(context.WithoutCancel(ctx), "postgres", arguments...), filepath.Join(dir, "log"))
	}, backoff.WithMaxElapsedTime(5*time.Second))
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	return s, nil
}

// initialize makes the data under another name first, so that an interrupted start leaves nothing half made.
func (s *Server) initialize(ctx context.Context, account account, dir string, exists bool) error {
	passwordFile, fresh := filepath.Join(dir, "password"), filepath.Join(dir, "initializing")
	if exists {
		password, err := os.ReadFile(passwordFile)
		s.password = string(password)
		return err
	}
	s.password = rand.Text()
	if err := errors.Join(os.RemoveAll(fresh), account.write(passwordFile, []byte(s.password))); err != nil {
		return err
	}
	output, err := account.command(ctx, "initdb", "-D", fresh, "-U", user, "--pwfile", passwordFile,
		"-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return os.Rename(fresh, filepath.Join(dir, "data"))
}

func (s *Server) launch(ctx context.Context, command *exec.Cmd, logPath string) (err error) {
	if s.Process, err = process.Start(command, logPath, syscall.SIGQUIT); err != nil {
		return backoff.Permanent(err)
	}
	err = s.WaitUntil(ctx, startTimeout, func(ctx context.Context) error {
		conn, err := pgx.Connect(ctx, s.URL("postgres"))
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
	if err != nil {
		s.Stop()
	}
	return err
}

// URL returns the address of a database, with the password.
func (s *Server) URL(database string) string {
	return (&url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(user, s.password),
		Host:     net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port)),
		Path:     database,
		RawQuery: "sslmode=disable",
	}).String()
}

// Stop shuts the server down cleanly, without waiting for its clients.
func (s *Server) Stop() { s.End(syscall.SIGINT) }
