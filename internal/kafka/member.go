package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Leaving only spares the others the wait for the session's timeout, so it is not worth a longer wait itself.
const leaveTimeout = 5 * time.Second

// NewMember is [Cluster.NewConsumer] for a member of a group. Leave closes the client, and is quick even if
// the coordinator is gone or a rebalance hangs on another member: the client alone would wait a minute.
func (c *Cluster) NewMember(group string, options ...kgo.Opt) (client *kgo.Client, leave func(), err error) {
	life, end := context.WithCancel(context.Background())
	if client, err = c.newConsumer(append(options, c.memberMetrics, kgo.ConsumerGroup(group), kgo.WithContext(life))...); err != nil {
		end()
		return nil, nil, err
	}
	return client, func() {
		defer end()
		defer time.AfterFunc(leaveTimeout, end).Stop()
		client.CloseAllowingRebalance()
	}, nil
}
