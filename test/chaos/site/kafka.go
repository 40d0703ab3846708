package site

import (
	"context"

	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/test/harness"
)

// Servers serve site after site, since Kafka is slow to start. Each site starts its own PostgreSQL on them.
type Servers struct {
	harness.Servers
	BrokerLinks []*Link // by node
}

// StartBrokers starts three brokers in an empty directory, each behind a link.
func (s *Servers) StartBrokers(ctx context.Context, dir string) error {
	return s.StartKafka(ctx, kafka.Options{
		Dir:   dir,
		Nodes: 3,
		// Less than the default of 9 seconds, so that a pause can outlast it and still be brief.
		Properties: map[string]string{"broker.session.timeout.ms": "5000"},
		Advertise: func(_ int, addr string) (string, error) {
			proxy, err := harness.Proxy(ctx, addr)
			if err != nil {
				return "", err
			}
			link, err := newLink(proxy)
			s.BrokerLinks = append(s.BrokerLinks, link)
			return proxy.Listen, err
		},
	})
}
