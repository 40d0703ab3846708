package console

import "strings"

// A runbookEntry is a heading of the runbook.
type runbookEntry string

const (
	wrongURL           runbookEntry = "A wrong URL"
	wrongSecret        runbookEntry = "A wrong secret"
	otherRejections    runbookEntry = "Other rejected requests"
	quarantinedRecord  runbookEntry = "A quarantined record"
	restoredDatabase   runbookEntry = "A restored database"
	stoppedCatchUp     runbookEntry = "A stopped catch-up"
	stoppedPartition   runbookEntry = "A stopped partition"
	unreachableServer  runbookEntry = "An unreachable server"
	growingBacklog     runbookEntry = "A growing backlog"
	deferredRecord     runbookEntry = "A deferred record"
	overdueLookups     runbookEntry = "Overdue lookups"
	stuckOutbox        runbookEntry = "A stuck outbox"
	parkedMessage      runbookEntry = "A parked message"
	deletedStatusTopic runbookEntry = "A deleted status topic"
	undeliveredEvents  runbookEntry = "Undelivered events"
	deliveryGap        runbookEntry = "A gap in deliveries"
	openReview         runbookEntry = "A review"
	unattachedPayments runbookEntry = "Unattached payments"
)

// Place returns where the entry is in the repository, in the form that the alerts' annotations have.
func (e runbookEntry) Place() string {
	return "docs/operations/runbook.md#" + strings.ReplaceAll(strings.ToLower(string(e)), " ", "-")
}
