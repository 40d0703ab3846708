// Package kafka runs Apache Kafka in KRaft mode as child processes on loopback, for tests and benchmarks.
// It needs Java 17 or newer, and Maven the first time.
package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

const syncTimeout = 3 * time.Minute

// Options say where and how to run.
type Options struct {
	Dir     string // an empty directory for the data and the logs
	Nodes   int    // 0 for one. Each is both broker and controller
	HeapMiB int    // of each node; 0 for 512
	// Throughput runs the JVM as Kafka's own scripts do. Otherwise it is tuned to start quickly.
	Throughput bool
	// Properties go into each node's server.properties, over this package's own.
	Properties map[string]string
	// Listeners are opened beside the plain one. They map a name to a security protocol, such as "SASL_SSL".
	Listeners map[string]string
	// Advertise, if set, is given the address of each node's plain listener, and returns the one that clients
	// are to use, such as a proxy's. The nodes still reach each other directly.
	Advertise func(node int, addr string) (string, error)
}

// A Cluster is a running Kafka.
type Cluster struct {
	Nodes []*Node // by id, from 0
}

// Start makes a new cluster, and returns once it can serve producers and consumer groups.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	c := &Cluster{}
	if err := c.start(ctx, options); err != nil {
		c.Stop()
		return nil, fmt.Errorf("start Kafka: %w", err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) error {
	jars, err := fetchJars(ctx)
	if err != nil {
		return err
	}
	for id := range cmp.Or(options.Nodes, 1) {
		node, err := newNode(ctx, id, jars, options)
		if err != nil {
			return err
		}
		c.Nodes = append(c.Nodes, node)
	}

	clusterID := rand.Text()[:21] + "A" // 16 bytes in Base64
	var launches errgroup.Group
	for _, node := range c.Nodes {
		launches.Go(func() error {
			if err := node.format(ctx, clusterID, properties(node, c.Nodes, options)); err != nil {
				return err
			}
			return node.Restart()
		})
	}
	if err := launches.Wait(); err != nil {
		return err
	}
	if err := c.WaitInSync(ctx); err != nil {
		return err
	}
	// The first question about any group makes the topic of offsets. Asking now spares the first consumer the wait.
	return c.Nodes[0].await(ctx, func(ctx context.Context, client *kgo.Client) error {
		return kadm.NewClient(client).FindGroupCoordinators(ctx, "any").Error()
	})
}

// Brokers returns the addresses for clients, comma-separated.
func (c *Cluster) Brokers() string {
	var addrs []string
	for _, node := range c.Nodes {
		addrs = append(addrs, node.Addr)
	}
	return strings.Join(addrs, ",")
}

// DirectAddrs returns addresses that go around any proxy.
func (c *Cluster) DirectAddrs() (addrs []string) {
	for _, node := range c.Nodes {
		addrs = append(addrs, node.Listeners[internalListener])
	}
	return addrs
}

// WaitInSync waits until every node says that all nodes are up, and that each partition has a leader and
// all of its replicas in sync.
func (c *Cluster) WaitInSync(ctx context.Context) error {
	for _, node := range c.Nodes {
		err := node.await(ctx, func(ctx context.Context, client *kgo.Client) error {
			metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, client.SeedBrokers()[0])
			if err != nil {
				return err
			}
			return c.inSync(metadata)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) inSync(metadata *kmsg.MetadataResponse) error {
	if len(metadata.Brokers) < len(c.Nodes) {
		return errors.New("a broker is missing")
	}
	for _, topic := range metadata.Topics {
		if slices.ContainsFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool {
			return p.Leader < 0 || len(p.ISR) < len(p.Replicas)
		}) {
			return fmt.Errorf("%s is not in sync", *topic.Topic)
		}
	}
	return nil
}

// Stop kills the nodes. It leaves the directory to the caller.
func (c *Cluster) Stop() {
	for _, node := range c.Nodes {
		if node.Process != nil {
			node.End(syscall.SIGKILL)
		}
	}
}
