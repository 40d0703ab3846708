package delivery

import (
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

// An event is a delivery in memory.
type event struct {
	store.Delivery
	before kafka.Position // of one from the topic: where to read it again
}

// An origin is where a queue's events come from.
type origin int

const (
	fromTopic    origin = iota // the order has no rows
	fromUntried                // the order's first row
	fromRetry                  // the same, after a failure
	fromOperator               // the same, which an operator wants tried now
	origins
)

// A queue is one order's events in memory. Only the first is ever in flight, which is what keeps them in order.
type queue struct {
	orderID string
	origin  origin
	events  []event
}

// queues holds the orders that are in flight, or ready to be.
type queues struct {
	byOrder map[string]*queue
	ready   [origins][]*queue
	events  [origins]int
	turn    origin
}

// add puts an event behind its order's others, which must be of the same origin.
func (all *queues) add(from origin, e event) {
	q := all.byOrder[e.OrderID]
	if q == nil {
		q = &queue{orderID: e.OrderID, origin: from}
		all.byOrder[e.OrderID] = q
		all.makeReady(q)
	}
	q.events = append(q.events, e)
	all.events[from]++
}

func (all *queues) makeReady(q *queue) { all.ready[q.origin] = append(all.ready[q.origin], q) }

// takeReady returns a ready queue, or nil. The origins take turns, so that a backlog and new events share the requests.
// Only an operator's retry need not wait for its turn.
func (all *queues) takeReady() *queue {
	if ready := all.ready[fromOperator]; len(ready) > 0 {
		all.ready[fromOperator] = ready[1:]
		return ready[0]
	}
	for range origins {
		all.turn = (all.turn + 1) % origins
		if ready := all.ready[all.turn]; len(ready) > 0 {
			all.ready[all.turn] = ready[1:]
			return ready[0]
		}
	}
	return nil
}

// dropFirst forgets a taken queue's first event.
func (all *queues) dropFirst(q *queue) {
	q.events = q.events[1:]
	all.events[q.origin]--
}

// keepFirstAsRow makes a queue from the topic one of its order's first row.
func (all *queues) keepFirstAsRow(q *queue) {
	all.events[fromTopic] -= len(q.events)
	all.events[fromUntried]++
	q.origin, q.events = fromUntried, []event{q.events[0]}
}

// remove forgets a taken queue.
func (all *queues) remove(q *queue) {
	delete(all.byOrder, q.orderID)
	all.events[q.origin] -= len(q.events)
}

// storedOrders returns the orders whose first row is in memory.
func (all *queues) storedOrders() (ids []string) {
	for id, q := range all.byOrder {
		if q.origin != fromTopic {
			ids = append(ids, id)
		}
	}
	return ids
}

// rewind returns a cursor from which every event that is only in memory would be read again.
func (all *queues) rewind(read kafka.Cursor) kafka.Cursor {
	cursor := read.Clone()
	for _, q := range all.byOrder {
		for _, e := range q.events {
			if q.origin == fromTopic && e.before.Next < cursor.Positions[e.Partition].Next {
				cursor.Positions[e.Partition] = e.before
			}
		}
	}
	return cursor
}
