// Package identity keeps a process from working when its database, its topics and its consumer group are not of one
// installation. The database names its topic (binding.go), and the group's members name their database (group.go).
// docs/concepts/installations.md has the rules.
package identity

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

// A Reason is a kind of mismatch.
type Reason string

// The reasons.
const (
	// OtherInstallation means that the database belongs to other topics than this process has.
	OtherInstallation Reason = "other_installation"
	// OtherDatabase means that the group's processors work on another database than this process has.
	OtherDatabase Reason = "other_database"
	// NewTopic means that the topic may be the successor of the database's. Only an operator can tell, by a resume.
	NewTopic Reason = store.StopTopicRecreated
)

// ErrMismatch matches every [Mismatch].
var ErrMismatch = errors.New("the database and Kafka are not of one installation")

// A Mismatch is why a process must not work.
type Mismatch struct {
	Reason     Reason
	Cause, Fix string
}

func (m *Mismatch) Error() string {
	return ErrMismatch.Error() + " (" + string(m.Reason) + "): " + m.Cause + ". " + m.Fix
}

func (*Mismatch) Unwrap() error { return ErrMismatch }

// An Installation is the database, the brokers and the seal keys that a process was given.
type Installation struct {
	Cluster    *kafka.Cluster
	Store      *store.Store
	SealKeyIDs []string // none for a command that needs no keys
}

// A reading is what both sides said at one moment.
type reading struct {
	names    kafka.Names
	keyIDs   []string
	topic    kafka.Identity
	members  []kafka.Member
	database store.Identity
}

// read takes the members before the database, so that the database's epoch is no older than any member's.
func (in Installation) read(ctx context.Context) (r reading, err error) {
	r.names, r.keyIDs = in.Cluster.Names, in.SealKeyIDs
	if r.topic, err = in.Cluster.Identity(ctx); err != nil {
		return r, err
	}
	if r.members, err = in.Cluster.Members(ctx); err != nil {
		return r, err
	}
	r.database, err = in.Store.Identity(ctx)
	return r, err
}

// mismatch returns the gravest mismatch, or nil. WorkedOn is the cluster that this process has been working on, if any.
func (r reading) mismatch(workedOn string) *Mismatch {
	binding := r.bindingMismatch(workedOn)
	if binding != nil && binding.Reason == OtherInstallation {
		return binding
	}
	if group := r.groupMismatch(); group != nil {
		return group
	}
	return binding
}

// Verify returns a [Mismatch] if there is one. It changes nothing, so the topic may not exist yet.
func (in Installation) Verify(ctx context.Context) error {
	r, err := in.read(ctx)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		r.topic = kafka.Identity{TopicID: "none", Partitions: 1} // stands for the one that a service would create
		r.database, err = in.Store.Identity(ctx)
	}
	if err != nil {
		return err
	}
	if mismatch := r.mismatch(""); mismatch != nil {
		return mismatch
	}
	return nil
}

// VerifyCopy returns an error unless the database belongs to these topics, or to none, and no processor of the group
// works on it.
func (in Installation) VerifyCopy(ctx context.Context) error {
	r, err := in.read(ctx)
	if err != nil {
		return err
	}
	if mismatch := r.bindingMismatch(""); mismatch != nil {
		return mismatch
	}
	if len(r.members) > 0 && r.groupMismatch() == nil {
		return errors.New("this is the live database: the processors of group " + r.names.ProcessorGroup + " work on it")
	}
	return nil
}

// Rebind gives the database to this process's topics and seal keys. It leaves the topic's id, so that partitions
// still stop if their offsets are of another topic.
func (in Installation) Rebind(ctx context.Context) error {
	r, err := in.read(ctx)
	if err != nil {
		return err
	}
	if r.database.InUse {
		return errors.New("processors are working on this database; stop them first, and allow 15 seconds after one was killed")
	}
	if mismatch := r.groupMismatch(); mismatch != nil {
		return mismatch
	}
	return in.Store.Bind(ctx, r.database.Binding,
		store.Binding{Topic: r.names.Raw, TopicID: r.boundTopicID(), ClusterID: r.topic.ClusterID, SealKeyIDs: r.keyIDs})
}
