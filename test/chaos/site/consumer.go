package site

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/harness"
)

// A Consumer follows the status topic as a shop's service would, around the links. It keeps what it has
// received when the topic is deleted.
type Consumer struct {
	in   *harness.Installation
	stop func() // may be called again

	mu        sync.Mutex
	received  map[string][]check.Change // by order
	next      map[int32]int64
	places    map[position]place // of the present topic's records
	malformed error
}

// A place is where an event is in what a consumer has received.
type place struct {
	order string
	index int
}

func startConsumer(in *harness.Installation) (*Consumer, error) {
	c := &Consumer{in: in, received: map[string][]check.Change{}}
	return c, c.start()
}

// start reads the topic from its first record.
func (c *Consumer) start() error {
	c.stop, c.next, c.places = func() {}, map[int32]int64{}, map[position]place{}
	client, err := c.in.KafkaClient(kgo.ConsumeTopics(c.in.Prefix+harness.StatusTopic),
		kgo.FetchMinBytes(1<<20), kgo.FetchMaxWait(250*time.Millisecond), kgo.MetadataMinAge(time.Second))
	if err != nil {
		return err
	}
	var polling sync.WaitGroup
	polling.Go(func() {
		for { // the client retries by itself, and awaitEnd shows whether it got through
			fetches := client.PollFetches(context.Background())
			if fetches.IsClientClosed() {
				return
			}
			fetches.EachRecord(c.receive)
		}
	})
	c.stop = sync.OnceFunc(func() {
		client.Close()
		polling.Wait()
	})
	return nil
}

func (c *Consumer) receive(record *kgo.Record) {
	var event struct {
		ID, Type string
		Time     time.Time
		Data     struct {
			check.Snapshot
			Sequence    int64
			FinalStatus string `json:"final_status"`
			Ship        bool
		}
	}
	err := json.Unmarshal(record.Value, &event)
	c.mu.Lock()
	defer c.mu.Unlock()
	order := string(record.Key)
	c.next[record.Partition], c.malformed = record.Offset+1, errors.Join(c.malformed, err)
	c.places[position{record.Partition, record.Offset}] = place{order, len(c.received[order])}
	c.received[order] = append(c.received[order], check.Change{
		Snapshot: event.Data.Snapshot, ID: event.ID, Type: event.Type, Sequence: event.Data.Sequence, At: event.Time,
		FinalStatus: event.Data.FinalStatus, Ship: event.Data.Ship, Received: time.Now(),
	})
}

// markDestroyed marks the present topic's events from some offsets on.
func (c *Consumer) markDestroyed(from map[int32]int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for at, event := range c.places {
		c.received[event.order][event.index].Destroyed = at.offset >= from[at.partition]
	}
}

// Status returns that of an order's event with the highest sequence, or "" if there is none.
func (c *Consumer) Status(order string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var latest check.Change
	for _, event := range c.received[order] {
		if event.Sequence > latest.Sequence {
			latest = event
		}
	}
	return latest.Status
}

// awaitEnd waits until all that the topic holds now has been received, and returns all that ever was.
func (c *Consumer) awaitEnd(ctx context.Context) (received map[string][]check.Change, err error) {
	ends, err := endOffsets(ctx, c.in, harness.StatusTopic)
	if err != nil {
		return nil, err
	}
	err = c.in.Poll.Until(ctx, "the consumer has read the status topic", func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if err := reached(c.next, ends); err != nil {
			return err
		}
		received = maps.Clone(c.received)
		return c.malformed
	})
	return received, err
}

func endOffsets(ctx context.Context, in *harness.Installation, topic string) (ends map[int32]int64, err error) {
	client, err := in.KafkaClient(kgo.MetadataMinAge(100 * time.Millisecond))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	err = in.Poll.Until(ctx, topic+" has its leaders", func() (err error) {
		ends, err = endOffsetsOnce(ctx, kadm.NewClient(client), in.Prefix+topic)
		return err
	})
	return ends, err
}

func endOffsetsOnce(ctx context.Context, client *kadm.Client, topic string) (map[int32]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	listed, err := client.ListEndOffsets(ctx, topic)
	ends := map[int32]int64{}
	listed.Each(func(end kadm.ListedOffset) { ends[end.Partition] = end.Offset })
	return ends, errors.Join(err, listed.Error())
}

func reached(next, ends map[int32]int64) error {
	for partition, end := range ends {
		if err := poll.Require(next[partition] >= end, "partition %d is at %d of %d", partition, next[partition], end); err != nil {
			return err
		}
	}
	return nil
}
