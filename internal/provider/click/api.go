package click

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const defaultBaseURL = "https://api.click.uz/v2/merchant"

// The values of payment_status. A negative one is a failure.
const (
	statusInProgress = 1
	statusPaid       = 2
)

type apiSettings struct {
	config.API     `yaml:",inline"`
	MerchantUserID int64 `yaml:"merchant_user_id"`
	// NoDate leaves the date out of status_by_mti, as some of Click's own samples do.
	NoDate bool `yaml:"no_date"`
}

// An api makes the Merchant API's status calls.
type api struct {
	settings settings
	key      string
	client   *http.Client
}

func (a *adapter) connect(env config.Env, client *http.Client) (*provider.Client, error) {
	key, err := env.Require(a.settings.API.KeyEnv)
	if err != nil {
		return nil, err
	}
	api := api{a.settings, key, client}
	return &provider.Client{Ping: api.Ping, Query: api.Query}, nil
}

// Ping queries a payment that cannot exist. A bad key gets 401.
func (a api) Ping(ctx context.Context) error {
	_, _, err := a.get(ctx, "status", "0")
	return err
}

// Query makes no call for an order that has no attempt, since Click debits nothing before a Prepare.
//
// The answers have no amount, and do not name the attempt. So they are taken to be about an attempt, and
// its prepared amount, only if the order has no other.
func (a api) Query(ctx context.Context, query provider.Query) ([]provider.Finding, error) {
	attempts := query.Payments
	statuses, err := a.statuses(ctx, query.Order, attempts)
	if err != nil || len(statuses) == 0 {
		return nil, err
	}
	if len(attempts) == 1 && len(statuses) == 1 {
		return []provider.Finding{findingOn(attempts[0], statuses[0])}, nil
	}

	unpaid := slices.DeleteFunc(slices.Clone(attempts), func(p *payment.Payment) bool { return p.ReportedStage() == payment.StageSucceeded })
	paid := slices.DeleteFunc(statuses, func(status int64) bool { return status != statusPaid })
	if len(unpaid) == 0 || len(paid) <= len(attempts)-len(unpaid) {
		return nil, nil
	}
	// Click has money that no completed attempt accounts for. The latest attempt stands for them all.
	latest := slices.MaxFunc(unpaid, func(a, b *payment.Payment) int { return cmp.Compare(a.ReportedAttempt().At, b.ReportedAttempt().At) })
	return []provider.Finding{{Report: payment.Report{Payment: latest.Key.ID}, Verdict: provider.Unclear}}, nil
}

func findingOn(p *payment.Payment, status int64) provider.Finding {
	finding := provider.Finding{Report: payment.Report{Payment: p.Key.ID}}
	switch attempt := p.ReportedAttempt(); {
	case status == statusPaid && p.HasUnsignedFailure():
		finding.Facts = []payment.Fact{payment.UnsignedFailureCleared()}
	case attempt.Stage == payment.StageSucceeded: // how a reversal shows is not documented, so nothing is taken back
	case status == statusPaid && attempt.Stage == payment.StagePending:
		finding.Facts = []payment.Fact{payment.Attempt(payment.StageSucceeded, attempt.Money(), attempt.Amount, attempt.At)}
	case status >= statusPaid: // paid, though it was answered as cancelled; or a status that is not documented
		finding.Verdict = provider.Unclear
	case status == statusInProgress:
		finding.Verdict = provider.InProgress
	case status < 0:
		finding.Facts = []payment.Fact{payment.Attempt(payment.StageFailed, attempt.Money(), 0, attempt.At)}
	}
	return finding
}

// statuses returns the status of each payment that Click has for an order on the days of its attempts.
func (a api) statuses(ctx context.Context, orderID string, attempts []*payment.Payment) (statuses []int64, err error) {
	paths := map[string]bool{}
	for _, attempt := range attempts {
		// Click does not say in which zone its days are, and its payment may be from either side of midnight.
		at := time.UnixMicro(attempt.ReportedAttempt().At).In(tashkent)
		for _, day := range []time.Time{at, at.UTC(), at.Add(10 * time.Minute)} {
			path := url.PathEscape(orderID)
			if !a.settings.API.NoDate {
				path += "/" + day.Format(time.DateOnly)
			}
			paths[path] = true
		}
	}

	queried := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		found, ok, err := a.get(ctx, "status_by_mti", path)
		if err != nil {
			return nil, err
		}
		if !ok || queried[found.ID("payment_id")] || cmp.Or(found.ID("merchant_trans_id"), orderID) != orderID {
			continue
		}
		id := found.ID("payment_id")
		if _, err := strconv.ParseUint(id, 10, 64); err != nil {
			return nil, errors.New("the API's answer: payment_id is not a number")
		}
		queried[id] = true

		p, ok, err := a.get(ctx, "status", id)
		if err != nil {
			return nil, err
		}
		if ok {
			status, err := strconv.ParseInt(p.ID("payment_status"), 10, 64)
			if err != nil {
				return nil, errors.New("the API's answer: payment_status is not a number")
			}
			statuses = append(statuses, status)
		}
	}
	return statuses, nil
}

// get makes one call, and reports whether it had a result. Click does not publish its error codes, "not
// found" among them, so a call without a result proves nothing.
func (a api) get(ctx context.Context, call, path string) (answer jsonfield.Object, ok bool, err error) {
	address := fmt.Sprintf("%s/payment/%s/%d/%s", a.settings.API.BaseURL, call, a.settings.ServiceID, path)
	status, body, err := provider.Get(ctx, a.client, address, func(request *http.Request) {
		request.Header.Set("Accept", "application/json")
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Auth", auth(a.settings.API.MerchantUserID, a.key, time.Now()))
	})
	if err != nil {
		return answer, false, fmt.Errorf("GET payment/%s: %w", call, err)
	}
	answer, err = jsonfield.Parse(body)
	if err != nil || !answer.Has("error_code") {
		return answer, false, fmt.Errorf("GET payment/%s: the answer, of status %d, is not one of Click's; check api.base_url", call, status)
	}
	return answer, status == http.StatusOK && answer.ID("error_code") == "0", nil
}

func auth(user int64, key string, now time.Time) string {
	return fmt.Sprintf("%d:%x:%d", user, sha1.Sum(fmt.Appendf(nil, "%d%s", now.Unix(), key)), now.Unix())
}
