package console

import (
	"errors"
	"slices"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
)

type reviewDetail struct {
	reviewView
	Others   []order.Decision // the order's other decisions
	Open     []reviewView     // the order's open reviews, if this one is closed
	Previews []*preview
	Target   attachTarget
	Next     string
}

var reviewPage = newPage[reviewDetail]("review", "reviews")

func (c *Console) review(r *request) error {
	review, view, err := c.Review(r.Context(), r.FormValue("id"))
	if err != nil {
		return err
	}
	detail := reviewDetail{reviewView: newReviewView(review, view)}
	detail.Others = slices.DeleteFunc(slices.Clone(view.Order.Decisions), func(d order.Decision) bool { return d.Review == review.ID })
	if detail.Next, err = c.nextReview(r, review); err != nil {
		return err
	}
	if review.ClosedAt != nil {
		for _, open := range view.Reviews {
			detail.Open = append(detail.Open, newReviewView(open, view))
		}
	} else if r.MayOperate() {
		if err := c.previewReview(r, &detail); err != nil {
			return err
		}
	}
	return reviewPage.show(r, detail)
}

// Decisions returns what was decided on this review: one decision, or one for each payment that was attached.
func (d reviewDetail) Decisions() []order.Decision {
	return slices.DeleteFunc(slices.Clone(d.Order.Decisions), func(made order.Decision) bool { return made.Review != d.ID })
}

func (c *Console) previewReview(r *request, detail *reviewDetail) (err error) {
	choice := ops.Choice{Review: detail.ID}
	if detail.Attachable() {
		detail.Target, err = previewAttachment(r, order.Attach, func(to string) (engine.Impact, error) {
			return c.DryRun().AttachReview(r.Context(), choice, to, order.Author{})
		})
		if err != nil {
			return err
		}
	}
	for _, action := range []order.Action{order.Accept, order.Dismiss} {
		if action == order.Accept && detail.IfAccepted() == "" {
			continue
		}
		impact, err := c.DryRun().Resolve(r.Context(), choice, action, order.Author{})
		p, err := newPreview(string(action), impact, err, resolveButton(detail.ID))
		if err != nil {
			return err
		}
		if detail.Previews = append(detail.Previews, p); p.Refusal != "" { // it holds for both
			break
		}
	}
	return nil
}

func (c *Console) decide(r *request) error {
	action := order.Action(r.PostFormValue("action"))
	choice := ops.Choice{Review: r.FormValue("id"), Seen: r.seen(string(action))}
	author, err := r.author()
	switch {
	case err != nil:
	case action == order.Accept, action == order.Dismiss:
		_, err = c.Resolve(r.Context(), choice, action, author)
	case !r.confirms("to"):
		return c.review(r)
	case action == order.Attach:
		_, err = c.AttachReview(r.Context(), choice, r.PostFormValue("previewed"), author)
	default:
		err = errBadAction
	}
	if earlier, decided := errors.AsType[order.DecidedError](err); decided && earlier.Repeat && earlier.Decision.Author == author {
		r.Form.Del("note") // it was saved the first time, as after a double click
		r.Notice = notice{info, describeDecision(earlier.Decision) + "."}
		return c.review(r)
	} else if err != nil {
		return r.refuse(err, c.review)
	}
	return r.redirect(r.Link("review", "id", choice.Review))
}
