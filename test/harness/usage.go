package harness

import (
	"fmt"
	"time"

	"github.com/prometheus/procfs"
)

// Usage is what a process has cost since it started.
type Usage struct {
	CPU                    time.Duration // user and system
	RSSBytes, PeakRSSBytes uint64        // resident now, and the most ever (VmHWM)
}

// UsageOf asks Linux about a process that still runs.
func UsageOf(pid int) (Usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}, fmt.Errorf("find process %d: %w", pid, err)
	}
	stat, err := process.Stat()
	if err != nil {
		return Usage{}, err
	}
	status, err := process.NewStatus()
	if err != nil {
		return Usage{}, err
	}
	return Usage{CPU: time.Duration(stat.CPUTime() * float64(time.Second)), RSSBytes: status.VmRSS, PeakRSSBytes: status.VmHWM}, nil
}
