package store

import (
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
)

// Writes is all that a transaction stores.
type Writes struct {
	event.Work
	// DeriveLater says that the work's orders got facts and were not derived, because a recovery is under way.
	DeriveLater bool
	Quarantined []Rejection
	Cleared     []event.Position // records that leave the quarantine
}

// Save queues the writes, in the lock order of [Tx]. They take effect with the commit, together or not at all.
func (tx *Tx) Save(w Writes) {
	var newPayments, oldPayments []paymentRow
	for _, p := range w.Payments {
		if row := rowOfPayment(p, w.At); tx.storedPayments[p.Key] != nil {
			oldPayments = append(oldPayments, row)
		} else {
			newPayments = append(newPayments, row)
		}
	}
	var newOrders, oldOrders []orderRow
	for _, derivation := range w.Derivations {
		row := rowOfOrder(derivation.Order)
		if stored, found := tx.storedOrders[row.id]; !found {
			newOrders = append(newOrders, row)
		} else if row != stored { // most events change only a payment
			oldOrders = append(oldOrders, row)
		}
	}

	tx.deleteEvents(w.Withdrawn)
	tx.insertEvents(w.Entries)
	tx.updateDisplaced(w.Redisplaced)
	paymentTable.write(tx, paymentTable.insertSQL, newPayments)
	orderTable.write(tx, orderTable.insertSQL, newOrders)
	paymentTable.write(tx, paymentTable.updateSQL, oldPayments)
	orderTable.write(tx, orderTable.updateSQL, oldOrders)
	tx.appendMovements(w.Work)
	tx.writeProviderTxns(w.Entries)
	tx.insertHistory(w.Derivations)
	tx.writeReviews(w.Derivations, w.At)
	tx.markDecided(w.Entries)
	tx.queueLookups(w.Work)
	tx.insertOutbox(w.Outbox, w.At)
	if w.DeriveLater {
		tx.addOrdersToDerive(w.Derivations)
	}
	tx.saveRejections(w.Quarantined)
	tx.unquarantine(w.Cleared)
}

type historyRow struct {
	orderID string
	order.Change
}

var historyTable = newTable("history",
	col("order_id", "text", keyColumn, func(r *historyRow) *string { return &r.orderID }),
	col("version", "bigint", keyColumn, func(r *historyRow) *int64 { return &r.Version }),
	col("type", "text", fixedColumn, func(r *historyRow) *string { return &r.Type }),
	col("from_status", "text", fixedColumn, func(r *historyRow) *string { return (*string)(&r.From) }),
	col("to_status", "text", fixedColumn, func(r *historyRow) *string { return (*string)(&r.To) }),
	col("at", "timestamptz", fixedColumn, func(r *historyRow) *time.Time { return &r.At }),
)

func (tx *Tx) insertHistory(derivations []order.Derivation) {
	var rows, restored []historyRow
	for _, derivation := range derivations {
		for _, change := range derivation.Changes {
			rows = append(rows, historyRow{derivation.Order.ID, change})
		}
		for _, change := range derivation.Restored {
			restored = append(restored, historyRow{derivation.Order.ID, change})
		}
	}
	historyTable.write(tx, historyTable.insertSQL, rows)
	// The topic has the changes from before the backup too, and may have any change twice.
	historyTable.write(tx, historyTable.insertSQL+` ON CONFLICT DO NOTHING`, restored)
}
