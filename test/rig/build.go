// Package rig builds Tillwire's services and runs them as processes on loopback, for the programs that
// measure them, overload them and break them.
package rig

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

const commands = "github.com/tillwire/tillwire/cmd/"

// Binaries are the paths of the built services.
type Binaries struct{ Ingest, Processor string }

// Build builds both services into a directory, with any further flags for go build. It must run inside the module.
func Build(ctx context.Context, dir string, flags ...string) (Binaries, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Binaries{}, err
	}
	arguments := slices.Concat([]string{"build", "-o", dir + "/"}, flags, []string{commands + "ingest", commands + "processor"})
	if output, err := exec.CommandContext(ctx, "go", arguments...).CombinedOutput(); err != nil {
		return Binaries{}, fmt.Errorf("build the services: %w\n%s", err, output)
	}
	return Binaries{Ingest: filepath.Join(dir, "ingest"), Processor: filepath.Join(dir, "processor")}, nil
}
