//go:build integration

package e2e

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// Both services have one user here: a password, and then a certificate under another name.
func TestRotatingKafkasCredentials(t *testing.T) {
	s := newSecuredSystem(t)
	s.createTopics(nil)
	grantAll := func(user string) {
		for _, r := range leastRights {
			r.user = user
			s.grant(r)
		}
	}
	grantAll(ProcessorUser)
	s.with(s.login("SCRAM-SHA-512", ProcessorUser, s.Password), func() { s.start() })
	r := rotate(s.system)

	grantAll("successor")
	s.with(s.certified(s.Authority, "successor"), r.roll)
	old := kadm.NewACLs().Allow("User:"+ProcessorUser).AllowHosts("*").Operations(kadm.OpAny).ResourcePatternType(kadm.ACLPatternLiteral).
		Topics(s.Prefix+RawTopic, s.Prefix+RejectedTopic, s.Prefix+StatusTopic)
	cluster := kadm.NewClient(s.kafka())
	_, err := cluster.DeleteACLs(t.Context(), old)
	Must(t, err)
	Eventually(t, "the old user has lost its rights", func() bool {
		found, err := cluster.DescribeACLs(t.Context(), old)
		left := 0
		for _, filter := range found {
			left += len(filter.Described)
		}
		return err == nil && left == 0
	})
	r.finish()
}
