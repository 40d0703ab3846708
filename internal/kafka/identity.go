package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// An Identity tells the raw topic apart from others of its name. An id that the brokers do not give is empty.
type Identity struct {
	ClusterID, TopicID string
	Partitions         int
}

// Identity reads the raw topic's identity.
func (c *Cluster) Identity(ctx context.Context) (id Identity, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.Raw}}
	metadata, err := request.RequestWith(ctx, c.client)
	if err == nil {
		err = kerr.ErrorForCode(metadata.Topics[0].ErrorCode)
	}
	if err != nil {
		return id, fmt.Errorf("describe %s: %w", c.Raw, err)
	}
	topic := metadata.Topics[0]
	id.Partitions = len(topic.Partitions)
	if metadata.ClusterID != nil {
		id.ClusterID = *metadata.ClusterID
	}
	if topic.TopicID != [16]byte{} {
		id.TopicID = kadm.TopicID(topic.TopicID).String()
	}
	return id, nil
}

// A Member is a member of the processors' group.
type Member struct{ ClientID, Host string }

// Members lists the processors' group. A member that has died is listed until its session times out.
func (c *Cluster) Members(ctx context.Context) (members []Member, err error) {
	groups, err := c.admin.DescribeGroups(ctx, c.ProcessorGroup)
	if err = errors.Join(err, groups.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("describe group %s: %w", c.ProcessorGroup, err)
	}
	for _, member := range groups[c.ProcessorGroup].Members {
		members = append(members, Member{member.ClientID, member.ClientHost})
	}
	return members, nil
}
