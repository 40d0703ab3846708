package kafka

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	clientListener     = "CLIENT"
	internalListener   = "INTERNAL"
	controllerListener = "CONTROLLER"
)

// protocols returns the security protocol of each listener.
func protocols(options Options) map[string]string {
	all := map[string]string{clientListener: "PLAINTEXT", internalListener: "PLAINTEXT", controllerListener: "PLAINTEXT"}
	maps.Copy(all, options.Listeners)
	return all
}

// properties returns a node's server.properties.
func properties(node *Node, cluster []*Node, options Options) map[string]string {
	var voters []string
	for _, voter := range cluster {
		voters = append(voters, fmt.Sprintf("%d@%s", voter.ID, voter.Listeners[controllerListener]))
	}
	advertised := maps.Clone(node.Listeners)
	advertised[clientListener] = node.Addr
	replicas := min(3, len(cluster))

	all := map[string]string{
		"process.roles":                  "broker,controller",
		"node.id":                        strconv.Itoa(node.ID),
		"log.dirs":                       "data",
		"controller.quorum.voters":       strings.Join(voters, ","),
		"controller.listener.names":      controllerListener,
		"inter.broker.listener.name":     internalListener,
		"listeners":                      pairs(node.Listeners, "://"),
		"advertised.listeners":           pairs(advertised, "://"),
		"listener.security.protocol.map": pairs(protocols(options), ":"),

		"auto.create.topics.enable":        "false",
		"default.replication.factor":       strconv.Itoa(replicas),
		"offsets.topic.replication.factor": strconv.Itoa(replicas),
		"min.insync.replicas":              strconv.Itoa(min(2, replicas)),

		// What follows saves time and memory on a small machine.
		"offsets.topic.num.partitions":     "3",
		"group.initial.rebalance.delay.ms": "0",
		"log.cleaner.dedupe.buffer.size":   strconv.Itoa(4 << 20),
		"num.network.threads":              "2",
		"broker.heartbeat.interval.ms":     "500",
	}
	maps.Copy(all, options.Properties)
	return all
}

func pairs(values map[string]string, separator string) string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		items = append(items, key+separator+values[key])
	}
	return strings.Join(items, ",")
}
