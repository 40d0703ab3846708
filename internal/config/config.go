// Package config reads Tillwire's settings: the YAML file, and the environment that holds addresses and secrets.
package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
)

// Config is the config file. [Default] gives every value but the endpoints.
type Config struct {
	// Mode is "live" or "test". Events of the other mode are acknowledged and ignored.
	Mode      Enum       `yaml:"mode"`
	LogLevel  Enum       `yaml:"log_level"`
	Orders    Orders     `yaml:"orders"`
	Kafka     Kafka      `yaml:"kafka"`
	Ingest    Ingest     `yaml:"ingest"`
	Processor Processor  `yaml:"processor"`
	Reconcile Reconcile  `yaml:"reconcile"`
	Retention Retention  `yaml:"retention"`
	Tokens    Tokens     `yaml:"tokens"`
	Endpoints []Endpoint `yaml:"-"` // sorted by name

	Destinations Destinations `yaml:"destinations"`
}

// Orders holds the choices that change what the rules do.
type Orders struct {
	// Unknown is what becomes of a payment for an unregistered order: "hold" it, or "create" the order.
	Unknown Enum `yaml:"unknown"`
	// CutOver is when Tillwire takes shipping over from another system. An order that earlier payments cover never ships.
	CutOver Time `yaml:"cut_over"`
}

// Kafka names the topics, and shapes those that Tillwire has to create.
type Kafka struct {
	TopicPrefix string `yaml:"topic_prefix"` // also goes before the names of consumer groups
	Partitions  int32  `yaml:"partitions"`
	// ReplicationFactor is 0 for three replicas, or one on each broker where there are fewer.
	ReplicationFactor int16    `yaml:"replication_factor"`
	Retention         Duration `yaml:"retention"`
	// Compression is the codec of all that Tillwire produces. Consumers of the status topic must support it.
	Compression Enum `yaml:"compression"`
}

// Ingest holds the limits of the public port.
type Ingest struct {
	MaxBodyBytes   int64    `yaml:"max_body_bytes"`
	MaxConnections int      `yaml:"max_connections"`
	AckTimeout     Duration `yaml:"ack_timeout"`
	// RefusalBurst and RefusalRate (per second) are a token bucket of rejections for each address. Past it, the
	// address gets 429.
	RefusalBurst int     `yaml:"refusal_burst"`
	RefusalRate  float64 `yaml:"refusal_rate"`
	// DrainDelay is how long to go on serving after /readyz fails, so that a load balancer can notice.
	DrainDelay Duration `yaml:"drain_delay"`
}

// Processor tunes the consumer.
type Processor struct {
	// BatchSize is the most records in one transaction. A batch never waits to fill.
	BatchSize int `yaml:"batch_size"`
	// Workers is how many members of the group the process is. Each has its own partitions and transactions.
	Workers int `yaml:"workers"`
}

// Default returns the settings of a file that has only endpoints.
func Default() Config {
	return Config{
		Mode:     "live",
		LogLevel: "info",
		Orders:   Orders{Unknown: "hold"},
		Kafka:    Kafka{Partitions: 12, Retention: Duration{7 * 24 * time.Hour}, Compression: "snappy"},
		Ingest: Ingest{
			MaxBodyBytes:   1 << 20,
			MaxConnections: 6000,
			AckTimeout:     Duration{3500 * time.Millisecond},
			RefusalBurst:   100,
			RefusalRate:    10,
		},
		Processor: Processor{BatchSize: 500, Workers: 2},
		Reconcile: Reconcile{
			Interval:    Duration{5 * time.Minute},
			StuckAfter:  Duration{15 * time.Minute},
			GiveUpAfter: Duration{14 * 24 * time.Hour},
		},
	}
}

// Live reports whether the mode is "live".
func (c *Config) Live() bool { return c.Mode == "live" }

// Policy returns the choices that the rules obey.
func (c *Config) Policy() order.Policy {
	policy := order.Policy{CreateUnknownOrders: c.Orders.Unknown == "create"}
	if !c.Orders.CutOver.IsZero() {
		policy.CutOver = c.Orders.CutOver.UnixMicro()
	}
	return policy
}

// ReadingID differs between two configs, or two versions of Tillwire, that may read a webhook differently.
func (c *Config) ReadingID(version string) string {
	hash := sha256.New()
	fmt.Fprintln(hash, version, c.Mode, c.Policy())
	for _, endpoint := range c.Endpoints {
		fmt.Fprintln(hash, endpoint.Name, endpoint.node)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

var logLevels = map[Enum]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

// Level returns the lowest level that is logged.
func (c *Config) Level() slog.Level { return logLevels[c.LogLevel] }

var topicPrefix = regexp.MustCompile(`^[A-Za-z0-9._-]{0,100}$`)

func (c *Config) validate(root Section) error {
	_, knownLevel := logLevels[c.LogLevel]
	return errors.Join(
		root.Require("mode", c.Mode == "live" || c.Mode == "test", "must be live or test"),
		root.Require("log_level", knownLevel, "must be debug, info, warn or error"),
		root.Require("orders.unknown", c.Orders.Unknown == "hold" || c.Orders.Unknown == "create", "must be hold or create"),
		root.Require("kafka.topic_prefix", topicPrefix.MatchString(c.Kafka.TopicPrefix), "takes up to 100 letters, digits, '.', '_' and '-'"),
		within(root, "kafka.partitions", c.Kafka.Partitions, 1, 1000),
		within(root, "kafka.replication_factor", c.Kafka.ReplicationFactor, 0, 9),
		root.Require("kafka.retention", c.Kafka.Retention.Duration >= time.Hour, "must be 1h or more"),
		root.Require("kafka.compression", slices.Contains([]Enum{"none", "gzip", "snappy", "lz4", "zstd"}, c.Kafka.Compression),
			"must be none, gzip, snappy, lz4 or zstd"),
		within(root, "ingest.max_body_bytes", c.Ingest.MaxBodyBytes, 1<<10, 8<<20),
		within(root, "ingest.max_connections", c.Ingest.MaxConnections, 10, 1_000_000),
		within(root, "ingest.ack_timeout", c.Ingest.AckTimeout.Duration, 100*time.Millisecond, 30*time.Second),
		within(root, "ingest.refusal_burst", c.Ingest.RefusalBurst, 1, 1_000_000),
		root.Require("ingest.refusal_rate", c.Ingest.RefusalRate >= 0.001, "must be 0.001 or more"),
		within(root, "ingest.drain_delay", c.Ingest.DrainDelay.Duration, 0, time.Minute),
		within(root, "processor.batch_size", c.Processor.BatchSize, 1, 10_000),
		within(root, "processor.workers", c.Processor.Workers, 1, 12),
		c.Reconcile.validate(root),
		c.Tokens.validate(root),
		c.Destinations.complete(root),
		c.Retention.complete(root, c.Kafka.Retention.Duration, c.Reconcile.GiveUpAfter.Duration),
		root.Require("endpoints", len(c.Endpoints) > 0, "must name at least one endpoint"),
	)
}

func within[N ~int | ~int16 | ~int32 | ~int64](s Section, key string, value, lowest, highest N) error {
	return s.Require(key, lowest <= value && value <= highest, fmt.Sprintf("must be from %v to %v", lowest, highest))
}
