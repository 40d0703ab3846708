package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/tool/send"
)

type sendCommand struct {
	Type     string        `arg:"" enum:"${steps}" help:"What happened: ${enum}."`
	Order    string        `arg:"" help:"The order's id."`
	Amount   *minorUnits   `help:"Of the payment, refund or dispute, in minor units. It includes any adjustments. Default: a price of 5000 with them."`
	Currency string        `default:"USD" help:"An ISO 4217 code."`
	Flow     provider.Flow `help:"Play an invoice, a trial or a renewal with payment.succeeded, or a delayed bank debit with payment.pending." placeholder:"invoice|trial|renewal|delayed"`
	Endpoint string        `help:"The endpoint to call, in its provider's format. Default: the first by name of those with webhooks for the most types."`
	Payment  string        `help:"The payment's id. Default: pay_ and the order's id, or a new one for a renewal."`
	Item     string        `help:"The id of the refund or dispute. Default: item_ and the order's id."`
	ID       string        `help:"The event's id, where the provider signs one. Default: a new one."`
	Times    int           `default:"1" help:"Send it this many times, up to 1000."`
	Forge    bool          `help:"Sign with a wrong secret."`
	Live     bool          `help:"Allow a config in live mode, where a made-up payment ships real goods."`

	Adjustments adjustmentFlags `embed:"" group:"Adjustments of a payment's price, in minor units"`
}

type sent struct {
	Endpoint string `json:"endpoint"`
	EventID  string `json:"event_id"`
	Answer   string `json:"answer"`
}

func (c *sendCommand) Run(ctx context.Context, s *session) error {
	currency, ok := money.Code(c.Currency)
	switch {
	case !ok:
		return fmt.Errorf("--currency %q is not a three-letter code", c.Currency)
	case c.Times < 1 || c.Times > 1000:
		return fmt.Errorf("--times %d is not from 1 to 1000", c.Times)
	}
	step, err := c.step(currency)
	if err != nil {
		return err
	}
	to, err := c.endpoint(s)
	if err != nil {
		return err
	}
	env := s.env()
	client, err := httpClient(env, config.IngestTLS)
	if err != nil {
		return err
	}
	from, err := send.New(to, env, env.URL(config.IngestAddr, config.DefaultIngestAddr), client)
	if err != nil {
		return err
	}
	if c.Forge {
		from = from.Forger()
	}

	for range c.Times {
		answer, err := from.Send(ctx, step)
		if err != nil {
			return err
		}
		if err := show(s, sent{to.Name, eventIDs(to, step, answer), answer.Text}, func(out io.Writer, sent sent) {
			rows := [][]string{{sent.Endpoint, step.Type, sent.EventID, sent.Answer}}
			if len(answer.Calls) > 0 {
				rows = nil
			}
			for _, call := range answer.Calls {
				rows = append(rows, []string{sent.Endpoint, call.Call, call.Answer})
			}
			printTable(out, rows...)
		}); err != nil {
			return err
		}
		if !answer.Accepted && len(answer.Calls) > 0 {
			return errors.New("the call was refused with " + answer.Text)
		} else if !answer.Accepted {
			return fmt.Errorf("the request was rejected with %s; `tillwire rejections` says why", answer.Text)
		}
	}
	return nil
}

// eventIDs returns the ids that the processor will see. Where a provider signs none, they follow from the content.
func eventIDs(to *endpoint.Endpoint, step provider.Step, answer send.Answer) string {
	var ids []string
	events, _ := to.Read(answer.Message) // what is unreadable has none, and is for the processor to report
	for _, ev := range events {
		ids = append(ids, ev.ID)
	}
	return cmp.Or(strings.Join(ids, " "), step.EventID)
}

// stepsOf counts the types of step that an endpoint's provider sends webhooks for.
func stepsOf(e *endpoint.Endpoint) (count int) {
	if e.Webhook == nil || e.Webhook.Simulate == nil {
		return 0
	}
	for _, stepType := range provider.StepTypes {
		if _, err := e.Webhook.Simulate(provider.Step{Type: stepType}, provider.NewSecret(), time.Now()); !errors.Is(err, provider.ErrNoSuchStep) {
			count++
		}
	}
	return count
}

func (c *sendCommand) endpoint(s *session) (*endpoint.Endpoint, error) {
	cfg, endpoints, err := s.endpoints()
	if err != nil {
		return nil, err
	}
	if cfg.Live() && !c.Live {
		return nil, errors.New("the config is in live mode, where this would count as a real payment; pass --live if you mean it")
	}
	names := endpoints.Names()
	fullest := slices.MaxFunc(names, func(a, b string) int { return stepsOf(endpoints[a]) - stepsOf(endpoints[b]) })
	if to := endpoints[cmp.Or(c.Endpoint, fullest)]; to != nil {
		return to, nil
	}
	return nil, fmt.Errorf("the config has no endpoint %q; it has %s", c.Endpoint, strings.Join(names, ", "))
}
