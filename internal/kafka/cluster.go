// Package kafka defines Tillwire's topics, and the client options on which its delivery guarantees depend.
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
	maxFetchBytes       = 1 << 20
	maxDecompressBytes  = 64 << 20
)

var codecs = map[config.Enum]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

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
	recentStatus   recentLog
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
			// Notice a new partition leader, or a new partition, well before a provider's request times out.
			kgo.MetadataMinAge(250 * time.Millisecond),
			kgo.MetadataMaxAge(30 * time.Second),
		}, security...),
	}
	// Only the producers get a latency histogram: a fetch is a long poll, so its duration means nothing.
	c.producerMetrics = clientMetrics(c.Metrics, "producer", kprom.RequestDurationE2E)
	c.memberMetrics, c.otherMetrics = clientMetrics(c.Metrics, "consumer"), clientMetrics(c.Metrics, "other")
	if c.client, err = c.newClient(c.otherMetrics, kgo.MaxDecompressBatchBytes(maxDecompressBytes)); err != nil {
		return nil, err
	}
	c.admin = kadm.NewClient(c.client)
	return c, nil
}

// Close closes the administration client. Callers close the producers and consumers that they made.
func (c *Cluster) Close() { c.client.Close() }

// Ping reports whether a broker answers.
func (c *Cluster) Ping(ctx context.Context) error { return addSettingsHint(c.client.Ping(ctx)) }

// NewProducer returns an idempotent producer with acks=all and a bounded buffer. It fails a record after about the
// timeout. Such a record may have been written anyway, and deduplication handles the repeat.
func (c *Cluster) NewProducer(timeout time.Duration) (*kgo.Client, error) {
	return c.newProducer(timeout, kgo.AllowIdempotentProduceCancellation())
}

// NewWebhookProducer is [Cluster.NewProducer] for records that arrive one at a time. It is not idempotent, so that it
// can keep one request in flight to each broker instead of five, which makes its batches several times as large. One
// request in flight also preserves order. A retry may write a record twice, as providers' own retries do.
func (c *Cluster) NewWebhookProducer(timeout time.Duration) (*kgo.Client, error) {
	return c.newProducer(timeout, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(1))
}

func (c *Cluster) newProducer(timeout time.Duration, options ...kgo.Opt) (*kgo.Client, error) {
	timeout = max(timeout, time.Second) // franz-go's minimum
	return c.newClient(append(options,
		c.producerMetrics,
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), // murmur2, as Java's clients
		kgo.ProducerLinger(0),                                // under load, records gather while the request before is in flight
		kgo.ProducerBatchCompression(codecs[c.settings.Compression]),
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

// warnLogger drops the client's info and debug messages.
type warnLogger struct{ *kslog.Logger }

func (w warnLogger) Level() kgo.LogLevel { return min(w.Logger.Level(), kgo.LogLevelWarn) }
