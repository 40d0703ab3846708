package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// A report holds what was measured. What was not is zero, and left out of the JSON.
type report struct {
	EndToEnd comparison `json:"end_to_end,omitzero"`
	Ingest   comparison `json:"ingest,omitzero"`
	Aged     comparison `json:"aged,omitzero"`
	Hot      comparison `json:"hot,omitzero"`

	Processors  comparison `json:"three_processors,omitzero"`
	FarEndToEnd comparison `json:"end_to_end_with_1ms_delay,omitzero"`

	FreshEvents  int        `json:"fresh_stored_events,omitzero"`
	AgedEvents   int        `json:"aged_stored_events,omitzero"`
	LongBacklog  run        `json:"long_backlog,omitzero"`
	Latencies    []latency  `json:"latency,omitzero"`
	Registration comparison `json:"registration,omitzero"`
	Import       imports    `json:"import,omitzero"`
	Movements    comparison `json:"movements,omitzero"`
	Traces       comparison `json:"traces,omitzero"`
	Month        month      `json:"month,omitzero"`
	Replay       run        `json:"replay,omitzero"`
	Reprocess    run        `json:"replay_reprocess,omitzero"`

	Delivery             deliveryRun   `json:"delivery,omitzero"`
	DeliveryBesideOutage []deliveryRun `json:"delivery_beside_outage,omitzero"`
}

func (r *report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		EndToEnd float64            `json:"end_to_end_vs_synchronous,omitzero"`
		Ingest   float64            `json:"ingest_vs_noop,omitzero"`
		Single   float64            `json:"single_vs_bulk,omitzero"`
		Aged     float64            `json:"aged_vs_fresh,omitzero"`
		Hot      float64            `json:"hot_vs_spread,omitzero"`
		PeakRSS  map[string]float64 `json:"peak_rss_mib"`
		Details  *report            `json:"details"`
	}{r.EndToEnd.Ratio, r.Ingest.Ratio, r.Registration.Ratio, r.Aged.Ratio, r.Hot.Ratio, r.peakRSS(), r})
}

func (r *report) peakRSS() map[string]float64 {
	peaks := map[string]float64{}
	for _, measured := range []run{r.EndToEnd.Measured, r.Ingest.Measured, r.Hot.Measured} {
		for name, peak := range measured.PeakRSSMiB {
			peaks[name] = max(peaks[name], peak)
		}
	}
	if peak, measured := r.LongBacklog.PeakRSSMiB["processor"]; measured {
		peaks["processor_long_backlog"] = peak
	}
	return peaks
}

type named struct {
	name string
	comparison
}

func (r *report) comparisons() []named {
	return slices.DeleteFunc([]named{
		{"end_to_end_vs_synchronous", r.EndToEnd}, {"ingest_vs_noop", r.Ingest}, {"single_vs_bulk", r.Registration},
		{"aged_vs_fresh", r.Aged}, {"hot_vs_spread", r.Hot},
		{"three processors against one", r.Processors}, {"end_to_end_vs_synchronous, 1 ms delay", r.FarEndToEnd},
		{"import against registration in bulk", r.Import.comparison}, {"drain, with movements against without", r.Movements},
		{"end to end, 1% traced against tracing off", r.Traces},
	}, func(c named) bool { return c.Ratio == 0 })
}

func (r *report) writeText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tratio\ta second\tagainst\tCPU µs each")
	for _, c := range r.comparisons() {
		fmt.Fprintf(table, "%s\t%.2f\t%.0f\t%.0f\t%s\n", c.name, c.Ratio, c.Measured.PerSecond, c.Against.PerSecond, list(c.Measured.CPUMicros))
	}
	fmt.Fprintf(table, "\npeak_rss_mib: %s\n", list(r.peakRSS()))
	if shop := r.EndToEnd.Measured; shop.PerSecond > 0 {
		fmt.Fprintf(table, "for each order: PostgreSQL's CPU %.0f µs; bytes: %s\n", shop.PostgresMicrosPerOrder, list(shop.BytesPerOrder))
	}
	if r.Replay.PerSecond > 0 {
		fmt.Fprintf(table, "replay: %.0f records a second, and %.0f with --reprocess\n", r.Replay.PerSecond, r.Reprocess.PerSecond)
	}
	if r.Delivery.Events > 0 {
		fmt.Fprintf(table, "delivery to a receiver that takes %s: %s\n", receiverDelay, r.Delivery)
	}
	for _, measured := range r.DeliveryBesideOutage {
		fmt.Fprintf(table, "delivery beside a destination that is down: %s\n", measured)
	}
	if i := r.Import; i.Ratio > 0 {
		fmt.Fprintf(table, "import: peak MiB: %s; a live order's status event p50 %.0f ms, p99 %.0f ms, against %.0f and %.0f\n",
			list(i.Measured.PeakRSSMiB), i.LiveStatus.P50, i.LiveStatus.P99, i.LiveStatusAgainst.P50, i.LiveStatusAgainst.P99)
	}
	if m := r.Month; m.Movements > 0 {
		fmt.Fprintf(table, "a month of %d movements: report %.1f s; match %.1f s in %.0f MiB\n", m.Movements, m.ReportSeconds, m.MatchSeconds, m.MatchPeakMiB)
	}
	if t := r.Traces; t.Ratio > 0 {
		fmt.Fprintf(table, "1%% traced: %d spans; peak MiB: %s, against %s\n", t.Measured.Spans, list(t.Measured.PeakRSSMiB), list(t.Against.PeakRSSMiB))
	}
	for _, l := range r.Latencies {
		fmt.Fprintln(table, l)
	}
	return table.Flush()
}

func (l latency) String() string {
	load := fmt.Sprintf("at %.0f a second", l.PerSecond)
	if l.Far {
		load += ", with 1 ms of delay"
	}
	return fmt.Sprintf("%s: registration %s; ack %s; status event %s", load, l.Registration, l.Ack, l.Status)
}

func (r run) describe(name string) string {
	if r.Concurrency > 0 {
		name = fmt.Sprintf("%s ×%d", name, r.Concurrency)
	}
	text := fmt.Sprintf("%-16s %7.0f a second; CPU µs each: %s", name, r.PerSecond, list(r.CPUMicros))
	if len(r.PeakRSSMiB) > 0 {
		text += "; peak MiB: " + list(r.PeakRSSMiB)
	}
	return text
}

func list(figures map[string]float64) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		items = append(items, fmt.Sprintf("%s %.1f", name, figures[name]))
	}
	return strings.Join(items, ", ")
}
