//go:build integration

package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

type right struct {
	user, topic, group string
	operation          kadm.ACLOperation
}

// leastRights is the table in docs/operations/connections.md.
var leastRights = []right{
	{user: IngestUser, topic: RawTopic, operation: kadm.OpWrite},
	{user: IngestUser, topic: RawTopic, operation: kadm.OpDescribeConfigs},
	{user: IngestUser, topic: RejectedTopic, operation: kadm.OpWrite},
	{user: ProcessorUser, topic: RawTopic, operation: kadm.OpRead},
	{user: ProcessorUser, topic: RawTopic, operation: kadm.OpWrite},
	{user: ProcessorUser, topic: RawTopic, operation: kadm.OpDescribeConfigs},
	{user: ProcessorUser, topic: RejectedTopic, operation: kadm.OpRead},
	{user: ProcessorUser, topic: StatusTopic, operation: kadm.OpWrite},
	readsStatus,
	{user: ProcessorUser, topic: StatusTopic, operation: kadm.OpDescribeConfigs},
	{user: ProcessorUser, group: "tillwire-processor", operation: kadm.OpRead},
	{user: ProcessorUser, group: "tillwire-rejections", operation: kadm.OpRead},
}

// readsStatus is the one right that the first release did not need.
var readsStatus = right{user: ProcessorUser, topic: StatusTopic, operation: kadm.OpRead}

// askersRights is what ingest needs besides for a Payme or Click endpoint, and replayRights is all that
// `tillwire replay` and `tillwire events show --raw` need.
var (
	askersRights = []right{{user: IngestUser, group: "tillwire-processor", operation: kadm.OpDescribe}}
	replayRights = []right{
		{user: replayUser, topic: RawTopic, operation: kadm.OpRead},
		{user: replayUser, group: "tillwire-processor", operation: kadm.OpDescribe},
	}
)

const replayUser = "operator"

// A securedSystem is on a broker that enforces ACLs. The test itself is the broker's administrator.
type securedSystem struct {
	*system
	*SecureBroker
}

func newSecuredSystem(t *testing.T) securedSystem {
	t.Helper()
	broker := SecureKafka(t)
	return securedSystem{newSystemOn(t, broker.Admin), broker}
}

// createTopics makes the topics beforehand, as an administrator would.
func (s securedSystem) createTopics(settings map[string]*string) {
	s.t.Helper()
	all := map[string]*string{"max.message.bytes": new("1114112")}
	maps.Copy(all, settings)
	admin := kadm.NewClient(s.kafka())
	for _, topic := range []string{RawTopic, RejectedTopic, StatusTopic} {
		_, err := admin.CreateTopic(s.t.Context(), 2, 1, all, s.Prefix+topic)
		Must(s.t, err)
		Eventually(s.t, "the broker knows "+topic, func() bool {
			described, err := admin.DescribeTopicConfigs(s.t.Context(), s.Prefix+topic)
			return err == nil && described[0].Err == nil
		})
	}
}

func (s securedSystem) grant(rights ...right) {
	s.t.Helper()
	admin := kadm.NewClient(s.kafka())
	for _, r := range rights {
		acl := kadm.NewACLs().Allow("User:" + r.user).AllowHosts("*").Operations(r.operation).ResourcePatternType(kadm.ACLPatternLiteral)
		if r.group != "" {
			acl.Groups(s.Prefix + r.group)
		} else {
			acl.Topics(s.Prefix + r.topic)
		}
		_, err := admin.CreateACLs(s.t.Context(), acl)
		Must(s.t, err)
		Eventually(s.t, "the broker knows the ACL", func() bool {
			found, err := admin.DescribeACLs(s.t.Context(), acl)
			return err == nil && len(found[0].Described) == 1
		})
	}
}

// with adds variables for the services that start within it.
func (s securedSystem) with(variables config.Env, start func()) {
	before := maps.Clone(s.Env)
	maps.Copy(s.Env, variables)
	start()
	s.Env = before
}

func (s securedSystem) login(mechanism, user, password string) config.Env {
	return config.Env{
		config.KafkaBrokers: s.SASL, config.KafkaTLS.CA + config.FileSuffix: FileHolding(s.t, s.Authority.PEM),
		config.KafkaSASLMechanism: mechanism, config.KafkaSASLUsername: user,
		config.KafkaSASLPassword + config.FileSuffix: FileHolding(s.t, password+"\n"),
	}
}

func (s securedSystem) bareLogin(mechanism, user string) config.Env {
	return config.Env{
		config.KafkaBrokers:       s.BareSASL,
		config.KafkaSASLMechanism: mechanism, config.KafkaSASLUsername: user, config.KafkaSASLPassword: s.Password,
	}
}

