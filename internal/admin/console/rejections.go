package console

import (
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/store"
)

// A rejectionGroup is all the rejections of one reason.
type rejectionGroup struct {
	explanation
	Reason    string
	Count     int64
	Endpoints []store.RejectionTotal
}

type rejectionReport struct {
	list[store.Rejection]
	Period                period
	Rejected, Quarantined []rejectionGroup
}

var rejectionsPage = newPage[rejectionReport]("rejections", "rejections")

func (c *Console) rejections(r *request) error {
	report := rejectionReport{Period: r.period("24h")}
	totals, err := c.Store.RejectionTotals(r.Context(), report.Period.Since)
	if err != nil {
		return err
	}
	for _, total := range totals {
		if total.Quarantined {
			report.Quarantined = group(report.Quarantined, total, explainQuarantine(total.Reason))
		} else {
			report.Rejected = group(report.Rejected, total, explainRejection(total.Reason))
		}
	}
	report.list, err = readList(r,
		func(page store.Page) ([]store.Rejection, error) { return c.Store.Rejections(r.Context(), page) },
		func(r store.Rejection) (time.Time, string) { return r.LastAt, r.ID })
	if err != nil {
		return err
	}
	return rejectionsPage.show(r, report)
}

func group(groups []rejectionGroup, total store.RejectionTotal, why explanation) []rejectionGroup {
	at := slices.IndexFunc(groups, func(g rejectionGroup) bool { return g.Reason == total.Reason })
	if at < 0 {
		at, groups = len(groups), append(groups, rejectionGroup{explanation: why, Reason: total.Reason})
	}
	groups[at].Count += total.Count
	groups[at].Endpoints = append(groups[at].Endpoints, total)
	return groups
}
