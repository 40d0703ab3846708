// Package compare holds another system's list of orders against Tillwire's, for a shadow run.
package compare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/tool/csvfile"
	"github.com/tillwire/tillwire/internal/tool/disksort"
	"github.com/tillwire/tillwire/internal/tool/pages"
	"github.com/tillwire/tillwire/pkg/admin"
)

const ordersInRequest = 1000

var columns = csvfile.Columns{Required: []string{"order_id", "status"}, Optional: []string{"captured", "refunded"}}

// A Result says how a file's orders differ from Tillwire's.
type Result struct {
	Compared       int          `json:"compared"` // the orders in the file
	Differences    []Difference `json:"differences"`
	IgnoredColumns []string     `json:"ignored_columns"`
}

// A Difference is an order on which the two systems disagree. The side that lacks the order is nil.
type Difference struct {
	OrderID string `json:"order_id"`
	Problem string `json:"problem"` // missing_here, missing_there, status or amount
	Line    int    `json:"line,omitempty"`
	There   *State `json:"there"`
	Here    *State `json:"here"`
}

// A State is an order in one system. The file may leave the amounts out.
type State struct {
	Status   string `json:"status"`
	Captured *int64 `json:"captured,omitempty"`
	Refunded *int64 `json:"refunded,omitempty"`
}

// The records of the sort. An order's rows come before its entry in Tillwire's list.
const (
	inFile = "file"
	listed = "listed"
)

// Run compares the orders in a file. With all, it also finds the orders that the file lacks. It checks the whole file first.
func Run(ctx context.Context, api *admin.Client, text io.Reader, all bool) (Result, error) {
	rows, err := csvfile.Open(text, columns)
	if err != nil {
		return Result{}, err
	}
	var problems csvfile.Problems
	sorted, err := disksort.Sort(ctx, func(add func(...string)) error {
		err := rows.Each(&problems, func(row *csvfile.Row) {
			id, status := row.ID("order_id", payment.CheckOrderID), statusOf(row)
			if captured, refunded := amountOf(row, "captured"), amountOf(row, "refunded"); !row.Failed() {
				add(id, inFile, disksort.Number(int64(row.Line)), status, captured, refunded)
			}
		})
		if err != nil || len(problems) > 0 || !all {
			return errors.Join(problems.Err(), err)
		}
		return listAll(ctx, api, add)
	})
	if err != nil {
		return Result{}, err
	}
	defer sorted.Close()

	result := Result{Differences: []Difference{}, IgnoredColumns: append([]string{}, rows.Ignored...)}
	var batch []Difference // of orders that may turn out to agree
	var last []string
	err = sorted.Each(func(fields []string) (err error) {
		if last != nil && last[0] == fields[0] {
			if fields[1] == inFile && !slices.Equal(last[3:], fields[3:]) {
				problems.Add(csvfile.Problem{Line: lineOf(fields), Column: "order_id", Text: fmt.Sprintf("line %d says something else of this order", lineOf(last))})
			}
			return nil
		}
		last = fields
		d := Difference{OrderID: fields[0]}
		if fields[1] == inFile {
			d.Line, d.There = lineOf(fields), &State{fields[3], parseAmount(fields[4]), parseAmount(fields[5])}
			result.Compared++
		}
		if batch = append(batch, d); len(batch) == ordersInRequest {
			batch, err = nil, result.add(ctx, api, batch)
		}
		return err
	})
	if err == nil {
		err = result.add(ctx, api, batch)
	}
	return result, errors.Join(problems.Err(), err)
}

func lineOf(fields []string) int { return int(disksort.ParseNumber(fields[2])) }

var statusSpellings = strings.NewReplacer(" ", "_", "-", "_", "canceled", "cancelled")

func statusOf(row *csvfile.Row) string {
	status := statusSpellings.Replace(strings.ToLower(row.Text("status")))
	if !slices.Contains(order.Statuses, order.Status(status)) {
		row.Fail("status", "%.40q is none of %v; map the other system's statuses to these in the export", row.Text("status"), order.Statuses)
	}
	return status
}

// amountOf keeps an empty cell apart from 0.
func amountOf(row *csvfile.Row, column string) string {
	if row.Text(column) == "" {
		return ""
	}
	return strconv.FormatInt(row.Amount(column), 10)
}

func parseAmount(field string) *int64 {
	if units, err := strconv.ParseInt(field, 10, 64); err == nil {
		return &units
	}
	return nil
}

func listAll(ctx context.Context, api *admin.Client, add func(...string)) error {
	fetch := func(page admin.Page) (admin.List[admin.OrderSummary], error) {
		return api.Orders(ctx, admin.OrderFilter{}, page)
	}
	return pages.Each(fetch, func(orders []admin.OrderSummary) error {
		for _, o := range orders {
			add(o.ID, listed)
		}
		return nil
	})
}

// add looks some orders up, and keeps those that differ.
func (r *Result) add(ctx context.Context, api *admin.Client, batch []Difference) error {
	ids := make([]string, len(batch))
	for i, d := range batch {
		ids[i] = d.OrderID
	}
	found, err := api.LookUpOrders(ctx, ids)
	if err != nil {
		return err
	}
	here := make(map[string]*State, len(found))
	for _, o := range found {
		here[o.ID] = &State{string(o.Status), new(o.Captured), new(o.Refunded)}
	}
	for _, d := range batch {
		d.Here = here[d.OrderID]
		if d.Problem = problemOf(d.There, d.Here); d.Problem != "" {
			r.Differences = append(r.Differences, d)
		}
	}
	return nil
}

func problemOf(there, here *State) string {
	differ := func(theirs, ours *int64) bool { return theirs != nil && *theirs != *ours }
	switch {
	case there == nil:
		return "missing_there"
	case here == nil:
		return "missing_here"
	case there.Status != here.Status:
		return "status"
	case differ(there.Captured, here.Captured), differ(there.Refunded, here.Refunded):
		return "amount"
	default:
		return ""
	}
}
