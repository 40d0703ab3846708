//go:build linux

package rig_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/rig"
)

func TestAServiceComesBackOnItsPorts(t *testing.T) {
	binaries, err := rig.Build(t.Context(), t.TempDir())
	Must(t, err)
	ingest, err := rig.Start(t.Context(), rig.Options{
		Binary: binaries.Ingest,
		Dir:    t.TempDir(),
		Config: "endpoints: {stripe: {provider: stripe, secrets: [{env: SECRET}]}}",
		Env:    config.Env{config.KafkaBrokers: EmbeddedBroker(t).ListenAddrs()[0], config.SealKeys: strings.Repeat("k", 32)},
	})
	Must(t, err)
	t.Cleanup(func() { ingest.End(syscall.SIGKILL) })
	if err := ingest.WaitReady(t.Context()); err == nil || !strings.Contains(err.Error(), "SECRET") {
		t.Fatalf("without its secret: got %v, want the service's own complaint", err)
	}

	ingest.Env["SECRET"] = "whsec_rig"
	Must(t, ingest.Restart())
	Must(t, ingest.WaitReady(t.Context()))
	usage, err := rig.UsageOf(ingest.PID())
	Must(t, err)
	True(t, "the peak is in bytes", usage.PeakRSSBytes > 1<<20)
	Must(t, ingest.Stop())
}
