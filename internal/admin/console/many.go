package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

// maxDecidedAtOnce keeps the preview quick, and its form within maxFormBytes.
const maxDecidedAtOnce = 250

var errTooMany = userError{http.StatusUnprocessableEntity, fmt.Sprintf("Nothing was done: one decision takes %d reviews at most.", maxDecidedAtOnce)}

// A batch is one decision for many reviews, as previewed or as done.
type batch struct {
	Action  order.Action
	Done    bool
	Rows    []batchRow // those that are decided
	Left    []batchRow // those that are not
	Summary []outcomeCount
	Button  caption
	Choices string // each review's id and stamp, in one field to keep the form small
}

type batchRow struct {
	Review  store.Review
	Amount  string
	Cause   string
	Outcome string
	Refusal string
	Changed bool // it is still open, and needs a new preview
}

// An outcomeCount is the number of reviews whose decision has the same result.
type outcomeCount struct {
	Count        int64
	Status, Told string
}

// Decided is the number of reviews that are decided.
func (b batch) Decided() int64 { return int64(len(b.Rows)) }

// AnyChanged reports whether a review was left because its order changed.
func (b batch) AnyChanged() bool {
	return slices.ContainsFunc(b.Left, func(row batchRow) bool { return row.Changed })
}

var batchPage = newPage[batch]("decide", "reviews")

func newBatch(action order.Action, results []ops.Resolved) batch {
	b := batch{Action: action}
	sum, orders, choices := moneySum{}, map[string]bool{}, []string{}
	for _, result := range results {
		if result.Refusal != nil {
			b.Left = append(b.Left, batchRow{Review: result.Review, Refusal: whyLeft(result.Refusal), Changed: errors.Is(result.Refusal, engine.ErrChanged)})
			continue
		}
		effect := result.Effects[0]
		amount := amountOf(effect.Order, totalsAfter(effect))
		view := newEffectView(effect)
		row := batchRow{
			Review: result.Review, Amount: amount.String(), Cause: reviewTitle(result.Review.Group()),
			Outcome: strings.Join(append([]string{capitalize(view.Status) + ".", view.Told}, view.Details...), " "),
		}
		if cause, derived := effect.Before.CauseOf(result.Review.ID, effect.Payments); derived {
			row.Cause = describeCause(cause)
		}
		if !orders[effect.Order.ID] {
			orders[effect.Order.ID] = true
			sum.add(amount)
		}
		if b.Rows = append(b.Rows, row); len(b.Rows) == 1 {
			b.Button = resolveButton(result.Review.ID)(effect)
		}
		b.count(view)
		choices = append(choices, result.Review.ID+"."+result.Stamp)
	}
	if len(b.Rows) > 1 {
		b.Button = caption{Lead: fmt.Sprintf("%s %s of %s (%s)", label(string(action)), plural(int64(len(b.Rows)), "review"), plural(int64(len(orders)), "order"), sum)}
	}
	b.Choices = strings.Join(choices, " ")
	return b
}

func (b *batch) count(effect effectView) {
	at := slices.IndexFunc(b.Summary, func(c outcomeCount) bool { return c.Status == effect.Status && c.Told == effect.Told })
	if at < 0 {
		at, b.Summary = len(b.Summary), append(b.Summary, outcomeCount{Status: effect.Status, Told: effect.Told})
	}
	b.Summary[at].Count++
}

func whyLeft(refusal error) string {
	switch earlier, decided := errors.AsType[order.DecidedError](refusal); {
	case decided:
		return describeDecision(earlier.Decision) + "."
	case errors.Is(refusal, engine.ErrChanged):
		return "The order or its payments changed after the preview was made."
	case errors.Is(refusal, order.ErrReviewClosed):
		return "The review has closed, because the order or its payments changed."
	case errors.Is(refusal, order.ErrNothingToAccept):
		return "A review of this kind cannot be accepted, only dismissed."
	default:
		return capitalize(refusal.Error()) + "."
	}
}

func (r *request) batchAction() (order.Action, error) {
	action := order.Action(r.FormValue("action"))
	if action != order.Accept && action != order.Dismiss {
		return "", errBadAction
	}
	return action, nil
}

// confirmedChoices reads [batch.Choices].
func (r *request) confirmedChoices() (choices []ops.Choice) {
	for field := range strings.FieldsSeq(r.PostFormValue("choices")) {
		id, stamp, _ := strings.Cut(field, ".")
		choices = append(choices, ops.Choice{Review: id, Seen: cmp.Or(stamp, "none")})
	}
	return choices
}

// selection returns the reviews to preview: those of a refused form, or all that match the list's filter, or those that were ticked.
func (c *Console) selection(r *request) (choices []ops.Choice, _ error) {
	ids := slices.Clone(r.Form["id"])
	if confirmed := r.confirmedChoices(); len(confirmed) > 0 {
		ids = nil
		for _, choice := range confirmed {
			ids = append(ids, choice.Review)
		}
	} else if r.Form.Has("all") {
		reviews, err := c.Store.OpenReviews(r.Context(), r.queueFilter(), store.Page{Limit: maxDecidedAtOnce})
		if err != nil {
			return nil, err
		}
		ids = nil
		for _, review := range reviews {
			ids = append(ids, review.ID)
		}
	}
	if len(ids) > maxDecidedAtOnce {
		return nil, errTooMany
	}
	for i, id := range ids {
		if slices.Index(ids, id) == i {
			choices = append(choices, ops.Choice{Review: id})
		}
	}
	return choices, nil
}

func (c *Console) previewMany(r *request) error {
	action, err := r.batchAction()
	if err != nil {
		return err
	}
	choices, err := c.selection(r)
	if err != nil {
		return err
	}
	results, err := c.DryRun().ResolveAll(r.Context(), choices, action, order.Author{})
	if err != nil {
		return err
	}
	return batchPage.show(r, newBatch(action, results))
}

func (c *Console) decideMany(r *request) error {
	action, err := r.batchAction()
	if err != nil {
		return err
	}
	choices := r.confirmedChoices()
	author, err := r.author()
	switch {
	case err != nil:
		return r.refuse(err, c.previewMany)
	case len(choices) == 0:
		return c.previewMany(r)
	case len(choices) > maxDecidedAtOnce:
		return errTooMany
	}
	results, err := c.ResolveAll(r.Context(), choices, action, author)
	if err != nil {
		return err
	}
	if r.OpenReviews, err = c.Store.CountOpenReviews(r.Context(), maxReviewsCounted); err != nil {
		return err
	}
	done := newBatch(action, results)
	if done.Done = true; len(done.Rows) == 0 {
		r.status = http.StatusConflict
	}
	return batchPage.show(r, done)
}
