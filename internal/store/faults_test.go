package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/storetest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestARunOfRejectionsBeginsAfterItsLastLongGap(t *testing.T) {
	db, _ := storetest.New(t)
	now := time.Now().Truncate(time.Second)
	var rows []store.Rejection
	add := func(endpoint, path string, minutesAgo ...int) {
		for _, ago := range minutesAgo {
			at := now.Add(-time.Duration(ago) * time.Minute)
			rows = append(rows, store.Rejection{ID: fmt.Sprint(len(rows)), Endpoint: endpoint, Detail: path, Address: fmt.Sprint(ago), Count: 2, FirstAt: at, LastAt: at})
		}
	}
	add("ongoing", "", 900, 400, 130, 70, 2, 1)
	add("over", "", 30, 20)
	add("", "", 1)
	add("", "/typo", 3)
	Must(t, db.SaveRejections(t.Context(), rows))
	faults, err := db.Faults(t.Context(), now.Add(-5*time.Minute))
	Must(t, err)
	var runs []string
	for _, run := range faults.Refusals {
		runs = append(runs, fmt.Sprint(run.Endpoint, run.Path, " ", run.Count, " ", now.Sub(run.Since), " ", run.Address))
	}
	Equal(t, "the runs", runs, []string{"ongoing 8 2h10m0s 1", "/typo 2 3m0s 3"})
}

func TestAStopKeepsItsTimeThroughARestartButNotThroughAResume(t *testing.T) {
	db, url := storetest.New(t)
	claimed, err := db.ClaimPartitions(t.Context(), "topic", []int32{0})
	Must(t, err)
	running, stopped := claimed[0], claimed[0]
	stopped.Stop = store.Stop{Reason: "unknown_key"}
	stop := func() int {
		Must(t, db.SaveStop(t.Context(), stopped))
		faults, err := db.Faults(t.Context(), time.Now())
		Must(t, err)
		return faults.StoppedAt[0].Year()
	}
	True(t, "a new stop has a time", stop() > 2020)
	Exec(t, url, `UPDATE offsets SET stopped_at = '2020-06-01'`)
	Must(t, db.SaveStop(t.Context(), running))
	Equal(t, "after a restart", stop(), 2020)
	Must(t, db.ResumePartition(t.Context(), stopped, running))
	True(t, "after a resume", stop() > 2020)
}

func TestAnAcknowledgementEndsWhenTheRecordMayBeAnother(t *testing.T) {
	db, url := storetest.New(t)
	quarantine := func(offset int64, detail string) {
		Must(t, db.SaveRejections(t.Context(), []store.Rejection{store.Quarantined(event.Position{Offset: offset}, "", store.Unreadable, detail, time.Now())}))
	}
	acknowledged := func() int { return Count(t, url, "rejections WHERE acknowledged_at IS NOT NULL") }
	for offset := range int64(3) {
		quarantine(offset, "a fault")
	}
	records, err := db.Acknowledge(t.Context(), store.QuarantineFilter{}, store.Acknowledgement{By: "dana"})
	Must(t, err)
	Equal(t, "records", records, 3)
	quarantine(0, "a fault")
	Equal(t, "after a replay that finds the same fault", acknowledged(), 3)
	quarantine(0, "another fault")
	Equal(t, "after one that finds another", acknowledged(), 2)

	claimed, err := db.ClaimPartitions(t.Context(), "topic", []int32{0})
	Must(t, err)
	Must(t, db.ResumePartition(t.Context(), claimed[0], store.Offset{TopicID: "topic", Next: 2}))
	Equal(t, "after the log was cut at offset 2", acknowledged(), 1)
}
