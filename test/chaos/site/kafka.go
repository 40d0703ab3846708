package site

import (
	"context"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tillwire/tillwire/internal/local/kafka"
)

// Kafka is three brokers, each behind a link. It is slow to start, so one serves site after site.
type Kafka struct {
	*kafka.Cluster
	Links []*Link      // by node
	Admin *kadm.Client // goes around the links
}

// StartKafka starts the brokers in an empty directory.
func StartKafka(ctx context.Context, dir string) (k *Kafka, err error) {
	k = &Kafka{}
	k.Cluster, err = kafka.Start(ctx, kafka.Options{
		Dir:   dir,
		Nodes: 3,
		// Less than the default of 9 seconds, so that a pause can outlast it and still be brief.
		Properties: map[string]string{"broker.session.timeout.ms": "5000"},
		Advertise: func(_ int, addr string) (string, error) {
			link, err := newLink(ctx, addr)
			if err != nil {
				return "", err
			}
			k.Links = append(k.Links, link)
			return link.Listen, nil
		},
	})
	if err != nil {
		return nil, err
	}
	client, err := k.DirectClient()
	if err != nil {
		k.Stop()
		return nil, err
	}
	k.Admin = kadm.NewClient(client)
	return k, nil
}

// Close kills the brokers.
func (k *Kafka) Close() {
	k.Admin.Close()
	k.Stop()
	for _, link := range k.Links {
		link.Stop()
	}
}
