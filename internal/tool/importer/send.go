package importer

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/tool/csvfile"
	"github.com/tillwire/tillwire/pkg/admin"
)

const (
	rowsInRequest    = 800
	requestsInFlight = 2
	// A request is repeated for this long, which outlasts a failover or a restart.
	retryFor = 2 * time.Minute

	// Live orders' events wait behind the import's, so it pauses while more than this waits to be published or applied.
	maxWaiting     = 10_000
	requestsPerTry = 4 // between two looks at what waits
	pauseInterval  = 50 * time.Millisecond
)

// A Sender sends a file to the admin API.
type Sender struct {
	API          *admin.Client
	AsOf         time.Time
	OtherSources []string
	Log          *slog.Logger
	// Progress is told how many orders are done, after each request and during a pause. Its calls do not overlap.
	Progress func(orders int, paused bool)
}

// Outcomes counts what came of a file's orders.
type Outcomes struct {
	Created   int `json:"created"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
}

// Check says what [Sender.Write] would do, and writes nothing.
func (s Sender) Check(ctx context.Context, f *File) (Outcomes, error) {
	return (&pass{Sender: s, dryRun: true}).run(ctx, f)
}

// Write imports the file. It goes on past an order that is refused, and then returns an error.
func (s Sender) Write(ctx context.Context, f *File) (Outcomes, error) {
	return (&pass{Sender: s}).run(ctx, f)
}

// A pass goes through a file once.
type pass struct {
	Sender
	dryRun bool

	mu       sync.Mutex
	outcomes Outcomes
	done     int
	refusals csvfile.Problems
}

var errEnoughRefusals = errors.New("enough orders were refused")

func (p *pass) run(ctx context.Context, f *File) (Outcomes, error) {
	if _, err := p.API.Import(ctx, p.request(nil)); err != nil && !isProblem(err, http.StatusServiceUnavailable) {
		return Outcomes{}, err // a wrong address, token or flag, which no retry mends
	}
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(requestsInFlight)
	var batch []order
	var rows, sent int
	flush := func() error {
		if sent++; !p.dryRun && sent%requestsPerTry == 0 {
			p.pauseWhileBusy(ctx)
		}
		orders := batch
		requests.Go(func() error { return p.send(ctx, orders) })
		batch, rows = nil, 0
		return ctx.Err()
	}
	err := f.eachOrder(new(csvfile.Problems), func(o order) (err error) {
		size := max(len(o.Payments), 1)
		if rows+size > rowsInRequest {
			err = flush()
		}
		batch, rows = append(batch, o), rows+size
		return err
	})
	if err == nil {
		err = flush()
	}
	if failure := requests.Wait(); errors.Is(failure, errEnoughRefusals) {
		err = nil
	} else if failure != nil {
		err = failure
	}
	return p.outcomes, errors.Join(p.refusals.Err(), err)
}

func (p *pass) request(orders []order) admin.Import {
	request := admin.Import{AsOf: p.AsOf, OtherSources: p.OtherSources, DryRun: p.dryRun}
	for _, o := range orders {
		request.Orders = append(request.Orders, o.ImportedOrder)
	}
	return request
}

func (p *pass) send(ctx context.Context, orders []order) error {
	var results []admin.ImportResult
	giveUpAt := time.Now().Add(retryFor)
	err := retry.Until(ctx, p.Log, "import some orders", func(ctx context.Context) (err error) {
		results, err = p.API.Import(ctx, p.request(orders))
		if problem, answered := errors.AsType[*admin.Problem](err); answered && problem.Status < http.StatusInternalServerError || err != nil && time.Now().After(giveUpAt) {
			return retry.Permanent(err)
		}
		return err
	})
	if err != nil {
		return err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for i, result := range results {
		switch result.Outcome {
		case "created":
			p.outcomes.Created++
		case "updated":
			p.outcomes.Updated++
		case "unchanged":
			p.outcomes.Unchanged++
		default:
			p.refusals.Add(orders[i].problemOf(result))
		}
	}
	p.done += len(results)
	p.Progress(p.done, false)
	if p.dryRun && p.refusals.Full() {
		return errEnoughRefusals
	}
	return nil
}

func (o order) problemOf(refusal admin.ImportResult) csvfile.Problem {
	problem, idColumn := csvfile.Problem{Line: o.line, Column: refusal.Field, Text: refusal.Detail}, "order_id"
	if refusal.Payment != nil {
		problem.Line, idColumn = o.paymentLines[*refusal.Payment], "payment_id"
	}
	switch refusal.Field {
	case "id", "":
		problem.Column = idColumn
	case "source":
		problem.Text += " (--other-sources)"
	case "refunded":
		problem.Text += " (--as-of)"
	}
	return problem
}

// pauseWhileBusy does not wait for a backlog that only an operator can end, nor for a status that it cannot read.
func (p *pass) pauseWhileBusy(ctx context.Context) {
	for {
		status, err := p.API.Status(ctx)
		if err != nil || status.Outbox <= maxWaiting && (status.Backlog <= maxWaiting || len(status.Stopped) > 0) {
			return
		}
		p.mu.Lock()
		p.Progress(p.done, true)
		p.mu.Unlock()
		time.Sleep(pauseInterval)
	}
}

func isProblem(err error, status int) bool {
	problem, answered := errors.AsType[*admin.Problem](err)
	return answered && problem.Status == status
}
