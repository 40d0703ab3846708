// Package order decides what an order's status is. It does no I/O, reads no clock and knows no provider.
//
// An adapter turns an event into a [Report] of [Fact]s. Facts merge into a [Payment]. An order's payments
// give a derived [Status], and the transition table says whether the [Order] may move there; what it
// forbids, and money that does not add up, becomes a [Review]. A [Book] runs all of this over the payments
// and orders that one transaction holds.
package order
