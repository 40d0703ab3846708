package store

import (
	"context"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/order"
)

// maxWalkSteps bounds a walk among ids that differ only in letter case. One id takes a step for each of its letters.
const maxWalkSteps = 2000

// beginnings returns a query for the spellings of a text, in any letter case, with which some value of an indexed column
// begins. It takes the two results of [pieces] as $1 and $2.
//
// It adds one piece at a time in both cases, and keeps those that the index has. That takes two probes for each
// letter, where an index on lower() would cost every write an entry.
func beginnings(table, column string) string {
	return fmt.Sprintf(`
		WITH RECURSIVE walk(spelling, pieces) AS (
			SELECT '' COLLATE "C", 0
			UNION ALL
			SELECT longer, pieces + 1 FROM walk,
				LATERAL (VALUES (spelling || ($1::text[])[pieces + 1]), (spelling || nullif(($2::text[])[pieces + 1], $1[pieces + 1]))) v(longer)
			WHERE starts_with((SELECT %[2]s FROM %[1]s WHERE %[2]s >= longer ORDER BY %[2]s LIMIT 1), longer))
		SELECT spelling FROM (SELECT * FROM walk LIMIT %[3]d) w WHERE pieces = cardinality($1)`, table, column, maxWalkSteps)
}

// pieces cuts a text before each letter, and returns the pieces as they are and in the other case.
func pieces(text string) (same, other []string) {
	for _, r := range text {
		swapped := unicode.ToLower(r)
		if swapped == r {
			swapped = unicode.ToUpper(r)
		}
		if swapped != r || same == nil {
			same, other = append(same, ""), append(other, "")
		}
		same[len(same)-1] += string(r)
		other[len(other)-1] += string(swapped)
	}
	return same, other
}

// Spellings returns the ids of orders, reviews, payments and events that equal a text but for letter case: up to limit
// of each kind, and an id once for each kind that has it.
func (s *Store) Spellings(ctx context.Context, text string, limit int) (ids []string, err error) {
	same, other := pieces(text)
	err = s.snapshot(ctx, "find spellings", func(batch *pgx.Batch) {
		batch.Queue(`SET LOCAL enable_seqscan = off`) // the statistics may be from when a table was empty
		for _, key := range [][2]string{{"orders", "id"}, {"reviews", "id"}, {"payments", "payment_id"}, {"events", "event_id"}} {
			eachRow(batch.Queue(fmt.Sprintf(`SELECT spelling FROM (%[3]s) b, LATERAL (SELECT FROM %[1]s WHERE %[2]s = spelling LIMIT 1) stored
				ORDER BY spelling LIMIT $3`, key[0], key[1], beginnings(key[0], key[1])), same, other, limit,
			), appendTo(&ids, func(row pgx.Row) (id string, err error) {
				err = row.Scan(&id)
				return id, err
			}))
		}
	})
	return ids, err
}

// OrdersBeginning returns the first orders, registered or not, whose ids begin with a text in any letter case.
func (s *Store) OrdersBeginning(ctx context.Context, prefix string, limit int) (orders []*order.Order, err error) {
	same, other := pieces(prefix)
	err = s.snapshot(ctx, "find orders", func(batch *pgx.Batch) {
		batch.Queue(`SET LOCAL enable_seqscan = off`)
		eachRow(batch.Queue(`SELECT o.* FROM (`+beginnings("orders", "id")+`) b, LATERAL (
				SELECT `+orderTable.columns+` FROM orders WHERE id >= spelling AND id < spelling || $3 ORDER BY id LIMIT $4) o
			ORDER BY id LIMIT $4`, same, other, string(utf8.MaxRune), limit), appendTo(&orders, scanListedOrder))
	})
	return orders, err
}
