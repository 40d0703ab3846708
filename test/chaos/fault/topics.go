package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/chaos/site"
)

// truncateLog leaves a partition of the raw topic on one broker, which then loses the end of its file. Some of the
// lost records had been applied. The providers repeat exactly the webhooks that were destroyed, so the run still
// expects every acknowledged event.
func truncateLog(ctx context.Context, t *turn) error {
	s, partition := t.site, t.random.Int32N(site.Partitions)
	release := t.take(Kafka)
	defer release()
	node, err := t.leader(ctx, partition)
	if err != nil {
		return err
	}
	if err := s.SetReplicas(ctx, partition, int32(node.ID)); err != nil {
		return err
	}
	from, err := s.RawEnd(ctx, partition)
	if err != nil {
		return err
	}
	t.hold(ctx, time.Second, 2*time.Second)
	if err := s.Await(ctx, "a record that will be lost is applied",
		fmt.Sprintf("SELECT next_offset > %d FROM offsets WHERE partition = %d", from, partition)); err != nil {
		return err
	}

	node.End(syscall.SIGKILL)
	destroyed, err := s.TruncateLog(node, partition, from)
	t.Target, t.Destroyed = fmt.Sprintf("partition %d from offset %d, with %d webhooks", partition, from, len(destroyed)), len(destroyed)
	if err := errors.Join(err, node.Restart()); err != nil {
		return err
	}
	if err := s.ElectUncleanly(ctx, partition); err != nil {
		return err
	}
	if err := s.Kafka.WaitInSync(ctx); err != nil {
		return err
	}
	if err := s.SetReplicas(ctx, partition, int32(node.ID), int32(node.ID+1)%3, int32(node.ID+2)%3); err != nil {
		return err
	}
	release()

	if err := t.resume(ctx, partition); err != nil {
		return err
	}
	t.Steps = append(t.Steps, "have the providers resend")
	return t.load.Resend(ctx, destroyed)
}

// resume waits until a partition has stopped, and resumes it.
func (t *turn) resume(ctx context.Context, partition int32) error {
	t.Steps = append(t.Steps, "resume")
	asked := false
	return t.site.AskAdmin(ctx, "the partition has stopped, and is resumed", func(api *admin.Client) error {
		status, err := api.Status(ctx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(status.Stopped, func(stop admin.Stop) bool { return stop.Partition == partition })
		if at < 0 { // a call whose answer was lost may have resumed it
			return poll.Require(asked, "the status is %+v", status)
		}
		asked = true
		_, err = api.Resume(ctx, status.Stopped[at])
		return err
	})
}

// deleteStatusTopic leaves the services without the topic for some seconds. They are cut off from the brokers while
// it is deleted, so that no event is acknowledged and destroyed before the consumer can read it.
func deleteStatusTopic(ctx context.Context, t *turn) error {
	s := t.site
	t.Target = "for some seconds"
	release := t.take(Kafka)
	defer release()
	oldID, err := site.Query[string](ctx, s, `SELECT topic_id FROM status_topic WHERE topic_id <> ''`)
	if err != nil {
		return err
	}
	positions, err := s.DeliveryPositions(ctx)
	if err != nil {
		return err
	}
	for _, link := range s.BrokerLinks {
		link.Stop()
	}
	err = s.DeleteStatusTopic(ctx, positions)
	for _, link := range s.BrokerLinks {
		err = errors.Join(err, link.Start())
	}
	if err != nil {
		return err
	}
	t.hold(ctx, 3*time.Second, 5*time.Second)
	t.Steps = append(t.Steps, "create the status topic")
	if err := s.CreateStatusTopic(ctx); err != nil {
		return err
	}
	release()
	if err := t.acknowledgeGap(ctx); err != nil {
		return err
	}
	// The restore of a backup from before this would rightly stop.
	return s.Await(ctx, "the database knows the new topic", fmt.Sprintf(`SELECT topic_id NOT IN ('', '%s') FROM status_topic`, oldID))
}
