package console

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

const maxFailedCounted = 10_000

var stateMeanings = map[delivery.State]string{
	delivery.Up:      "Each event is sent when it is due.",
	delivery.Failing: "Its receiver refuses order after order, as with a wrong secret or URL.",
	delivery.Down:    "Its receiver does not answer, or says that it is unavailable. Events go by themselves once it is back.",
	delivery.Paused:  "Nothing is sent to it until someone resumes it.",
	delivery.Stopped: "No processor is delivering to it. If that lasts, their log says why.",
}

var stateTones = map[delivery.State]tone{delivery.Up: good, delivery.Failing: bad, delivery.Down: bad, delivery.Paused: warn, delivery.Stopped: warn}

var actionVerbs = map[string]string{
	store.RetryDeliveries: "retried", store.SkipDelivery: "skipped", store.PauseDestination: "paused it",
	store.ResumeDestination: "resumed it", store.AcknowledgeGap: "acknowledged a gap",
}

// stateOf counts a pause from when it is asked for, although a last request may be under way.
func stateOf(d delivery.Status) delivery.State {
	switch {
	case d.Paused:
		return delivery.Paused
	case d.State == delivery.Paused: // its processor sees the resume within a second
		return delivery.Up
	default:
		return d.State
	}
}

func lastAction(d store.Destination, action string) *store.DeliveryAction {
	if at := slices.IndexFunc(d.Actions, func(a store.DeliveryAction) bool { return a.Action == action }); at >= 0 {
		return &d.Actions[at]
	}
	return nil
}

type destinationView struct {
	delivery.Status
	Meaning string
	Tone    tone
	Failed  int64 // the orders whose next event has failed, up to one over maxFailedCounted
	Note    string
}

// FailedText says how many events a retry is for.
func (d destinationView) FailedText() string {
	if d.Failed > maxFailedCounted {
		return "over " + plural(maxFailedCounted, "failed event")
	}
	return plural(d.Failed, "failed event")
}

// Undelivered counts the events that wait in the database or in the topic.
func (d destinationView) Undelivered() int64 { return d.Waiting + d.Backlog }

// Verb says what an operator did.
func (destinationView) Verb(action string) string { return actionVerbs[action] }

type deliveryRow struct {
	store.WaitingDelivery
	Ships, Paused bool
}

type deliveryReport struct {
	list[deliveryRow]
	Destinations       []destinationView
	Destination, Order string // the filter
	Measured           bool
}

var deliveriesPage = newPage[deliveryReport]("deliveries", "deliveries")

// destinations falls back on what the database knows if Kafka does not respond, and then reports that they are not measured.
func (c *Console) destinations(ctx context.Context, askKafka bool) (statuses []delivery.Status, measured bool, err error) {
	if askKafka {
		kafkaCtx, cancel := context.WithTimeout(ctx, brokerTimeout)
		defer cancel()
		if statuses, err = c.Delivery.Statuses(kafkaCtx); err == nil {
			return statuses, true, nil
		}
		c.Log.Warn("cannot measure the destinations for the console", "error", err)
	}
	statuses, err = c.Delivery.StoredStatuses(ctx)
	return statuses, false, err
}

func (c *Console) deliveries(r *request) error {
	if events, done := r.takeCount("retried"); done {
		r.Notice = notice{good, "Brought forward the next attempt of " + plural(events, "event") + ". Any other failed event was due already."}
	}
	report := deliveryReport{Destination: r.URL.Query().Get("destination"), Order: strings.TrimSpace(r.URL.Query().Get("order"))}
	statuses, measured, err := c.destinations(r.Context(), true)
	if err != nil {
		return err
	}
	report.Measured = measured
	paused := map[string]bool{}
	for _, status := range statuses {
		status.State, paused[status.Name] = stateOf(status), status.Paused
		view := destinationView{Status: status, Meaning: stateMeanings[status.State], Tone: stateTones[status.State]}
		if view.Failed, err = c.Store.CountFailedDeliveries(r.Context(), status.Name, maxFailedCounted+1); err != nil {
			return err
		}
		if status.Name == r.PostFormValue("name") {
			view.Note = r.PostFormValue("note")
		}
		report.Destinations = append(report.Destinations, view)
	}
	report.list, err = readList(r,
		func(page store.Page) (rows []deliveryRow, err error) {
			waiting, err := c.Store.Deliveries(r.Context(), report.Destination, report.Order, page)
			for _, d := range waiting {
				event, _ := orderstatus.Parse(d.Body) // it was parsed before it was stored
				rows = append(rows, deliveryRow{d, event.Data.Ship, paused[d.Destination]})
			}
			return rows, err
		},
		func(d deliveryRow) (time.Time, string) { return d.PublishedAt, strconv.FormatInt(d.ID, 10) })
	if err != nil {
		return err
	}
	return deliveriesPage.show(r, report)
}

func (c *Console) actOnDestination(r *request) error {
	name, action := r.PostFormValue("name"), store.DeliveryAction{Action: r.PostFormValue("action")}
	if action.Action == store.RetryDeliveries {
		action.OrderID = r.PostFormValue("of")
	}
	author, err := r.author()
	if err == nil {
		err = c.checkDestinationAction(r, name, action.Action)
	}
	var events int64
	if action.By, action.Note = author.By, author.Note; err == nil {
		events, err = c.ActOnDestination(r.Context(), name, action)
	}
	if err != nil {
		return r.showFormError(err, c.deliveries)
	}
	query := r.URL.Query()
	if query.Del("retried"); action.Action == store.RetryDeliveries {
		query.Set("retried", strconv.FormatInt(events, 10))
	}
	return r.redirect(strings.TrimSuffix(link("deliveries")+"?"+query.Encode(), "?"))
}

// checkDestinationAction refuses an action that would no longer do what its button said, and tells who came first.
func (c *Console) checkDestinationAction(r *request, name, action string) error {
	found, err := c.Store.Destinations(r.Context(), []string{name})
	if err != nil {
		return err
	} else if len(found) == 0 {
		return userError{http.StatusNotFound, "Nothing was done: there is no such destination."}
	}
	d := found[0]
	overtakenBy := func(earlier string) error {
		who := "someone else"
		if last := lastAction(d, earlier); last != nil {
			who = last.By
		}
		return userError{http.StatusConflict, "Nothing was done to " + name + ": " + who + " has " + actionVerbs[earlier] + " meanwhile."}
	}
	switch action {
	case store.RetryDeliveries, store.PauseDestination:
		if d.Paused {
			return overtakenBy(store.PauseDestination)
		}
	case store.ResumeDestination:
		if !d.Paused {
			return overtakenBy(action)
		}
	case store.AcknowledgeGap:
		if d.Gap == "" {
			return overtakenBy(action)
		} else if d.Gap != r.PostFormValue("gap") {
			return userError{http.StatusConflict, "Nothing was done: " + name + " has a new gap since you opened the page."}
		}
	default:
		return userError{http.StatusUnprocessableEntity, "That action does not apply to a destination."}
	}
	return nil
}
