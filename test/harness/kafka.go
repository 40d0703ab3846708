package harness

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/internal/local/process"
	"github.com/tillwire/tillwire/test/harness/assert"
)

// KafkaVariable chooses the broker that [Kafka] returns: "embedded", the default, or "apache".
const KafkaVariable = "TILLWIRE_TEST_KAFKA"

// Kafka returns the address of a broker. Other tests may share it, so topics and groups need names of their own.
func Kafka(t testing.TB) string {
	t.Helper()
	switch choice := os.Getenv(KafkaVariable); choice {
	case "", "embedded":
		return EmbeddedBroker(t).ListenAddrs()[0]
	case "apache":
		addr, err := sharedKafka()
		assert.Must(t, err)
		return addr
	default:
		t.Fatalf("%s is %q, but must be embedded or apache", KafkaVariable, choice)
		return ""
	}
}

// EmbeddedBroker starts a broker in this process that speaks Kafka's protocol and can be told to misbehave.
func EmbeddedBroker(t testing.TB) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	assert.Must(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// sharedKafka returns the address of the one Apache Kafka of this test binary.
var sharedKafka = sync.OnceValues(func() (string, error) {
	if inContainers() {
		return startKafkaContainer(context.Background())
	}
	cluster, err := startLocalKafka(kafka.Options{})
	if err != nil {
		return "", err
	}
	return cluster.Brokers(), nil
})

// startLocalKafka starts a cluster that lasts until [Main] ends.
func startLocalKafka(options kafka.Options) (*kafka.Cluster, error) {
	servers, dir, err := sharedServers()
	if err != nil {
		return nil, err
	}
	options.Dir = dir
	err = servers.StartKafka(context.Background(), options)
	return servers.Kafka, err
}

func startKafkaContainer(ctx context.Context) (string, error) {
	port, err := process.FreePort() // chosen first, since the broker must advertise it
	if err != nil {
		return "", err
	}
	addr := fmt.Sprint("127.0.0.1:", port)
	broker, err := testcontainers.Run(ctx, "apache/kafka:"+kafka.Version,
		testcontainers.WithExposedPorts("9092/tcp"),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.PortBindings = network.PortMap{
				network.MustParsePort("9092/tcp"): {{HostIP: netip.MustParseAddr("127.0.0.1"), HostPort: strconv.Itoa(port)}},
			}
		}),
		testcontainers.WithEnv(map[string]string{
			"KAFKA_PROCESS_ROLES":                    "broker,controller",
			"KAFKA_NODE_ID":                          "1",
			"KAFKA_CONTROLLER_QUORUM_VOTERS":         "1@localhost:9093",
			"KAFKA_CONTROLLER_LISTENER_NAMES":        "CONTROLLER",
			"KAFKA_INTER_BROKER_LISTENER_NAME":       "INTERNAL",
			"KAFKA_LISTENERS":                        "CLIENT://:9092,CONTROLLER://:9093,INTERNAL://:9094",
			"KAFKA_ADVERTISED_LISTENERS":             "CLIENT://" + addr + ",INTERNAL://localhost:9094",
			"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP":   "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT",
			"KAFKA_AUTO_CREATE_TOPICS_ENABLE":        "false",
			"KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR": "1",
			"KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS":     "3",
			"KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS": "0",
		}),
		testcontainers.WithWaitStrategy(wait.ForLog("Kafka Server started")),
	)
	if err != nil {
		return "", fmt.Errorf("start Kafka in a container: %w", err)
	}
	AtExit(func() { _ = broker.Terminate(ctx) }) // the library's reaper is the net under this
	return addr, nil
}