func (s securedSystem) certified(by *Authority, user string) config.Env {
	certificate, key := by.Issue(user)
	return config.Env{config.KafkaBrokers: s.MutualTLS, config.KafkaTLS.CA: s.Authority.PEM, config.KafkaTLS.Cert: certificate, config.KafkaTLS.Key: key}
}

func TestEachWayToConnectWorksWithTheLeastRights(t *testing.T) {
	for name, as := range map[string]func(s securedSystem, user string) config.Env{
		"TLS": func(s securedSystem, _ string) config.Env {
			return config.Env{config.KafkaBrokers: s.TLS, config.KafkaTLS.CA: s.Authority.PEM}
		},
		"mutual TLS":        func(s securedSystem, user string) config.Env { return s.certified(s.Authority, user) },
		"PLAIN":             func(s securedSystem, user string) config.Env { return s.login("plain", user, s.Password) },
		"SCRAM-SHA-256":     func(s securedSystem, user string) config.Env { return s.login("SCRAM-SHA-256", user, s.Password) },
		"SCRAM-SHA-512":     func(s securedSystem, user string) config.Env { return s.login("SCRAM-SHA-512", user, s.Password) },
		"SCRAM without TLS": func(s securedSystem, user string) config.Env { return s.bareLogin("SCRAM-SHA-512", user) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSecuredSystem(t)
			s.Config += "ingest: {ack_timeout: 15s}" // the first write to a JVM that has just started can be slow
			s.createTopics(nil)
			s.grant(leastRights...)
			s.with(as(s, IngestUser), func() { s.startIngest() })
			s.with(as(s, ProcessorUser), func() { s.startProcessor() })

			s.register("A")
			s.send("stripe", paid("A"))
			s.post("stripe", provider.Message{})
			Equal(t, "history", s.story("A"), "paid")
			Equal(t, "events published", len(s.published("A")), 1)
			s.awaitRejections("signature_missing", 1)
			s.awaitGroup(s.Prefix+"tillwire-processor", s.Prefix+RawTopic)
			for _, text := range []string{"AUTHORIZATION_FAILED", "unchecked", s.Password, "PRIVATE KEY"} {
				NotContains(t, "the log has "+text, s.logs.String(), text)
			}
		})
	}
}

func TestPaymeAndReplayWorkWithTheLeastRights(t *testing.T) {
	s := newSecuredSystem(t)
	s.Config = uzbekEndpoints
	s.createTopics(nil)
	s.grant(slices.Concat(leastRights, askersRights, replayRights)...)
	s.with(s.certified(s.Authority, IngestUser), func() { s.startIngest() })
	s.with(s.certified(s.Authority, ProcessorUser), func() { s.startProcessor() })

	s.registerSoum("A")
	s.twice("CreateTransaction", creation("a", "A", tiyin, 0), 1)
	s.send("hmac", paid("B"))
	s.drain()
	s.with(s.certified(s.Authority, replayUser), func() {
		s.tillwire("replay --order B").says("Records selected 1")
		s.tillwire("events show --raw " + paid("B").EventID).says("Seal good")
	})
	NotContains(t, "a right was missing", s.logs.String(), "AUTHORIZATION_FAILED")
}

func TestWithoutReadOnTheStatusTopicOnlyACatchUpWaits(t *testing.T) {
	s := newSecuredSystem(t)
	s.createTopics(nil)
	s.grant(slices.DeleteFunc(slices.Clone(leastRights), func(r right) bool { return r == readsStatus })...)
	asProcessor := s.certified(s.Authority, ProcessorUser)
	s.startIngest()
	s.with(asProcessor, func() { s.startProcessor() })
	s.register("A")
	s.send("hmac", paid("A"))
	Equal(t, "history", s.story("A"), "paid")
	s.with(asProcessor, func() { s.tillwire("check").says("Grant the processors' Kafka user Read on") })
	Contains(t, "the feed", s.admin(http.MethodGet, "/v1/changes", "").body, "grant it Read on")

	s.processor.stop()
	s.restoreToNothing()
	s.with(asProcessor, func() { s.startProcessor() })
	s.awaitStop("status_topic_denied")
	s.grant(readsStatus)
	s.awaitCatchUp()
	Equal(t, "history after the restore", s.story("A"), "paid updated")
}

func TestADestinationWaitsForItsRightsAndThenMissesNothing(t *testing.T) {
	s := newSecuredSystem(t)
	warehouse := s.withDestination()
	s.createTopics(nil)
	s.grant(leastRights...)
	asProcessor := s.certified(s.Authority, ProcessorUser)
	s.startIngest()
	s.with(asProcessor, func() { s.startProcessor() })
	s.register("A")
	s.send("hmac", paid("A"))
	Equal(t, "history", s.story("A"), "paid")
	s.with(asProcessor, func() { Contains(t, "the check", s.tillwire("check").stdout, "Read on the groups with the prefix") })

	s.grant(right{user: ProcessorUser, group: "tillwire-delivery-warehouse", operation: kadm.OpRead})
	s.awaitDelivery(0)
	Equal(t, "the events", actedOn(warehouse, "A"), "paid")
	Eventually(t, "Kafka has the watermark", func() bool {
		_, known, err := s.processor.Cluster.Watermark(t.Context(), "warehouse")
		return err == nil && known
	})
}

