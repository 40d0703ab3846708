package identity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

// A worker's client id holds a hash of its database's epoch, and the time at which it joined. No copy of a database
// has the epoch of the original. The client id needs no right and no cleaning up, and ends with the membership.
const clientIDFormat = "tillwire-%x-%d"

func hashEpoch(id string) []byte {
	sum := sha256.Sum256([]byte(id))
	return sum[:8]
}

// parseClientID returns zeros for a worker of an earlier version.
func parseClientID(clientID string) (epoch []byte, joined int64) {
	if _, err := fmt.Sscanf(clientID, clientIDFormat, &epoch, &joined); err != nil {
		return nil, 0
	}
	return epoch, joined
}

// groupMismatch goes by the oldest member, so that if two databases' processors join at once, all agree on who leaves.
func (r reading) groupMismatch() *Mismatch {
	if len(r.members) == 0 {
		return nil
	}
	oldest := slices.MinFunc(r.members, func(a, b kafka.Member) int {
		_, joinedA := parseClientID(a.ClientID)
		_, joinedB := parseClientID(b.ClientID)
		return cmp.Or(cmp.Compare(joinedA, joinedB), cmp.Compare(a.ClientID, b.ClientID))
	})
	epoch, _ := parseClientID(oldest.ClientID)
	if slices.Equal(epoch, hashEpoch(r.database.Epoch.ID)) {
		return nil
	}
	// An earlier version does not name its database, but it claims partitions there and opens its restart gate.
	if epoch == nil && r.database.Epoch.GateOpen && len(r.database.OffsetTopics) > 0 {
		return nil
	}
	return &Mismatch{
		OtherDatabase,
		fmt.Sprintf("processors on another database are alive in the group %s (one is at %s), so this database is a copy or is not theirs",
			r.names.ProcessorGroup, oldest.Host),
		"Correct " + config.DatabaseURL + ", or stop those processors if this database replaces theirs. To test a backup, use `tillwire drill`.",
	}
}

// A Membership lets one worker be in the processors' group for as long as its database's epoch lasts.
type Membership struct {
	ClientID string
	store    *store.Store
	epoch    string
}

// Join returns a [Mismatch] if the group's members work on another database.
func Join(ctx context.Context, cluster *kafka.Cluster, db *store.Store) (Membership, error) {
	r, err := Installation{Cluster: cluster, Store: db}.read(ctx)
	if err != nil {
		return Membership{}, err
	}
	if mismatch := r.groupMismatch(); mismatch != nil {
		return Membership{}, mismatch
	}
	epoch := r.database.Epoch.ID
	return Membership{fmt.Sprintf(clientIDFormat, hashEpoch(epoch), time.Now().UnixMilli()), db, epoch}, nil
}

// Check returns an error once the worker must leave the group and join it again.
func (m Membership) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout) // a shutdown is no reason to fail
	defer cancel()
	present, err := m.store.Epoch(ctx)
	if err == nil && present.ID != m.epoch {
		return errors.New("the database has restarted or was restored")
	}
	return err
}
