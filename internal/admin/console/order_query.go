package console

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/processor/reconcile"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

func anyAPI(endpoints endpoint.Set) bool {
	return slices.ContainsFunc(endpoints.Names(), func(name string) bool { return endpoints[name].API != nil })
}

// notAsked names the order's own providers that cannot be asked about it, in sentences. Other providers' answers say
// nothing of their payments.
func notAsked(endpoints endpoint.Set, view store.OrderView) string {
	var sources []string
	if named := endpoints[view.Order.Terms.Endpoint]; named != nil {
		sources = append(sources, named.Source)
	}
	for _, p := range view.Payments {
		sources = append(sources, p.Key.Source)
	}
	for _, ep := range endpoints {
		sources = slices.DeleteFunc(sources, func(source string) bool { return source == ep.Source && ep.API != nil })
	}
	if len(sources) == 0 {
		return ""
	}
	slices.Sort(sources)
	return "Tillwire cannot ask " + strings.Join(slices.Compact(sources), " or ") + ", which this order uses: no api is set up for it. " +
		"Look the payment up in that provider's own dashboard."
}

func (c *Console) reconcileOrder(r *request) error {
	result, err := c.Reconciler.Order(r.Context(), r.FormValue("id"), false)
	if errors.Is(err, reconcile.ErrProvider) {
		err = userError{http.StatusBadGateway, "The query failed: " + err.Error() + "."}
	}
	if err != nil {
		return r.showFormError(err, c.order)
	}
	view, err := c.Store.Order(r.Context(), r.FormValue("id"))
	if err != nil {
		return err
	}
	r.Notice = reconcileNotice(result)
	if warning := notAsked(c.Endpoints, view); warning != "" {
		r.Notice = notice{warn, warning + " " + r.Notice.Text}
	}
	if r.OpenReviews, err = c.Store.CountOpenReviews(r.Context(), maxReviewsCounted); err != nil {
		return err
	}
	return c.order(r)
}

func reconcileNotice(result reconcile.Result) notice {
	queried := "Queried " + strings.Join(result.Endpoints, " and ")
	switch {
	case len(result.Endpoints) == 0:
		return notice{warn, "No provider was queried."}
	case result.Events == 0:
		return notice{info, queried + ", and found nothing new."}
	default:
		return notice{good, queried + ", and added " + plural(int64(result.Events), "event") + " to the timeline."}
	}
}
