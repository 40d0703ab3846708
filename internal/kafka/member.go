package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// LeaveGroup only saves the other members from waiting for the session timeout, so it is not worth a long wait.
const leaveTimeout = 5 * time.Second

// NewMember is [Cluster.NewConsumer] for a member of a consumer group. The leave function closes the client. It
// returns quickly even if the coordinator is down or a rebalance is stuck, where franz-go would wait a minute.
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
