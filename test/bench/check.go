package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/bench/load"
	"github.com/tillwire/tillwire/test/harness"
)

// check fails unless each of a load's orders is at its story's end, in the database and on the status topic.
// The baseline's tables and events have the same names as far as it looks.
func (s *site) check(ctx context.Context, l *load.Load) error {
	stored := map[string]orderstatus.Status{}
	var id string
	var status orderstatus.Status
	rows, _ := s.db.Query(ctx, `SELECT id, status FROM orders WHERE id LIKE $1`, l.Prefix()+"%")
	if _, err := pgx.ForEachRow(rows, []any{&id, &status}, func() error {
		stored[id] = status
		return nil
	}); err != nil {
		return err
	}

	told, paidBy := map[string]orderstatus.Data{}, map[string]string{}
	err := s.ReadTopic(ctx, harness.StatusTopic, func(record *kgo.Record) error {
		var event orderstatus.Event
		err := json.Unmarshal(record.Value, &event)
		if id := event.Data.OrderID; event.Type == "order.paid" {
			if paidBy[id] = cmp.Or(paidBy[id], event.ID); paidBy[id] != event.ID {
				return fmt.Errorf("order %s has two order.paid events", id)
			}
		}
		if event.Data.Sequence > told[event.Data.OrderID].Sequence {
			told[event.Data.OrderID] = event.Data
		}
		return err
	})
	if err != nil {
		return err
	}
	return compare(l, stored, told)
}

func compare(l *load.Load, stored map[string]orderstatus.Status, told map[string]orderstatus.Data) error {
	for order := range l.Orders {
		if id, want := l.OrderID(order), l.End(order); stored[id] != want || told[id].Status != want {
			return fmt.Errorf("order %s should be %s; the database says %q, and the topic %q", id, want, stored[id], told[id].Status)
		}
	}
	return nil
}
