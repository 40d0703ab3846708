package console

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/store"
)

var errNothingToAcknowledge = userError{http.StatusConflict,
	"Nothing was done: those records have been acknowledged, replayed or read again meanwhile. This page shows how they stand, and who acknowledged what."}

// A rejectionGroup is all the refused requests of one reason.
type rejectionGroup struct {
	explanation
	Reason    string
	Count     int64
	Endpoints []store.RejectionTotal
}

type quarantineGroup struct {
	store.QuarantineGroup
	explanation
	Note string // of a form that is shown again
}

type rejectionReport struct {
	list[store.Rejection]
	Period                    period
	Rejected                  []rejectionGroup
	Quarantined, Acknowledged []quarantineGroup
}

var rejectionsPage = newPage[rejectionReport]("rejections", "rejections")

func (c *Console) rejections(r *request) error {
	if records, done := r.takeCount("acknowledged"); done {
		r.Notice = notice{good, "Acknowledged " + plural(records, "record") + "."}
	}
	report := rejectionReport{Period: r.period("24h")}
	totals, err := c.Store.RejectionTotals(r.Context(), report.Period.Since)
	if err != nil {
		return err
	}
	for _, total := range totals {
		report.Rejected = addToGroup(report.Rejected, total)
	}
	quarantine, err := c.Store.QuarantineGroups(r.Context())
	if err != nil {
		return err
	}
	for _, stored := range quarantine {
		g := quarantineGroup{QuarantineGroup: stored, explanation: explainQuarantine(stored.Reason)}
		if g.Reason == r.PostFormValue("reason") && g.Endpoint == r.PostFormValue("endpoint") {
			g.Note = r.PostFormValue("note")
		}
		if g.Acknowledgement == nil {
			report.Quarantined = append(report.Quarantined, g)
		} else {
			report.Acknowledged = append(report.Acknowledged, g)
		}
	}
	report.list, err = readList(r,
		func(page store.Page) ([]store.Rejection, error) {
			return c.Store.RejectionsSince(r.Context(), report.Period.Since, page)
		},
		func(r store.Rejection) (time.Time, string) { return r.LastAt, r.ID })
	if err != nil {
		return err
	}
	return rejectionsPage.show(r, report)
}

func addToGroup(groups []rejectionGroup, total store.RejectionTotal) []rejectionGroup {
	const mostLines = 12 // anyone can send requests to new paths
	at := slices.IndexFunc(groups, func(g rejectionGroup) bool { return g.Reason == total.Reason })
	if at < 0 {
		at, groups = len(groups), append(groups, rejectionGroup{explanation: explainRejection(total.Reason), Reason: total.Reason})
	}
	groups[at].Count += total.Count
	if total.Path == "" || len(groups[at].Endpoints) < mostLines {
		groups[at].Endpoints = append(groups[at].Endpoints, total)
	}
	return groups
}

// acknowledge marks the records of one group, but none that came after the page was shown.
func (c *Console) acknowledge(r *request) error {
	micros, err := strconv.ParseInt(r.PostFormValue("until"), 10, 64)
	if err != nil || micros <= 0 || time.UnixMicro(micros).Year() > 9999 || r.PostFormValue("reason") == "" {
		return errBadForm
	}
	author, err := r.author()
	var records int64
	if err == nil {
		records, err = c.Acknowledge(r.Context(), store.QuarantineFilter{
			Reason: r.PostFormValue("reason"), Endpoint: new(r.PostFormValue("endpoint")), Until: time.UnixMicro(micros),
		}, author)
	}
	if err == nil && records == 0 {
		err = errNothingToAcknowledge
	}
	if err != nil {
		return r.showFormError(err, c.rejections)
	}
	return r.redirect(link("rejections", "window", r.FormValue("window"), "acknowledged", strconv.FormatInt(records, 10)))
}