func TestARefusalByKafkaStopsTheStartAndNamesItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		variables func(securedSystem) config.Env
		want      string
	}{
		"a wrong PLAIN password":  {func(s securedSystem) config.Env { return s.login("PLAIN", IngestUser, "hunter2") }, config.KafkaSASLPassword},
		"a wrong SCRAM password":  {func(s securedSystem) config.Env { return s.login("SCRAM-SHA-512", IngestUser, "hunter2") }, config.KafkaSASLPassword},
		"a mechanism that is off": {func(s securedSystem) config.Env { return s.bareLogin("SCRAM-SHA-256", IngestUser) }, config.KafkaSASLMechanism},
		"SASL where there is none": {func(s securedSystem) config.Env {
			env := s.bareLogin("SCRAM-SHA-512", IngestUser)
			env[config.KafkaBrokers] = s.Admin
			return env
		}, config.KafkaSASLMechanism},
		"an untrusted broker": {func(s securedSystem) config.Env {
			return config.Env{config.KafkaBrokers: s.TLS, config.KafkaUseTLS: "true"}
		}, config.KafkaTLS.CA},
		"an untrusted client": {func(s securedSystem) config.Env { return s.certified(NewAuthority(), IngestUser) }, config.KafkaTLS.Cert},
		"no client certificate": {func(s securedSystem) config.Env {
			return config.Env{config.KafkaBrokers: s.MutualTLS, config.KafkaTLS.CA: s.Authority.PEM}
		}, config.KafkaTLS.Cert},
		"no rights": {func(s securedSystem) config.Env { return s.certified(s.Authority, IngestUser) }, "this Kafka user has no rights on it"},
		"no topics": {func(s securedSystem) config.Env {
			s.grant(leastRights...)
			return s.certified(s.Authority, IngestUser)
		}, "it does not exist, and this Kafka user may not create it"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSecuredSystem(t)
			maps.Copy(s.Env, c.variables(s))
			ingest := s.launch(ingestRole)
			Eventually(t, "ingest stops", func() bool {
				select {
				case <-ingest.Stopped:
					return true
				default:
					return false
				}
			})
			if ingest.Err == nil || !strings.Contains(ingest.Err.Error(), c.want) || strings.Contains(ingest.Err.Error()+s.logs.String(), "hunter2") {
				t.Errorf("got %v", ingest.Err)
			}
			t.Log(ingest.Err)
		})
	}
}

func TestABrokerThatHangsUpIsWaitedForWithAHint(t *testing.T) {
	for hint, variables := range map[string]func(securedSystem) config.Env{
		"a plaintext connection speaking to a tls endpoint": func(s securedSystem) config.Env { return config.Env{config.KafkaBrokers: s.TLS} },
		config.KafkaSASLMechanism:                           func(s securedSystem) config.Env { return config.Env{config.KafkaBrokers: s.BareSASL} },
		config.KafkaUseTLS:                                  func(securedSystem) config.Env { return config.Env{config.KafkaUseTLS: "true"} },
	} {
		t.Run(hint, func(t *testing.T) {
			s := newSecuredSystem(t)
			maps.Copy(s.Env, variables(s))
			s.launch(ingestRole)
			s.awaitLog(hint)
		})
	}
}

func TestTopicsThatCouldLoseEventsEarnAWarning(t *testing.T) {
	s := newSecuredSystem(t)
	s.createTopics(map[string]*string{"unclean.leader.election.enable": new("true")})
	s.startProcessor()
	for _, topic := range []string{RawTopic, StatusTopic} {
		for _, risk := range []string{"it has 1 of the 3 replicas", "min.insync.replicas is 1", "unclean.leader.election.enable is true"} {
			Contains(t, topic+": "+risk, s.logs.String(), topic+": "+risk)
		}
	}
}

func TestSettingsThatMayNotBeReadEarnAWarning(t *testing.T) {
	s := newSecuredSystem(t)
	s.createTopics(nil)
	s.grant(right{user: IngestUser, topic: RawTopic, operation: kadm.OpWrite}, right{user: IngestUser, topic: RejectedTopic, operation: kadm.OpWrite})
	s.with(s.certified(s.Authority, IngestUser), func() { s.startIngest() })
	s.awaitLog(RawTopic + ": its settings are unchecked")
	s.send("stripe", paid("A"))
}
