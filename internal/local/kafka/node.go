package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/local/process"
)

var (
	quickStartFlags = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}
	throughputFlags = []string{"-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35", "-XX:-UsePerfData"}
)

// A Node is one broker. Through its process it can be paused (Signal with SIGSTOP, then SIGCONT), crashed
// (End with SIGKILL) or shut down (End with SIGTERM). [Node.Restart] replaces that process, so it must not
// run at the same time as any other use of the node.
type Node struct {
	*process.Process
	ID int
	// Addr is what the plain listener advertises.
	Addr string
	// Listeners holds the addresses that the node listens on, by name.
	Listeners map[string]string

	dir, jars string
	flags     []string
}

func newNode(ctx context.Context, id int, jars string, options Options) (n *Node, err error) {
	n = &Node{ID: id, Listeners: map[string]string{}, dir: filepath.Join(options.Dir, fmt.Sprint("node-", id)), jars: jars}
	n.flags = quickStartFlags
	if options.Throughput {
		n.flags = throughputFlags
	}
	heap := cmp.Or(options.HeapMiB, 512)
	n.flags = slices.Concat(n.flags, []string{fmt.Sprintf("-Xms%dm", heap), fmt.Sprintf("-Xmx%dm", heap),
		"-Dlog4j2.level=INFO", "-Djava.io.tmpdir=."}) // a killed JVM leaves its temporary files behind

	for name := range protocols(options) {
		if n.Listeners[name], err = process.FreeAddr(ctx); err != nil {
			return nil, err
		}
	}
	if n.Addr = n.Listeners[clientListener]; options.Advertise != nil {
		if n.Addr, err = options.Advertise(id, n.Addr); err != nil {
			return nil, err
		}
	}
	return n, os.MkdirAll(n.dir, 0o700)
}

func (n *Node) format(ctx context.Context, clusterID string, properties map[string]string) error {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&text, "%s=%s\n", key, properties[key])
	}
	if err := os.WriteFile(filepath.Join(n.dir, "server.properties"), []byte(text.String()), 0o600); err != nil {
		return err
	}
	tool := n.java(ctx, quickStartFlags, "kafka.tools.StorageTool", "format", "--cluster-id="+clusterID, "--config=server.properties")
	if output, err := tool.CombinedOutput(); err != nil {
		return fmt.Errorf("format node %d: %w\n%s", n.ID, err, output)
	}
	return nil
}

// Restart kills the node if it still runs, and starts it on the same data and ports. It does not wait, since
// a node is not ready before most of the others are up: see [Cluster.WaitInSync].
func (n *Node) Restart() error {
	if n.Process != nil {
		n.End(syscall.SIGKILL)
	}
	process, err := process.Start(n.java(context.Background(), n.flags, "kafka.Kafka", "server.properties"), filepath.Join(n.dir, "log"), syscall.SIGKILL)
	if err != nil {
		return fmt.Errorf("start node %d: %w", n.ID, err)
	}
	n.Process = process
	return nil
}

// PartitionDir returns the directory of the node's replica of a partition.
func (n *Node) PartitionDir(topic string, partition int32) string {
	return filepath.Join(n.dir, "data", fmt.Sprint(topic, "-", partition))
}

func (n *Node) java(ctx context.Context, flags []string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "java", slices.Concat(flags, []string{"-cp", filepath.Join(n.jars, "*")}, arguments)...)
	command.Dir = n.dir
	command.Env = []string{"LC_ALL=C.UTF-8"} // and none of this process's secrets
	return command
}

// await waits for a check to pass. Its client goes around any proxy.
func (n *Node) await(ctx context.Context, check func(context.Context, *kgo.Client) error) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(n.Listeners[internalListener]))
	if err != nil {
		return err
	}
	defer client.Close()
	if err := n.WaitUntil(ctx, syncTimeout, func(ctx context.Context) error { return check(ctx, client) }); err != nil {
		return fmt.Errorf("node %d: %w", n.ID, err)
	}
	return nil
}
