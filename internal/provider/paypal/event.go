package paypal

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const maxLinks = 50

// A resource is what an event holds, which its type's name does not always say.
type resource int

const (
	approval resource = iota // an order that has no payment yet
	order
	authorization
	capture
	refund
	reversal // a refund that PayPal made
	dispute
)

var resources = map[string]resource{
	"CHECKOUT.ORDER.APPROVED": approval, "CHECKOUT.PAYMENT-APPROVAL.REVERSED": approval, "CHECKOUT.ORDER.COMPLETED": order,
	"PAYMENT.AUTHORIZATION.CREATED": authorization, "PAYMENT.AUTHORIZATION.VOIDED": authorization,
	"PAYMENT.CAPTURE.PENDING": capture, "PAYMENT.CAPTURE.COMPLETED": capture, "PAYMENT.CAPTURE.DECLINED": capture, "PAYMENT.CAPTURE.DENIED": capture,
	"PAYMENT.CAPTURE.REFUNDED": refund, "PAYMENT.REFUND.PENDING": refund, "PAYMENT.REFUND.FAILED": refund, "PAYMENT.CAPTURE.REVERSED": reversal,
	"CUSTOMER.DISPUTE.CREATED": dispute, "CUSTOMER.DISPUTE.UPDATED": dispute, "CUSTOMER.DISPUTE.RESOLVED": dispute,
}

func (a *adapter) Read(message provider.Message) ([]provider.Event, error) {
	envelope, err := jsonfield.Parse(message.Body)
	if err != nil {
		return nil, err
	}
	envelope.Require("event_type")
	ev := provider.Event{ID: envelope.Text("id"), Type: envelope.Text("event_type")}
	var reports []payment.Report
	if ev.Ignored = a.types.Ignores(ev.Type); ev.Ignored == "" {
		envelope.Require("id", "resource")
		reports, ev.Ignored = a.reports(resources[ev.Type], envelope.Object("resource"), envelope.Time("create_time"))
	}
	if ev.Ignored == "" && len(reports) == 0 {
		ev.Ignored = provider.NoPayment
	}
	if ev.Ignored != "" {
		return []provider.Event{ev}, envelope.Err()
	}

	events := make([]provider.Event, len(reports))
	for i, report := range reports {
		events[i] = provider.Event{ID: ev.ID, Type: ev.Type, Report: report}
		if i > 0 {
			events[i].ID += ":" + strconv.Itoa(i)
		}
	}
	return events, envelope.Err()
}

// reports returns what a resource says about each payment that it concerns.
func (a *adapter) reports(kind resource, entity jsonfield.Object, sentAt int64) ([]payment.Report, provider.Ignored) {
	var report payment.Report
	var known bool
	switch {
	case kind == approval:
		return nil, provider.NoPayment
	case kind == dispute:
		return readDispute(entity, sentAt), ""
	case entity.Has("state") && !entity.Has("status"): // Payments v1 has some of the same types
		return nil, provider.UnknownStatus
	case kind == order:
		return a.readOrder(entity), ""
	case kind == authorization:
		report, known = a.readAuthorization(entity, jsonfield.Absent())
	case kind == capture:
		report, known = a.readCapture(entity, authorizationOf(entity), jsonfield.Absent())
		if at := entity.Time("update_time"); entity.Text("status") == "COMPLETED" && at != 0 { // this event tells of the success itself
			report.Facts = append(report.Facts, payment.SucceededAt(at))
		}
	default:
		report, known = readRefund(entity, linked(entity, "captures"), kind == reversal)
	}
	if !known {
		return nil, provider.UnknownStatus
	}
	return []payment.Report{report}, ""
}

// linked returns the id at the end of an entity's link "up", if that leads into a collection.
func linked(entity jsonfield.Object, collection string) string {
	for _, link := range entity.Objects("links", maxLinks) {
		if _, id, found := strings.Cut(link.Text("href"), "/"+collection+"/"); found && link.Text("rel") == "up" {
			return id
		}
	}
	return ""
}

func relatedID(entity jsonfield.Object, name string) string {
	return entity.Object("supplementary_data").Object("related_ids").Text(name)
}

func authorizationOf(capture jsonfield.Object) string {
	return cmp.Or(relatedID(capture, "authorization_id"), linked(capture, "authorizations"))
}
