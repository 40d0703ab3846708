package console

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/store"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestEveryRunbookEntryExists(t *testing.T) {
	source, err := os.ReadFile("runbook.go")
	Must(t, err)
	runbook, err := os.ReadFile("../../../docs/operations/runbook.md")
	Must(t, err)
	entries := regexp.MustCompile(`runbookEntry = "(.*)"`).FindAllStringSubmatch(string(source), -1)
	True(t, "there are entries", len(entries) > 10)
	for _, entry := range entries {
		True(t, "the runbook has "+entry[1], regexp.MustCompile(`(?m)^## `+entry[1]+`$`).Match(runbook))
	}
	Equal(t, "a place", wrongURL.Place(), "docs/operations/runbook.md#a-wrong-url")
}

func TestEveryStopAndBacklogIsNamedWithItsStartAndItsEntry(t *testing.T) {
	now := time.Now()
	began := now.Add(-72 * time.Hour)
	waiting := store.Queue{Count: 2, Oldest: began}
	destination := func(name string, state delivery.State, oldest time.Time) delivery.Status {
		return delivery.Status{Destination: store.Destination{Name: name}, State: state, Oldest: oldest}
	}
	paused, gapped := destination("crm", delivery.Up, time.Time{}), destination("erp", delivery.Up, now)
	paused.Paused, paused.Actions = true, []store.DeliveryAction{{Action: store.PauseDestination, By: "dana", At: began}}
	gapped.Gap, gapped.GapAt = "the topic was truncated", began

	f := findings{now: now, backlog: &store.Queue{}}
	Equal(t, "problems of a healthy installation", len(f.problems()), 0)
	f.backlog, f.Outbox, f.Reviews = &waiting, waiting, map[order.Reason]store.Queue{order.UnknownOrder: waiting}
	f.Offsets, f.StatusTopic.Stop = []store.Offset{{Partition: 3, Next: 7, Stop: store.Stop{Reason: store.StopGap}}}, store.Stop{Reason: store.StopStatusLost}
	f.Parked, f.OldestParked = 1, []store.ParkedMessage{{At: began}}
	f.Unattached.Count, f.Unattached.OldestRecent = 1, began
	f.Faults = store.Faults{
		StoppedAt: map[int32]time.Time{3: began, store.CatchUpPartition: began},
		Refusals: []store.Refusal{
			{Endpoint: "stripe", Reason: "signature_mismatch", Count: 9, Since: began}, {Path: "/webhooks/strpie", Reason: "unknown_endpoint", Count: 1, Since: began},
		},
		Deferred: []store.Holdup{{Queue: waiting, Endpoint: "adyen"}, {Queue: store.Queue{Count: 1, Oldest: now}}},
		Lookups:  []store.Holdup{{Queue: waiting, Endpoint: "mollie"}},
	}
	f.quarantine = []store.QuarantineGroup{{Reason: "bad_seal", Count: 1, FirstAt: began}, {Acknowledgement: &store.Acknowledgement{}}}
	f.destinations = []delivery.Status{
		paused, gapped, destination("a", delivery.Down, began), destination("b", delivery.Failing, began), destination("c", delivery.Stopped, began),
		destination("d", delivery.Up, began), destination("restarting", delivery.Stopped, now),
	}
	describe := func() (lines []string) {
		for _, p := range f.problems() {
			Equal(t, "the start of "+p.Title, p.Since.Equal(began), true)
			lines = append(lines, fmt.Sprint(p.Title, " > ", p.Runbook))
		}
		return lines
	}
	Equal(t, "the problems", describe(), []string{
		"Partition 3 is stopped at offset 7 > A stopped partition",
		"The catch-up is stopped > A stopped catch-up",
		"An event has waited for 3 days > A growing backlog",
		"2 records deferred at adyen > A deferred record",
		"1 message parked > A parked message",
		"A change has waited for 3 days to be published > A stuck outbox",
		"The destination erp may have missed events > A gap in deliveries",
		"The destination a is down > Undelivered events",
		"The destination b is failing > Undelivered events",
		"The destination c is stopped > Undelivered events",
		"An event has waited for 3 days to reach d > Undelivered events",
		"2 lookups overdue at mollie > Overdue lookups",
		"The destination crm is paused > Undelivered events",
		"9 requests rejected at stripe: signature mismatch > A wrong secret",
		"1 request rejected at /webhooks/strpie: unknown endpoint > A wrong URL",
		"1 record in quarantine: bad seal > A quarantined record",
		"1 unattached payment > Unattached payments",
		"A review has been open for 3 days > A review",
	})
	f.StatusTopicMissing = true
	True(t, "a deleted topic is named", slices.Contains(describe(), "The topic orders.status has been deleted > A deleted status topic"))
}
