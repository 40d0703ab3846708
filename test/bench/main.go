// Command bench measures Tillwire against two baselines, side by side, on Apache Kafka and PostgreSQL.
// It needs Linux, Java and Maven. docs/operations/performance.md has the method and the figures.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/tillwire/tillwire/internal/app"
)

type flags struct {
	Quick      bool     `help:"Measure only the first three ratios, once each."`
	JSON       bool     `name:"json" help:"Print JSON."`
	Only       []string `enum:"${parts}" placeholder:"PART" help:"Measure only some of: ${parts}."`
	Deliveries int      `help:"Deliveries in a run, of which nine in ten are distinct. Default: 111,112, or 80,000 if quick."`
	Rounds     int      `help:"Rounds of each comparison. Default: 5, or 1 if quick."`
	Chart      string   `placeholder:"FILE" help:"Also draw the first three ratios, as SVG."`
}

func main() {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	var f flags
	cli := kong.Parse(&f, kong.Vars{"parts": strings.Join(names, ",")})
	if f.Quick {
		f.Deliveries, f.Rounds = cmp.Or(f.Deliveries, 80_000), cmp.Or(f.Rounds, 1)
	}
	f.Deliveries, f.Rounds = cmp.Or(f.Deliveries, 111_112), cmp.Or(f.Rounds, 5)
	if f.Rounds < 1 || f.Rounds > 20 {
		cli.Fatalf("--rounds must be from 1 to 20")
	}
	if f.Deliveries < 10_000 || f.Deliveries > 1_000_000 {
		cli.Fatalf("--deliveries must be from 10,000 to 1,000,000")
	}
	if len(f.Only) == 0 {
		if f.Only = names; f.Quick {
			f.Only = names[:quickParts]
		}
	}
	log.SetFlags(log.Ltime)
	ctx, cancel := context.WithTimeout(app.SignalContext(), 2*time.Hour)
	err := f.run(ctx)
	cancel()
	cli.FatalIfErrorf(err)
}

func (f flags) run(ctx context.Context) error {
	l, err := newLab(ctx, f.Quick)
	if err != nil {
		return err
	}
	defer l.close()
	u := &suite{lab: l, deliveries: f.Deliveries, rounds: f.Rounds, quick: f.Quick, report: &report{}}
	if err := u.warmUp(ctx); err != nil {
		return err
	}
	for _, p := range parts {
		if slices.Contains(f.Only, p.name) {
			if err := p.measure(u, ctx); err != nil {
				// The earlier parts took minutes, so their figures are still printed.
				return errors.Join(fmt.Errorf("%s: %w", p.name, err), f.print(u.report))
			}
		}
	}
	if err := f.print(u.report); err != nil || f.Chart == "" {
		return err
	}
	return u.report.writeChart(f.Chart)
}

func (f flags) print(r *report) error {
	if f.JSON {
		return r.writeJSON(os.Stdout)
	}
	return r.writeText(os.Stdout)
}
