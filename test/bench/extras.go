package main

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kadm"
	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/test/bench/load"
)

const singleCallers = 16

// register times registrations until their copies on the raw topic have been read back.
func (s *site) register(ctx context.Context, l *load.Load, inBulk bool) (run, error) {
	processor, err := s.start(ctx, "processor", "", nil)
	if err != nil {
		return run{}, err
	}
	client := clientOf(processor)
	client.HTTPClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: singleCallers}}
	r, err := s.time(ctx, l.Orders, func() error {
		if inBulk {
			return registerInBulk(ctx, processor, l)
		}
		var callers errgroup.Group
		callers.SetLimit(singleCallers)
		for order := range l.Orders {
			callers.Go(func() error {
				_, err := client.RegisterOrder(ctx, l.OrderID(order), price)
				return err
			})
		}
		if err := callers.Wait(); err != nil {
			return err
		}
		return awaitIdle(ctx, processor)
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
	records, err := s.recordsIn(ctx, s.rawTopic())
	if err != nil {
		return run{}, err
	}
	processor, err := s.start(ctx, "processor", "", nil)
	if err != nil {
		return run{}, err
	}
	command := exec.CommandContext(ctx, filepath.Join(s.dir, "tillwire"), append([]string{"replay"}, flags...)...)
	command.Env = []string{config.File + "=" + filepath.Join(processor.Dir, "tillwire.yaml")}
	for name, value := range processor.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	r, err := s.time(ctx, int(records), func() error {
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("replay: %w\n%s", err, output)
		}
		return awaitIdle(ctx, processor)
	})
	if err != nil {
		return r, err
	}
	if err := s.stopAll(); err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// bytesEach shares all that the site stores, orders and their registrations too, among a load's distinct events.
func (s *site) bytesEach(ctx context.Context, l *load.Load) (map[string]float64, error) {
	var database float64
	if err := s.db.QueryRow(ctx, `SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables`).Scan(&database); err != nil {
		return nil, err
	}
	dirs, err := s.admin.DescribeAllLogDirs(ctx, nil)
	if err != nil {
		return nil, err
	}
	sizes := map[string]float64{"postgresql": database / float64(l.Distinct)}
	names := map[string]string{s.rawTopic(): "payments.raw", s.statusTopic(): "orders.status"}
	dirs.Each(func(dir kadm.DescribedLogDir) {
		dir.Topics.Each(func(partition kadm.DescribedLogDirPartition) {
			if name := names[partition.Topic]; name != "" {
				sizes[name] += float64(partition.Size) / float64(l.Distinct)
			}
		})
	})
	return sizes, nil
}
