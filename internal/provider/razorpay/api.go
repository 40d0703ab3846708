package razorpay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const (
	defaultBaseURL   = "https://api.razorpay.com/v1"
	maxReceiptLength = 40
)

var keyID = regexp.MustCompile(`^rzp_(test|live)_\w+$`)

type apiSettings struct {
	config.API `yaml:",inline"`
	KeyID      string `yaml:"key_id"`
}

// complete holds the key to the config's mode: a test key would find no live payment, and pay orders with test ones.
func (s *apiSettings) complete(endpoint config.Endpoint, live bool) error {
	mode := "test"
	if live {
		mode = "live"
	}
	parts := keyID.FindStringSubmatch(s.KeyID)
	return errors.Join(s.Complete(endpoint, defaultBaseURL, live),
		endpoint.Require("api.key_id", parts != nil && parts[1] == mode, "must be the id of a key of the config's mode, which begins with rzp_"+mode+"_"))
}

type api struct {
	*adapter
	client
}

func (a *adapter) connect(env config.Env, httpClient *http.Client) (*provider.Client, error) {
	secret, err := env.Require(a.settings.API.KeyEnv)
	if err != nil {
		return nil, err
	}
	api := api{a, client{httpClient, a.settings.API.BaseURL, a.settings.API.KeyID, secret}}
	return &provider.Client{Ping: api.Ping, Query: api.Query, ListEvents: api.ListEvents, EventsKept: eventsKept}, nil
}

func (a api) Ping(ctx context.Context) error {
	_, err := a.get(ctx, "payments", url.Values{"count": {"1"}})
	return err
}

// Query returns nothing with an error: a payment without its refunds and disputes could ship an order.
func (a api) Query(ctx context.Context, query provider.Query) ([]provider.Finding, error) {
	payments, err := a.gather(ctx, query)
	if err != nil {
		return nil, err
	}
	queried := time.Now().Truncate(time.Second).UnixMicro()
	disputes, err := a.disputesSince(ctx, payments)
	if err != nil {
		return nil, err
	}
	var findings []provider.Finding
	for _, s := range payments {
		if err := a.complete(ctx, &s); err != nil {
			return nil, err
		}
		report, ignored := a.report(s)
		finding := provider.Finding{Report: report}
		switch {
		case ignored == provider.OtherMetadata:
			continue
		case ignored != "":
			finding.Verdict = provider.Unclear
		case captured(s.payment):
			more, err := a.refundsAndDisputes(ctx, report.Payment, disputes, queried)
			if err != nil {
				return nil, err
			}
			finding.Facts = append(append(finding.Facts, more...), payment.ChargeSucceeded(s.payment.UnixTime("created_at"), queried))
		case report.Facts[0].Stage == payment.StagePending, report.Facts[0].Stage == payment.StageAuthorized:
			finding.Verdict = provider.InProgress
		}
		if err := s.err(); err != nil {
			return nil, fmt.Errorf("the API's answer: %w", err)
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

// gather reads the payments that a query is about: those of the Razorpay order that has the order's id as
// its receipt, the known ones, and the other attempts at the Razorpay orders of the known ones.
func (a api) gather(ctx context.Context, query provider.Query) (all []sale, err error) {
	if query.Only != "" {
		p, known, err := a.entity(ctx, "payments", query.Only)
		if !known {
			return nil, err
		}
		return []sale{saleOf(p, absent)}, nil
	}
	has := func(id string) bool {
		return slices.ContainsFunc(all, func(s sale) bool { return s.payment.Text("id") == id })
	}
	listed := map[string]bool{"": true}
	addAttempts := func(id string, o jsonfield.Object) error {
		if listed[id] {
			return nil
		}
		listed[id] = true
		attempts, err := a.children(ctx, "orders", id, "payments")
		for _, p := range attempts {
			if named, _ := a.orderID(saleOf(p, o)); named != "" && !has(p.Text("id")) {
				all = append(all, saleOf(p, o))
			}
		}
		return cmp.Or(err, o.Err())
	}

	orders, err := a.ordersWithReceipt(ctx, query.Order)
	if err != nil {
		return nil, err
	}
	for _, o := range orders {
		if err := addAttempts(o.Text("id"), o); err != nil {
			return nil, err
		}
	}
	for _, stored := range query.Payments {
		if has(stored.Key.ID) {
			continue
		}
		p, known, err := a.entity(ctx, "payments", stored.Key.ID)
		if known {
			all = append(all, saleOf(p, absent))
			err = addAttempts(p.Text("order_id"), absent)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (a api) ordersWithReceipt(ctx context.Context, receipt string) ([]jsonfield.Object, error) {
	if receipt == "" || utf8.RuneCountInString(receipt) > maxReceiptLength {
		return nil, nil
	}
	orders, err := a.list(ctx, "orders", url.Values{"receipt": {receipt}})
	// Razorpay does not say that the filter is exact.
	return slices.DeleteFunc(orders, func(o jsonfield.Object) bool { return o.ID("receipt") != receipt }), err
}

// disputesSince reads the account's disputes from the first captured payment on. No list has those of one payment.
func (a api) disputesSince(ctx context.Context, payments []sale) ([]jsonfield.Object, error) {
	var times []int64
	for _, s := range payments {
		if captured(s.payment) {
			times = append(times, s.payment.Count("created_at"))
		}
	}
	if len(times) == 0 {
		return nil, nil
	}
	return a.disputes(ctx, slices.Min(times), math.MaxInt64)
}

// refundsAndDisputes returns the facts on a captured payment's refunds and disputes.
func (a api) refundsAndDisputes(ctx context.Context, paymentID string, disputes []jsonfield.Object, queried int64) (facts []payment.Fact, err error) {
	refunds, err := a.children(ctx, "payments", paymentID, "refunds")
	if err != nil {
		return nil, err
	}
	for _, entity := range refunds {
		facts, err = append(facts, refund(entity, "")), cmp.Or(err, entity.Err())
	}
	for _, entity := range disputes {
		if entity.Text("payment_id") == paymentID {
			facts, err = append(facts, dispute(entity, entity.Text("status"), queried)), cmp.Or(err, entity.Err())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the API's answer: %w", err)
	}
	return facts, nil
}
