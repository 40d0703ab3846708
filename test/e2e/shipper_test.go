package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestTheShipperShipsOnceAcrossDuplicatesAndARestart(t *testing.T) {
	s := newSystem(t).start()
	binary, warehouse := Binary(t, "examples/shipper"), Database(t)
	// Each run has a new group, and so reads the whole topic again: the worst that a restart can do.
	runShipper := func(group string) {
		shipper := exec.CommandContext(t.Context(), binary,
			"-brokers", s.Env[config.KafkaBrokers], "-topic", s.Prefix+StatusTopic, "-group", s.Prefix+group)
		shipper.Env, shipper.Stderr = append(os.Environ(), "SHIPPER_DATABASE_URL="+warehouse), &s.logs
		Must(t, shipper.Start())
		defer func() {
			Must(t, shipper.Process.Kill())
			_ = shipper.Wait() // it was killed
		}()
		s.awaitGroup(s.Prefix+group, s.Prefix+StatusTopic)
	}
	list := func(query string) string {
		var items []string
		Must(t, Connect(t, warehouse).QueryRow(t.Context(), "SELECT ARRAY("+query+" ORDER BY 1)").Scan(&items))
		return strings.Join(items, ", ")
	}

	// C is refunded before it is registered, so its order.paid says not to ship.
	s.send("hmac", paid("A"), paid("A"), paid("C"), step(provider.RefundSucceeded, "C"))
	s.drain()
	s.register("A", "B", "C")
	s.drain()
	producer := s.kafka()
	for _, record := range s.records(StatusTopic) { // as a relay does that dies after the broker's ack
		Must(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: record.Topic, Key: record.Key, Value: record.Value}).FirstErr())
	}
	runShipper("first")
	Equal(t, "shipments", list("SELECT order_id FROM shipments"), "A")

	s.send("hmac", paid("B"), step(provider.RefundSucceeded, "A"))
	s.drain()
	runShipper("second")
	Equal(t, "shipments after the restart", list("SELECT order_id FROM shipments"), "A, B")
	Equal(t, "statuses", list("SELECT id || ' ' || status FROM shipper_orders"), "A refunded, B paid, C refunded")
}

// awaitGroup waits until a consumer group has committed all that a topic holds.
func (s *system) awaitGroup(group, topic string) {
	s.t.Helper()
	cluster := kadm.NewClient(s.kafka())
	ends, err := cluster.ListEndOffsets(s.t.Context(), topic)
	Must(s.t, err)
	Eventually(s.t, group+" has read "+topic, func() bool {
		committed, err := cluster.FetchOffsets(s.t.Context(), group)
		for partition, end := range ends[topic] {
			if committed[topic][partition].At < end.Offset {
				return false
			}
		}
		return err == nil
	})
}
