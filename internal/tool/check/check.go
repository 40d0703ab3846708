// Package check finds what would stop an installation from starting or make it lose events, and says how to fix it. It
// only reads: it creates no topic and no table, joins no group and opens no port.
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
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// A Level is the severity of a finding.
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
	Offline           bool          // contact no server
	Timeout           time.Duration // for each server
}

type checker struct {
	Options
	config    *config.Config
	endpoints endpoint.Set
}

// Whatever the libraries would log is also returned as an error.
var discardLog = slog.New(slog.DiscardHandler)

// Run runs every check whose prerequisites have passed. It contacts the servers concurrently.
func Run(ctx context.Context, options Options) []Finding {
	c := &checker{Options: options}
	findings := slices.Concat(c.readConfig(), c.environment(), c.secrets())

	var broker, database, apis, destinations []Finding
	var brokersAnswer bool
	var running sync.WaitGroup
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	kafkaDone := make(chan struct{})
	running.Go(func() {
		defer close(kafkaDone)
		broker, brokersAnswer = c.kafka(ctx)
	})
	running.Go(func() {
		database = c.database(ctx, func() bool {
			<-kafkaDone
			return brokersAnswer
		})
	})
	running.Go(func() { apis = c.apis(ctx) })
	running.Go(func() { destinations = c.destinations(ctx) })
	running.Wait()
	return slices.Concat(findings, broker, database, apis, destinations)
}

// readConfig leaves the defaults in place of a file that cannot be read, so that the servers are still checked.
func (c *checker) readConfig() []Finding {
	r := newReport("config", "file")
	c.config = new(config.Default())
	if c.ConfigFile == "" {
		r.problem("none is named", "Pass --config FILE, or set "+config.File+".")
		return r.findings
	}
	cfg, err := config.Load(c.ConfigFile)
	if cfg == nil {
		r.failed(err, "Correct the file, or the path to it. docs/reference/configuration.md lists the keys.")
		return r.findings
	}
	const fix = "Correct that key. docs/reference/configuration.md and the provider's page list what it takes."
	r.failed(err, fix)
	endpoints, err := endpoint.NewSet(cfg)
	r.failed(err, fix)
	// A value that was refused may be a pasted secret, which later findings would print as a variable's name.
	if len(r.findings) == 0 {
		c.config, c.endpoints = cfg, endpoints
	}
	return r.orOK(fmt.Sprintf("%s, in %s mode, with the endpoints %s", c.ConfigFile, cfg.Mode, strings.Join(c.endpoints.Names(), ", ")))
}

func (c *checker) configured() bool { return len(c.endpoints) > 0 }

// A report gathers the findings on one subject.
type report struct {
	area, name string
	findings   []Finding
}

func newReport(area, name string) *report { return &report{area: area, name: name} }

func (r *report) add(level Level, detail, fix string) {
	r.findings = append(r.findings, Finding{level, r.area, r.name, detail, fix})
}

func (r *report) problem(detail, fix string) { r.add(Problem, detail, fix) }
func (r *report) warn(detail, fix string)    { r.add(Warning, detail, fix) }

func (r *report) addGaps(gaps []provider.Gap) {
	for _, gap := range gaps {
		if gap.Optional {
			r.warn(oneLine(gap.Err), gap.Fix)
		} else {
			r.problem(oneLine(gap.Err), gap.Fix)
		}
	}
}

func (r *report) skip(why string) []Finding {
	r.add(Skipped, why, "")
	return r.findings
}

// failed adds a problem for each error in an [errors.Join], and reports whether there was any.
func (r *report) failed(err error, fix string) bool {
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			r.problem(strings.TrimSpace(line), fix)
		}
	}
	return err != nil
}

// orOK returns the findings, or one OK finding with this detail if there are none.
func (r *report) orOK(detail string) []Finding {
	if len(r.findings) == 0 {
		r.add(OK, detail, "")
	}
	return r.findings
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
