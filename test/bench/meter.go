package main

import (
	"context"
	"os"
	"time"

	"github.com/prometheus/procfs"

	"github.com/tillwire/tillwire/test/harness"
)

// A run is one timed piece of work.
type run struct {
	PerSecond float64 `json:"per_second"`
	// Both maps are by the name of a kind of process.
	CPUMicros  map[string]float64 `json:"cpu_microseconds_each"`
	PeakRSSMiB map[string]float64 `json:"peak_rss_mib"`
	// Only a shop's traffic has these two. The bytes are by where they are stored.
	PostgresMicrosPerOrder float64            `json:"postgresql_microseconds_per_order,omitzero"`
	BytesPerOrder          map[string]float64 `json:"bytes_per_order,omitzero"`
	Spans                  int                `json:"spans,omitzero"` // exported
	// Concurrency is what a baseline was found to be quickest with.
	Concurrency int `json:"concurrency,omitempty"`
}

// time measures work that handles so many things. Each run starts at a checkpoint, so none pays for an
// earlier one's pages, and each pays for writing its own in full.
func (s *site) time(ctx context.Context, count int, work func() error) (run, error) {
	if err := s.Exec(ctx, "CHECKPOINT"); err != nil {
		return run{}, err
	}
	before, err := s.usage()
	if err != nil {
		return run{}, err
	}
	began := time.Now()
	if err := work(); err != nil {
		return run{}, err
	}
	r := run{PerSecond: float64(count) / time.Since(began).Seconds(), CPUMicros: map[string]float64{}, PeakRSSMiB: map[string]float64{}}
	after, err := s.usage()
	for name, usage := range after {
		r.CPUMicros[name] = float64((usage.CPU - before[name].CPU).Microseconds()) / float64(count)
		if name == "ingest" || name == "processor" {
			r.PeakRSSMiB[name] = float64(usage.PeakRSSBytes) / (1 << 20)
		}
	}
	return r, err
}

func (s *site) usage() (map[string]harness.Usage, error) {
	pids := map[int]string{os.Getpid(): "generator", s.Kafka.Nodes[0].PID(): "kafka"}
	for _, service := range s.Services {
		pids[service.PID()] = service.Program
	}
	usages := map[string]harness.Usage{}
	for pid, name := range pids {
		usage, err := harness.UsageOf(pid)
		if err != nil {
			return nil, err
		}
		usages[name] = harness.Usage{CPU: usages[name].CPU + usage.CPU, PeakRSSBytes: max(usages[name].PeakRSSBytes, usage.PeakRSSBytes)}
	}
	postgres, err := familyCPU(s.Postgres.PID())
	usages["postgresql"] = harness.Usage{CPU: postgres}
	return usages, err
}

// familyCPU returns the time of a process and of its children, living or ended.
func familyCPU(parent int) (time.Duration, error) {
	const tick = 10 * time.Millisecond
	processes, err := procfs.AllProcs()
	var total time.Duration
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil && (stat.PID == parent || stat.PPID == parent) {
			total += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
		}
	}
	return total, err
}
