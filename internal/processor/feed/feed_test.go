package feed

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

var change = processortest.Change

func newFeed(f *processortest.Fixture) *Feed {
	return New(f.Cluster, f.Decoder.Keys, prometheus.NewRegistry(), f.Log)
}

func ids(t *testing.T, page Page) (all []string) {
	t.Helper()
	for _, raw := range page.Events {
		event, err := orderstatus.Parse(raw)
		Must(t, err)
		all = append(all, event.ID)
	}
	return all
}

// readAll reads to the end, each page from a new feed, as if from another processor.
func readAll(t *testing.T, f *processortest.Fixture, cursor string, limit int) (all []string, next string) {
	t.Helper()
	for {
		page, err := newFeed(f).Read(t.Context(), cursor, limit, 0)
		Must(t, err)
		True(t, "the page is within its limit", len(page.Events) <= limit)
		if all, cursor = append(all, ids(t, page)...), page.Next; len(page.Events) == 0 {
			return all, cursor
		}
	}
}

func newFixture(t *testing.T) *processortest.Fixture {
	f := processortest.New(t)
	Eventually(t, "the status topic has its leaders", func() bool {
		_, err := f.Cluster.StatusLog(t.Context())
		return err == nil
	})
	return f
}

func TestPagesOfAnySizeGiveEveryEventOnceAndInOrder(t *testing.T) {
	f := newFixture(t)
	var want []string
	for round := range int64(6) {
		var events []orderstatus.Event
		for i := range 20 {
			event := change(fmt.Sprint(i), round+1)
			for range 300 { // so that a partition takes several fetches, and a batch is larger than one
				event.Subject += harness.NewSealKey()[:20]
			}
			events, want = append(events, event), append(want, event.ID)
		}
		f.Publish(int32(round%2), append(events, orderstatus.Event{ID: "no status event"})...)
	}
	for _, limit := range []int{1, 7, 20, 1000} {
		got, _ := readAll(t, f, "", limit)
		Equal(t, fmt.Sprint("in pages of ", limit), got, want)
	}
}

func TestARecordWithABadSealIsLeftOutAndCounted(t *testing.T) {
	f, registry := newFixture(t), prometheus.NewRegistry()
	passed, refused := f.PublishSeals()
	page, err := New(f.Cluster, f.Decoder.Keys, registry, f.Log).Read(t.Context(), "", 10, 0)
	Must(t, err)
	Equal(t, "the events", ids(t, page), passed)
	metrics, err := registry.Gather()
	Must(t, err)
	Equal(t, "records refused", metrics[0].GetMetric()[0].GetCounter().GetValue(), float64(refused))
}

func TestAnAddedPartitionIsReadFromItsStartAndKeepsTheOrder(t *testing.T) {
	f := newFixture(t)
	_, cursor := readAll(t, f, "", 10)
	f.Publish(1, change("A", 1))
	f.AddStatusPartition()
	f.Publish(2, change("A", 2))
	f.Publish(0, change("A", 3))
	got, _ := readAll(t, f, cursor, 10)
	Equal(t, "the events", strings.Join(got, " "), "A:1 A:2 A:3")
}

func TestACursorThatWouldSkipIsGone(t *testing.T) {
	f := newFixture(t)
	_, first := readAll(t, f, "", 10)
	f.Publish(0, change("A", 1))
	_, second := readAll(t, f, first, 10)
	f.Publish(0, change("A", 2))
	gone := func(cursor string) bool {
		_, err := newFeed(f).Read(t.Context(), cursor, 10, 0)
		return errors.Is(err, ErrGone)
	}
	edited := func(position kafka.Position) string {
		cursor, err := decodeCursor(second)
		Must(t, err)
		cursor.Positions[0] = position
		return encodeCursor(cursor)
	}
	True(t, "one beyond the end is gone", gone(edited(kafka.Position{Next: 3})))
	True(t, "one whose last record was replaced is gone", gone(edited(kafka.Position{Next: 1, LastMilli: 1})))
	False(t, "one from a newer leader than this broker is gone", gone(edited(kafka.Position{Next: 3, LastEpoch: 99})))

	f.ExpireStatus(0, 1)
	True(t, "one that retention has passed is gone", gone(first))
	for _, cursor := range []string{"", second} {
		got, _ := readAll(t, f, cursor, 10)
		Equal(t, "what is left", got, []string{"A:2"})
	}

	f.RecreateStatusTopic()
	f.Publish(0, change("B", 1), change("B", 2))
	True(t, "one of a deleted topic is gone", gone(first) && gone(second))
}

func TestLongPollsAreBoundedAndEndWithAnEventOrAShutdown(t *testing.T) {
	f := newFixture(t)
	feed := newFeed(f)
	Must(t, feed.waiting.Acquire(t.Context(), MaxWaiting-1))
	poll := func(cursor string) <-chan Page {
		answered := make(chan Page, 1)
		go func() {
			for {
				if page, err := feed.Read(t.Context(), cursor, 10, time.Hour); !errors.Is(err, ErrBusy) { // as it may be by the look below
					ErrorIs(t, "the long poll", err, nil)
					answered <- page
					return
				}
			}
		}()
		Eventually(t, "no further one is held", func() bool {
			_, err := feed.Read(t.Context(), cursor, 10, time.Nanosecond)
			return errors.Is(err, ErrBusy)
		})
		return answered
	}

	answered := poll("")
	_, err := feed.Read(t.Context(), "", 10, 0)
	ErrorIs(t, "a read that does not wait", err, nil)
	f.Publish(1, change("A", 1))
	page := <-answered
	Equal(t, "the events", ids(t, page), []string{"A:1"})

	answered = poll(page.Next)
	feed.Close()
	Equal(t, "the answer at a shutdown", <-answered, Page{Next: page.Next})
}

func TestTheCursorOfTheLargestTopicFitsARequestAndNoPartOfItIsOne(t *testing.T) {
	cursor := kafka.Cursor{TopicID: "c29tZSB0b3BpYydzIGlkIQ==", Positions: map[int32]kafka.Position{}}
	for partition := range int64(1000) {
		cursor.Positions[int32(partition)] = kafka.Position{Next: 1e9 + partition%7*1e7, LastMilli: 1.8e12 + partition%5*1e7}
	}
	text := encodeCursor(cursor)
	True(t, fmt.Sprint(len(text), " bytes fit"), len(text) < 15<<10)
	decoded, err := decodeCursor(text)
	Must(t, err)
	Equal(t, "the cursor", decoded, cursor)
	for end := 1; end < len(text); end += 13 {
		_, err := decodeCursor(text[:end])
		ErrorIs(t, fmt.Sprint("its first ", end, " bytes"), err, ErrBadCursor)
	}
}

func FuzzDecodeCursor(f *testing.F) {
	f.Add("AQ")
	f.Add(encodeCursor(kafka.Cursor{TopicID: "id", Positions: map[int32]kafka.Position{0: {Next: 5, LastMilli: 7}, 3: {}}}))
	f.Fuzz(func(t *testing.T, text string) {
		if cursor, err := decodeCursor(text); err == nil && text != "" {
			again, err := decodeCursor(encodeCursor(cursor))
			Must(t, err)
			Equal(t, "the cursor", again, cursor)
		}
	})
}
