package harness

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/Shopify/toxiproxy/v2"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/pkg/admin"
)

// An Installation is one Tillwire: a database, topics and secrets of its own, and the services that run on them.
type Installation struct {
	// These are read when a service starts, so they may be changed in between.
	Bin        string     // the directory of the built programs
	Config     string     // the config file, but for the kafka section that Prefix and Partitions make
	Partitions int32      // of each topic
	Env        config.Env // the whole environment: nothing is inherited

	Prefix   string      // of its topics and groups. If there is none, Config is the whole file
	Dir      string      // for config files and logs
	Database string      // the database's URL, whatever Env says
	Brokers  []string    // for the harness's own clients, whatever Env says
	Poll     poll.Policy // of its waits

	Services []*Service    // those that run as binaries
	API      *admin.Client // of the processor that was started last

	proxies []*toxiproxy.Proxy
}

// NewInstallation returns an installation with new secrets, on which nothing runs yet.
func NewInstallation(prefix, dir, broker, databaseURL string) *Installation {
	return &Installation{
		Prefix: prefix, Dir: dir, Database: databaseURL, Brokers: []string{broker},
		Partitions: config.Default().Kafka.Partitions, Poll: poll.Default,
		Env: config.Env{
			config.KafkaBrokers: broker, config.DatabaseURL: databaseURL, config.SealKeys: NewSealKey(), config.AdminToken: rand.Text(),
		},
	}
}

// NewSealKey makes up a seal key.
func NewSealKey() string { return rand.Text() + rand.Text() }

// ConfigFile returns the text of the config file.
func (in *Installation) ConfigFile() []byte {
	if in.Prefix == "" {
		return []byte(in.Config)
	}
	return fmt.Appendf(nil, "kafka: {topic_prefix: %q, partitions: %d}\n%s", in.Prefix, in.Partitions, in.Config)
}

// ParsedConfig returns the config as the services read it.
func (in *Installation) ParsedConfig() (*config.Config, error) {
	return config.Parse("tillwire.yaml", in.ConfigFile())
}

// Admin returns a client of the admin API at a URL.
func (in *Installation) Admin(url string) *admin.Client {
	return &admin.Client{BaseURL: url, Token: in.Env[config.AdminToken]}
}

// Tool returns a command that runs tillwire with the installation's config and environment, against its admin API.
func (in *Installation) Tool(ctx context.Context, arguments ...string) (*exec.Cmd, error) {
	env, err := in.environment(in.Dir)
	if in.API != nil {
		env[config.AdminAddr] = in.API.BaseURL
	}
	return command(ctx, filepath.Join(in.Bin, "tillwire"), arguments, env), err
}

// ProxyDatabase has the services that start from now on reach the database through a new proxy.
func (in *Installation) ProxyDatabase(ctx context.Context) (*toxiproxy.Proxy, error) {
	proxy, through, err := ProxyURL(ctx, in.Database)
	if err == nil {
		in.proxies, in.Env[config.DatabaseURL] = append(in.proxies, proxy), through
	}
	return proxy, err
}

// AwaitStatus waits until the admin API's status meets a condition, and returns it.
func (in *Installation) AwaitStatus(ctx context.Context, what string, holds func(admin.Status) bool) (admin.Status, error) {
	var status admin.Status
	err := in.Poll.Until(ctx, what, func() (err error) {
		if status, err = in.API.Status(ctx); err != nil {
			return err
		}
		return poll.Require(holds(status), "the status is %+v", status)
	})
	return status, err
}

// Drain waits until all that the raw topic holds is applied, and all that this caused is published.
func (in *Installation) Drain(ctx context.Context) error {
	for range 2 { // what the outbox has just published may be a new backlog
		_, err := in.AwaitStatus(ctx, "all is applied and published", func(status admin.Status) bool {
			return status.Backlog == 0 && status.Outbox == 0 && !status.CatchingUp && len(status.Stopped) == 0
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// StopServices lets each service drain, and forgets it.
func (in *Installation) StopServices() (err error) {
	for _, service := range in.Services {
		err = errors.Join(err, service.Stop())
	}
	in.Services = nil
	return err
}

// Close kills the services and stops the proxies. It leaves the database, the topics and the logs.
func (in *Installation) Close() {
	for _, service := range in.Services {
		service.End(syscall.SIGKILL)
	}
	for _, proxy := range in.proxies {
		proxy.Stop()
	}
	in.Services, in.proxies = nil, nil
}
