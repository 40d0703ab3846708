// Package order decides what an order's status is. It does no I/O, reads no clock and knows no provider.
//
// The totals of an order's payments give a derived [Status] (tally.go), and the table of transitions says
// whether the [Order] may move there (status.go). A move that it forbids, and money that does not add up,
// opens a [Review], which an operator's [Decision] can close. A [WorkingSet] runs all of this over the
// payments and orders that one transaction has loaded.
package order
