package check

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tillwire/tillwire/internal/identity"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/store"
)

// installation compares the database with Kafka as a service does, once both are known to answer.
func (c *checker) installation(ctx context.Context, db *store.Store, brokersAnswer func() bool) []Finding {
	r := newReport("database", "installation")
	if !c.configured() || !brokersAnswer() {
		return r.skip("needs the config and a broker")
	}
	cluster, err := kafka.Connect(c.config, c.Env, discardLog)
	if err != nil {
		return r.skip(oneLine(err))
	}
	defer cluster.Close()
	in := identity.Installation{Cluster: cluster, Store: db}
	if keys, err := record.KeyringFromEnv(c.Env); err == nil { // the error is among the secrets' findings
		in.SealKeyIDs = keys.IDs()
	}
	err = in.Verify(ctx)
	mismatch, mixed := errors.AsType[*identity.Mismatch](err)
	switch {
	case mixed:
		r.problem(mismatch.Cause+" ("+string(mismatch.Reason)+")", mismatch.Fix)
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		r.problem(oneLine(err), grantACLs)
	case err != nil:
		return r.skip(oneLine(err))
	}
	return r.orOK("nothing shows a mix of installations")
}

func (c *checker) sources(ctx context.Context, db *store.Store) []Finding {
	r := newReport("database", "sources")
	if !c.configured() {
		return r.skip("needs the config")
	}
	stored, err := db.StoredSources(ctx)
	r.failed(err, "Grant this user the rights on Tillwire's tables.")
	for _, orphan := range identity.OrphanedSources(stored, c.endpoints) {
		r.warn(orphan.Cause, orphan.Fix)
	}
	return r.orOK("each that has stored events has an endpoint")
}
