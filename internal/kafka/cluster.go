// Package kafka holds how Tillwire uses Kafka: its topics, and the client options that its promises rest on.
package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/plugin/kprom"
	"github.com/twmb/franz-go/plugin/kslog"

	"github.com/tillwire/tillwire/internal/config"
)

const (
	// Room in a record for its key and headers, beside the largest body.
	recordOverheadBytes = 64 << 10
	maxBufferedBytes    = 48 << 20
	maxFetchBytes       = 2 << 20
	maxDecompressBytes  = 64 << 20
)

// Names are the topics and consumer groups of one installation.
type Names struct {
	Raw, Rejected, Status          string
	ProcessorGroup, RejectionGroup string
}

// A Cluster is the Kafka cluster of one installation. It makes clients, and has one for administration.
type Cluster struct {
	Names
	// Metrics collects the traffic of every client that the cluster makes.
	Metrics *prometheus.Registry

	producerMetrics, memberMetrics, otherMetrics kgo.Opt

	settings       config.Kafka
	maxRecordBytes int32
	common         []kgo.Opt
	client         *kgo.Client
	admin          *kadm.Client
	log            *slog.Logger
}

// Connect prepares to talk to the brokers that the environment names. It does not wait for them.
func Connect(cfg *config.Config, env config.Env, log *slog.Logger) (*Cluster, error) {
	seeds, err := env.List(config.KafkaBrokers)
	if err != nil {
		return nil, err
	}
	security, err := securityOptions(env, log)
	if err != nil {
		return nil, err
	}
	prefix := cfg.Kafka.TopicPrefix
	c := &Cluster{
		Names: Names{
			Raw:            prefix + "payments.raw",
			Rejected:       prefix + "payments.rejected",
			Status:         prefix + "orders.status",
			ProcessorGroup: prefix + "tillwire-processor",
			RejectionGroup: prefix + "tillwire-rejections",
		},
		Metrics:        prometheus.NewRegistry(),
		settings:       cfg.Kafka,
		maxRecordBytes: int32(cfg.Ingest.MaxBodyBytes) + recordOverheadBytes,
		log:            log,
		common: append([]kgo.Opt{
			kgo.SeedBrokers(seeds...),
			kgo.ClientID("tillwire"),
			kgo.WithLogger(warnLogger{kslog.New(log)}),
			kgo.DisableClientMetrics(),
			kgo.DialTimeout(3 * time.Second),
			kgo.RequestTimeoutOverhead(5 * time.Second),
			// Find a new partition leader, and new partitions, well within a provider's patience.
			kgo.MetadataMinAge(250 * time.Millisecond),
			kgo.MetadataMaxAge(30 * time.Second),
		}, security...),
	}
	// Only the producers get a latency histogram: a fetch is a long poll, so its duration means nothing.
	c.producerMetrics = clientMetrics(c.Metrics, "producer", kprom.RequestDurationE2E)
	c.memberMetrics, c.otherMetrics = clientMetrics(c.Metrics, "consumer"), clientMetrics(c.Metrics, "other")
	if c.client, err = c.newClient(c.otherMetrics); err != nil {
		return nil, err
	}
	c.admin = kadm.NewClient(c.client)
	return c, nil
}

// Close closes the cluster's own client. Those that it made have their own owners.
func (c *Cluster) Close() { c.client.Close() }

// Ping reports whether a broker answers.
func (c *Cluster) Ping(ctx context.Context) error { return addSettingsHint(c.client.Ping(ctx)) }

// NewProducer returns a client whose acknowledgement means that every in-sync replica has the record.
// Its buffer is bounded, and it gives a record up after about the timeout; the record may be in the log
// all the same, which deduplication absorbs.
func (c *Cluster) NewProducer(timeout time.Duration) (*kgo.Client, error) {
	return c.newProducer(timeout, kgo.AllowIdempotentProduceCancellation())
}

// NewWebhookProducer is [Cluster.NewProducer] for records that come one by one. It keeps one request in flight
// to each broker, where an idempotent producer keeps five, so its batches are several times as large. That
// keeps them in order too; a retry may write one twice, as the providers do anyway.
func (c *Cluster) NewWebhookProducer(timeout time.Duration) (*kgo.Client, error) {
	return c.newProducer(timeout, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(1))
}

func (c *Cluster) newProducer(timeout time.Duration, options ...kgo.Opt) (*kgo.Client, error) {
	timeout = max(timeout, time.Second) // the client's least
	return c.newClient(append(options,
		c.producerMetrics,
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), // murmur2, as Java's clients
		kgo.ProducerLinger(0),                                // under load, records gather while the request before is in flight
		kgo.ProducerBatchMaxBytes(c.maxRecordBytes),
		kgo.MaxBufferedBytes(maxBufferedBytes),
		kgo.RecordDeliveryTimeout(timeout),
		kgo.ProduceRequestTimeout(timeout),
	)...)
}

// NewConsumer returns a client whose fetches are bounded in size.
func (c *Cluster) NewConsumer(options ...kgo.Opt) (*kgo.Client, error) {
	return c.newConsumer(append(options, c.otherMetrics)...)
}

func (c *Cluster) newConsumer(options ...kgo.Opt) (*kgo.Client, error) {
	return c.newClient(append([]kgo.Opt{
		kgo.FetchMaxBytes(maxFetchBytes),
		kgo.MaxDecompressBatchBytes(maxDecompressBytes),
		kgo.FetchMaxWait(time.Second),
	}, options...)...)
}

func (c *Cluster) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(slices.Concat(c.common, options)...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.KafkaBrokers, err)
	}
	return client, nil
}

// warnLogger keeps the client's chatter about its routine out of the log.
type warnLogger struct{ *kslog.Logger }

func (w warnLogger) Level() kgo.LogLevel { return min(w.Logger.Level(), kgo.LogLevelWarn) }
