package delivery

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/store"
)

// step is the session's one transaction. It saves what has happened, and takes the rows that are due. It returns
// which of the orders in s.unsaved.Orders have rows.
func (s *session) step(ctx context.Context) (waiting map[string]bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	began, state, step := time.Now(), s.state(), s.unsaved
	step.Cursor, step.State, step.Busy = toStore(s.queues.rewind(s.read)), string(state), s.queues.storedOrders()
	// Retries get half of the requests at most, so that orders which hang cannot crowd out the others.
	step.Untried, step.Retries = s.breaker.allow(
		2*s.settings.Concurrency-s.queues.events[fromUntried], (s.settings.Concurrency+1)/2-s.queues.events[fromRetry], began)
	step.Urgent, step.Probing = s.settings.Concurrency-s.queues.events[fromOperator], state == Down
	work, err := s.Store.StepDelivery(ctx, &s.claim, step)
	if err != nil {
		return nil, err
	}
	s.logState(state)
	s.unsaved, s.savedState, s.lastStep = store.DeliveryStep{}, state, began
	s.nextStep = time.Now().Add(stepInterval)
	if work.NextRetryIn > 0 && work.NextRetryIn < stepInterval {
		s.nextStep = time.Now().Add(max(work.NextRetryIn, busyStepInterval))
	}

	for _, row := range work.Due {
		switch {
		case row.Urgent:
			s.queues.add(fromOperator, event{Delivery: row})
		case row.Attempts == 0:
			s.queues.add(fromUntried, event{Delivery: row})
		default:
			s.queues.add(fromRetry, event{Delivery: row})
		}
	}
	if s.paused = work.Paused; s.paused {
		s.holdBackReady()
	}
	if work.RetryRequests != s.retryRequests {
		s.retryRequests, s.breaker.nextProbe = work.RetryRequests, time.Time{}
	}
	if s.state() != state {
		s.stepSoon()
	}
	return work.Waiting, nil
}

func (s *session) stepSoon() {
	if soon := time.Now().Add(busyStepInterval); soon.Before(s.nextStep) {
		s.nextStep = soon
	}
}

func (s *session) state() State {
	if s.paused && s.inFlight == 0 {
		return Paused
	}
	return s.breaker.state()
}

func (s *session) logState(state State) {
	switch {
	case state == s.savedState:
	case s.savedState == "":
		s.log.Info("this processor now delivers to the destination")
	case state == Down:
		s.log.Warn("the destination is down; its events wait, and it is probed")
	case state == Failing:
		s.log.Warn("the destination is failing; its events wait, and are tried again")
	default:
		s.log.Info("the destination is " + string(state))
	}
}
