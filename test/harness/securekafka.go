package harness

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/test/harness/assert"
)

// The users of a [SecureBroker]. They have no rights until a test grants some.
const (
	IngestUser    = "ingest"
	ProcessorUser = "processor"
)

// A SecureBroker is an Apache Kafka that enforces ACLs, with a listener for each way to connect.
type SecureBroker struct {
	// On Admin, which is plain, and on TLS, a client is anonymous and may do anything.
	Admin, TLS string
	// On MutualTLS the user is the common name of a certificate from the authority.
	MutualTLS string
	// SASL is PLAIN and both kinds of SCRAM over TLS. BareSASL is SCRAM-SHA-512 without TLS.
	SASL, BareSASL string

	Authority *Authority
	Password  string // of both users
}

// SecureKafka returns the one secure broker of this test binary. It needs Java and Maven.
func SecureKafka(t testing.TB) *SecureBroker {
	t.Helper()
	broker, err := sharedSecureKafka()
	assert.Must(t, err)
	return broker
}

var sharedSecureKafka = sync.OnceValues(func() (*SecureBroker, error) {
	b := &SecureBroker{Authority: NewAuthority(), Password: rand.Text()}
	certificate, key := b.Authority.Issue("broker")
	oneLine := strings.NewReplacer("\n", `\n`).Replace
	const scramModule = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
	cluster, err := startLocalKafka(kafka.Options{
		Listeners: map[string]string{"TLS": "SSL", "MUTUAL": "SSL", "LOGIN": "SASL_SSL", "BARE": "SASL_PLAINTEXT"},
		Properties: map[string]string{
			"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"super.users":           "User:ANONYMOUS",

			"ssl.keystore.type":                    "PEM",
			"ssl.keystore.certificate.chain":       oneLine(certificate),
			"ssl.keystore.key":                     oneLine(key),
			"ssl.truststore.type":                  "PEM",
			"ssl.truststore.certificates":          oneLine(b.Authority.PEM),
			"ssl.principal.mapping.rules":          "RULE:^CN=(.*)$/$1/",
			"listener.name.mutual.ssl.client.auth": "required",

			"listener.name.login.sasl.enabled.mechanisms":        "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
			"listener.name.login.scram-sha-256.sasl.jaas.config": scramModule,
			"listener.name.login.scram-sha-512.sasl.jaas.config": scramModule,
			"listener.name.login.plain.sasl.jaas.config": fmt.Sprintf(
				"org.apache.kafka.common.security.plain.PlainLoginModule required user_%[1]s=%[3]q user_%[2]s=%[3]q;", IngestUser, ProcessorUser, b.Password),
			"listener.name.bare.sasl.enabled.mechanisms":        "SCRAM-SHA-512",
			"listener.name.bare.scram-sha-512.sasl.jaas.config": scramModule,
		},
	})
	if err != nil {
		return nil, err
	}
	node := cluster.Nodes[0]
	b.Admin, b.TLS, b.MutualTLS = node.Addr, node.Listeners["TLS"], node.Listeners["MUTUAL"]
	b.SASL, b.BareSASL = node.Listeners["LOGIN"], node.Listeners["BARE"]
	return b, b.addSCRAMUsers(context.Background(), node)
})

func (b *SecureBroker) addSCRAMUsers(ctx context.Context, node *kafka.Node) error {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(b.Admin))
	if err != nil {
		return err
	}
	defer admin.Close()
	for _, user := range []string{IngestUser, ProcessorUser} {
		auth := scram.Auth{User: user, Pass: b.Password}
		for kind, mechanism := range map[kadm.ScramMechanism]sasl.Mechanism{
			kadm.ScramSha256: auth.AsSha256Mechanism(), kadm.ScramSha512: auth.AsSha512Mechanism(),
		} {
			altered, err := admin.AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{{User: user, Mechanism: kind, Iterations: 4096, Password: b.Password}})
			if err != nil {
				return err
			} else if err := altered.Error(); err != nil {
				return err
			}
			// The broker learns of a user a moment after the controller.
			client, err := kgo.NewClient(kgo.SeedBrokers(b.SASL), kgo.SASL(mechanism), kgo.DialTLSConfig(&tls.Config{RootCAs: b.Authority.Roots()}))
			if err != nil {
				return err
			}
			err = node.WaitUntil(ctx, time.Minute, client.Ping)
			if client.Close(); err != nil {
				return err
			}
		}
	}
	return nil
}
