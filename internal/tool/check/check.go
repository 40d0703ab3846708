// Package check tells what would keep an installation from starting or from keeping its promises, and how to
// mend it. It only reads: it creates no topic and no table, joins no group and opens no port.
package check

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// A Level is how a check came out.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Skipped Level = "skipped"
	Warning Level = "warning" // the services run, at a risk
	Problem Level = "problem" // a service would not start, or would refuse or strand payments
)

// A Finding is the outcome of one check. It never holds a secret.
type Finding struct {
	Level   Level  `json:"level"`
	Area    string `json:"area"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
	Fix     string `json:"mend,omitempty"` // of every warning and problem
}

// Options say what to check.
type Options struct {
	ConfigFile string
	Env        config.Env
	// Ingest and Processor are the services that this environment is meant for. Each needs only its own secrets.
	Ingest, Processor bool
	Offline           bool          // ask no server
	Timeout           time.Duration // for each server
}

type checker struct {
	Options
	config    *config.Config
	endpoints endpoint.Set
}

// The libraries' complaints come back as errors too.
var discardLog = slog.New(slog.DiscardHandler)

// Run makes every check that the failures of others leave possible. The servers are asked at the same time.
func Run(ctx context.Context, options Options) []Finding {
	c := &checker{Options: options}
	findings := slices.Concat(c.readConfig(), c.environment(), c.secrets())

	var broker, database, apis []Finding
	var log kafka.Log
	var running sync.WaitGroup
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	kafkaDone := make(chan struct{})
	running.Go(func() {
		defer close(kafkaDone)
		broker, log = c.kafka(ctx)
	})
	running.Go(func() {
		database = c.database(ctx, func() kafka.Log {
			<-kafkaDone
			return log
		})
	})
	running.Go(func() { apis = c.apis(ctx) })
	running.Wait()
	return slices.Concat(findings, broker, database, apis)
}

// readConfig leaves the defaults in place of a file that cannot be read, so that the servers are still checked.
func (c *checker) readConfig() []Finding {
	s := newReport("config", "file")
	c.config = new(config.Default())
	if c.ConfigFile == "" {
		s.problem("none is named", "Pass --config FILE, or set "+config.File+".")
		return s.findings
	}
	cfg, err := config.Load(c.ConfigFile)
	if cfg == nil {
		s.failed(err, "Correct the file, or the path to it. docs/reference/configuration.md lists the keys.")
		return s.findings
	}
	const mend = "Correct that key. docs/reference/configuration.md and the provider's page list what it takes."
	s.failed(err, mend)
	endpoints, err := endpoint.NewSet(cfg)
	s.failed(err, mend)
	// A value that was refused may be a pasted secret, which later findings would print as a variable's name.
	if len(s.findings) == 0 {
		c.config, c.endpoints = cfg, endpoints
	}
	return s.orOK(fmt.Sprintf("%s, in %s mode, with the endpoints %s", c.ConfigFile, cfg.Mode, strings.Join(c.endpoints.Names(), ", ")))
}

func (c *checker) configured() bool { return len(c.endpoints) > 0 }

// A report gathers the findings on one subject.
type report struct {
	area, name string
	findings   []Finding
}

func newReport(area, name string) *report { return &report{area: area, name: name} }

func (s *report) add(level Level, detail, fix string) {
	s.findings = append(s.findings, Finding{level, s.area, s.name, detail, fix})
}

func (s *report) problem(detail, fix string) { s.add(Problem, detail, fix) }
func (s *report) warn(detail, fix string)    { s.add(Warning, detail, fix) }

func (s *report) skip(why string) []Finding {
	s.add(Skipped, why, "")
	return s.findings
}

// failed notes a problem for each error that err joins, and reports whether there was any.
func (s *report) failed(err error, fix string) bool {
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			s.problem(strings.TrimSpace(line), fix)
		}
	}
	return err != nil
}

// orOK returns the findings, or else says that all is well.
func (s *report) orOK(detail string) []Finding {
	if len(s.findings) == 0 {
		s.add(OK, detail, "")
	}
	return s.findings
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
