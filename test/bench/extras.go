package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tillwire/tillwire/test/bench/load"
	"github.com/tillwire/tillwire/test/harness"
)

const singleCallers = 64

// register times registrations until their copies on the raw topic have been read back.
func (s *site) register(ctx context.Context, l *load.Load, inBulk bool) (run, error) {
	if _, err := s.Start(ctx, "processor"); err != nil {
		return run{}, err
	}
	g := generator{registrations(l, s.API.Token, s.API.BaseURL), singleCallers}
	if err := s.AwaitWorkers(ctx); err != nil {
		return run{}, err
	}
	r, err := s.time(ctx, l.Orders, func() error {
		if inBulk {
			return s.registerInBulk(ctx, l)
		}
		if err := g.flood(ctx, l.Orders); err != nil {
			return err
		}
		return s.Drain(ctx)
	})
	var stored int
	if err == nil {
		err = s.db.QueryRow(ctx, `SELECT count(*) FROM orders WHERE status = 'pending'`).Scan(&stored)
	}
	if err == nil && stored != l.Orders {
		err = fmt.Errorf("%d of %d orders are registered", stored, l.Orders)
	}
	return r, err
}

// replay times `tillwire replay` over all that the site has applied, which must change nothing.
func (s *site) replay(ctx context.Context, l *load.Load, flags ...string) (run, error) {
	ends, err := s.KafkaAdmin.ListEndOffsets(ctx, s.Prefix+harness.RawTopic)
	if err := cmp.Or(err, ends.Error()); err != nil {
		return run{}, err
	}
	var records int64
	ends.Each(func(end kadm.ListedOffset) { records += end.Offset })
	if _, err := s.Start(ctx, "processor"); err != nil {
		return run{}, err
	}
	command, err := s.Tool(ctx, append([]string{"replay"}, flags...)...)
	if err != nil {
		return run{}, err
	}
	r, err := s.time(ctx, int(records), func() error {
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("replay: %w\n%s", err, output)
		}
		return s.Drain(ctx)
	})
	if err != nil {
		return r, err
	}
	if err := s.StopServices(); err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// bytesPerOrder shares all that the site stores among a load's orders.
func (s *site) bytesPerOrder(ctx context.Context, l *load.Load) (map[string]float64, error) {
	var database float64
	if err := s.db.QueryRow(ctx, `SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables`).Scan(&database); err != nil {
		return nil, err
	}
	dirs, err := s.KafkaAdmin.DescribeAllLogDirs(ctx, nil)
	if err != nil {
		return nil, err
	}
	sizes := map[string]float64{"postgresql": database / float64(l.Orders)}
	dirs.Each(func(dir kadm.DescribedLogDir) {
		dir.Topics.Each(func(partition kadm.DescribedLogDirPartition) {
			if name, ours := strings.CutPrefix(partition.Topic, s.Prefix); ours && name != harness.RejectedTopic {
				sizes[name] += float64(partition.Size) / float64(l.Orders)
			}
		})
	})
	return sizes, nil
}
