package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/test/bench/load"
	"github.com/tillwire/tillwire/test/harness"
)

// movementsVsNone drains with the processor as it is, and with one that the compiler's overlay keeps from appending movements.
func (u *suite) movementsVsNone(ctx context.Context) error {
	const path, call = "internal/store/save.go", "tx.appendMovements(w.Work)"
	text, err := os.ReadFile(path)
	if err != nil || !bytes.Contains(text, []byte(call)) {
		return errors.Join(err, errors.New("run this in the repository's root, where "+path+" must call "+call))
	}
	dir := filepath.Join(u.dir, "no-movements")
	changed, overlayPath := filepath.Join(dir, "save.go"), filepath.Join(dir, "overlay.json")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {path: changed}})
	if err = errors.Join(err, os.Mkdir(dir, 0o755),
		os.WriteFile(changed, bytes.Replace(text, []byte(call), nil, 1), 0o600), os.WriteFile(overlayPath, overlay, 0o600)); err != nil {
		return err
	}
	if err := harness.Build(ctx, dir, "-overlay="+overlayPath, "./cmd/processor"); err != nil {
		return err
	}
	with := u.drainSide(ctx, "with movements", false)
	u.report.Movements, err = u.compare(ctx, u.rounds, false, with, side{name: "without", measure: func(s *site, concurrency int) (run, error) {
		s.Bin = dir
		return with.measure(s, concurrency)
	}})
	return err
}

// A month is how long the money commands take on a month of movements.
type month struct {
	Movements     int     `json:"movements"`
	ReportSeconds float64 `json:"report_seconds"`
	MatchSeconds  float64 `json:"match_seconds"`
	MatchPeakMiB  float64 `json:"match_peak_rss_mib"`
}

// closeMonth reports and matches the month in which some old orders were paid. One row in a thousand has another amount.
func (s *site) closeMonth(ctx context.Context, old *load.Load) (m month, err error) {
	const wrongEvery = 1000
	path, err := writeRows(s.Dir, "created_utc,reporting_category,currency,gross,fee,payment_intent_id,charge_id", old, func(text *bufio.Writer, order int) {
		gross := "50.00"
		if order%wrongEvery == 0 {
			gross = "49.00"
		}
		fmt.Fprintf(text, "%s,charge,usd,%s,1.75,pi_%s,ch_%[3]s\n", paidAt(old, order).Format(time.DateTime), gross, oldPaymentID(order))
	})
	if err != nil {
		return m, err
	}
	report, err := s.runTool(ctx, "report", "--json", "--since", "2023-05-01", "--until", "2023-06-01")
	if got := gjson.GetBytes(report.output, "totals.0.captured").Int(); err != nil || got != int64(old.Orders)*load.Amount {
		return m, errors.Join(err, fmt.Errorf("the report has %d captured", got))
	}
	match, _ := s.runTool(ctx, "match", "--json", "--endpoint", "stripe", path) // it exits with 1 for the differences
	wrong := (old.Orders + wrongEvery - 1) / wrongEvery
	if got, want := gjson.GetBytes(match.output, "[matched,differences.#]").Raw, fmt.Sprintf("[%d,%d]", old.Orders-wrong, wrong); got != want {
		return m, fmt.Errorf("the match gives %s rows and differences, not %s", got, want)
	}
	return month{old.Orders, report.took.Seconds(), match.took.Seconds(), match.peakMiB}, nil
}
