package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestHealthAddsUpAllProcessorsAndNamesWhatIsWrong(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	v := s.signIn(s.API.Token)
	v.await("", "All is well").says(http.StatusOK, "hmac None yet")
	s.send("hmac", paid("A"), paid("A"))
	s.drain()
	s.processor.stop()
	s.startProcessor()
	s.send("hmac", paid("A"), step(provider.PaymentPending, "A"))
	s.post("stripe", s.signed("not JSON"))
	s.post("standard", s.signed("{}"))
	s.awaitRejections("signature_missing", 1)
	s.drain()
	for _, window := range []string{"1h", "24h", "7d"} {
		v.await("?window="+window, "ago 4 0 2 (50.0%) 1 0").says(http.StatusOK, "1 request rejected at standard", "1 record in quarantine at stripe",
			"stored 4", "quarantined 2", "seen before 2", "nothing new 1", "standard None yet 0 1")
	}
	v.get("rejections").says(http.StatusOK, "Signature missing 1", "drops the signature's header", "standard 1",
		"Quarantined records", "Unreadable 1", "tillwire replay", "stripe 1")

	s.Config += "  newer: {provider: hmac, secrets: [{env: SECRET}]}\n"
	s.startIngest()
	s.send("newer", paid("B"))
	stop := s.awaitStop("unknown_endpoint")
	page := v.await("", "Backlog 1").says(http.StatusOK, fmt.Sprintf("Partition %d is stopped", stop.Partition), `no endpoint "newer"`, "Backlog 1", "since")
	s.tillwire(page.find(`<code>tillwire (resume.*?)</code>`))
	v.await("rejections", "Add the endpoint to the processor's config")
}

func TestHealthIsShownWhileKafkaIsDown(t *testing.T) {
	s := newSystemOnEmbeddedBroker(t)
	s.startProcessor()
	v := s.signIn(s.Env[config.AdminToken])
	s.broker.Close()
	v.get("").says(http.StatusOK, "Kafka does not respond", "Backlog Unknown", "Endpoints")
}

func TestEveryReasonForARefusalHasALikelyCause(t *testing.T) {
	s := newSystem(t).start()
	v := s.signIn(s.API.Token)
	refuse := func(reason string) webPage {
		Exec(t, s.Database, fmt.Sprintf(`TRUNCATE rejections; INSERT INTO rejections (id, first_at, last_at, count, endpoint, reason, detail, address)
			VALUES ('1', now(), now(), 1, 'hmac', '%s', '', '')`, reason))
		return v.get("rejections")
	}
	const unexplained = "does not know the reason"
	refuse("of_a_newer_ingest").says(http.StatusOK, unexplained)
	reasons := regexp.MustCompile(`(?m)^tillwire_\w+\{endpoint="(?:hmac)?",reason="(\w+)"`).FindAllStringSubmatch(s.ingest.get("/metrics").body, -1)
	True(t, "ingest's metrics name its reasons", len(reasons) > 10)
	for _, reason := range reasons {
		NotContains(t, reason[1]+" is unexplained", refuse(reason[1]).text(), unexplained)
	}
}
