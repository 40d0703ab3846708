//go:build linux

package harness

import (
	"fmt"
	"path/filepath"
	"testing"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { Main(m) }

func TestAServiceComesBackOnItsPorts(t *testing.T) {
	in := NewInstallation("test.", t.TempDir(), EmbeddedBroker(t).ListenAddrs()[0], "")
	t.Cleanup(in.Close)
	in.Bin, in.Config = filepath.Dir(Binary(t, "cmd/ingest")), "endpoints: {stripe: {provider: stripe, secrets: [{env: SECRET}]}}"
	ingest, err := in.Start(t.Context(), "ingest")
	Contains(t, "the service's own complaint", fmt.Sprint(err), "SECRET")

	ingest.Env["SECRET"] = "whsec_harness"
	Must(t, ingest.Restart())
	Must(t, ingest.WaitReady(t.Context()))
	usage, err := UsageOf(ingest.PID())
	Must(t, err)
	True(t, "the peak is in bytes", usage.PeakRSSBytes > 1<<20)
	Must(t, in.StopServices())
}
