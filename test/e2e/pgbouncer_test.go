//go:build integration

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestThreeProcessorsShareTwoConnectionsOfPgBouncer(t *testing.T) {
	s := newSystem(t)
	s.Env[config.DatabaseURL] = PgBouncer(t, s.Database, 2)
	s.startThreeProcessors()
	s.raceRefunds(20, func() {})

	s.post("stripe", provider.Message{})
	s.awaitRejections("signature_missing", 1)
	for _, path := range []string{"/v1/orders", "/v1/orders/A0/events", "/v1/reviews"} {
		Equal(t, path, s.admin(http.MethodGet, path, "").status, http.StatusOK)
	}
	// A retry could hide an error. Only the monitor may meet one, since it looks while the tables are being made.
	for line := range strings.Lines(s.logs.String()) {
		if strings.Contains(line, "SQLSTATE") {
			Contains(t, "an error of the database", line, "cannot measure the waiting work yet")
		}
	}
}
