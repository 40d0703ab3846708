package identity

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// An OrphanedSource has stored events and no endpoint. That is no reason to refuse to work, since an endpoint that
// was removed for good looks the same as one that was renamed.
type OrphanedSource struct{ Source, Cause, Fix string }

// OrphanedSources returns those of the stored sources that no endpoint has.
func OrphanedSources(stored []store.StoredSource, endpoints endpoint.Set) (orphaned []OrphanedSource) {
	configured := map[string]bool{}
	for _, e := range endpoints {
		configured[e.Source] = true
	}
	for _, s := range stored {
		if !configured[s.Source] {
			orphaned = append(orphaned, OrphanedSource{
				s.Source,
				fmt.Sprintf("the source %s has stored events and no endpoint; its endpoint was %s, on %s", s.Source, s.Endpoint, s.LastAt.UTC().Format(time.DateOnly)),
				fmt.Sprintf("If you renamed that endpoint or changed its source, set `source: %s` on it, or a repeated webhook counts twice. "+
					"If you removed it for good, this ends when its events are pruned.", s.Source),
			})
		}
	}
	return orphaned
}

// WarnOfSources logs each [OrphanedSource]. It is for a processor's start.
func WarnOfSources(ctx context.Context, db *store.Store, endpoints endpoint.Set, log *slog.Logger) error {
	stored, err := db.StoredSources(ctx)
	if err != nil {
		return err
	}
	for _, orphan := range OrphanedSources(stored, endpoints) {
		log.Warn(orphan.Cause, "source", orphan.Source, "fix", orphan.Fix)
	}
	return db.RememberSources(ctx, stored)
}
