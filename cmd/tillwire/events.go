package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/replay"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
)

type eventsCommand struct {
	List listEventsCommand `cmd:"" default:"withargs" help:"List an order's events, newest first." example:"tillwire events list A-1001"`
	Show showEventCommand  `cmd:"" help:"Show one event, or its bytes." example:"tillwire events show evt_81 --raw"`
}

type listEventsCommand struct {
	paging
	Order string `arg:"" help:"The order's id."`
}

func (c *listEventsCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.Event], error) {
		return api.Events(ctx, c.Order, c.page())
	}, eventLayout.printList)
}

var eventLayout = layout[admin.Event]{
	[]string{"RECEIVED", "SOURCE", "TYPE", "OUTCOME", "EVENT", "DECISION"},
	func(e admin.Event) []string {
		var decision string
		if e.Decision != nil {
			decision = e.Decision.By + ": " + e.Decision.Note
		}
		return []string{when(e.ReceivedAt), e.Source, e.Type, e.Outcome, e.EventID, decision}
	},
}

type showEventCommand struct {
	ID     string `arg:"" help:"The event's id."`
	Source string `help:"Its source, where several have an event with that id."`
	Raw    bool   `help:"Fetch its bytes from the topic, and check the seal and the provider's signature again."`
}

func (c *showEventCommand) Run(ctx context.Context, s *session) error {
	api, err := s.admin()
	if err != nil {
		return err
	}
	found, err := api.FindEvents(ctx, c.ID)
	if err != nil {
		return err
	}
	events := slices.DeleteFunc(found.Data, func(e admin.Event) bool { return c.Source != "" && e.Source != c.Source })
	switch {
	case len(events) == 0:
		return errors.New("no event has that id; one that was ignored, quarantined or pruned leaves none")
	case len(events) > 1:
		return fmt.Errorf("%s and %s both have an event with that id; choose with --source", events[0].Source, events[1].Source)
	case c.Raw:
		return showRaw(ctx, s, events[0])
	}
	return show(s, events[0], func(out io.Writer, e admin.Event) {
		printTable(out, []string{"Event", e.EventID}, []string{"Source", e.Source}, []string{"Endpoint", e.Endpoint},
			[]string{"Type", e.Type}, []string{"Received", when(e.ReceivedAt)}, []string{"Outcome", e.Outcome},
			[]string{"Order", e.OrderID}, []string{"Payment", e.PaymentID})
	})
}

type rawEvent struct {
	Seal      string `json:"seal"`
	Signature string `json:"signature"`
	Body      []byte `json:"body_base64"`
}

// showRaw puts the bytes alone on standard output, so that they can be saved as they came.
func showRaw(ctx context.Context, s *session, e admin.Event) error {
	if e.Partition == nil {
		return errors.New("the event has no bytes from a provider: it is a local event, or was fetched from an API")
	}
	topic, err := s.openTopic(ctx)
	if err != nil {
		return err
	}
	defer topic.cluster.Close()
	fetched, err := replay.Fetch(ctx, topic.cluster, topic.decoder,
		event.Key{Source: e.Source, ID: e.EventID}, event.Position{Partition: *e.Partition, Offset: *e.Offset})
	if err != nil {
		return err
	}
	return show(s, rawEvent{"good", checkSignature(ctx, s, topic, fetched), fetched.Body}, func(out io.Writer, raw rawEvent) {
		printTable(s.stderr, []string{"Seal", raw.Seal}, []string{"Signature", raw.Signature})
		if isTerminal(out) {
			fmt.Fprintln(out, printableLines(string(raw.Body)))
		} else {
			fmt.Fprintf(out, "%s", raw.Body)
		}
	})
}

// checkSignature verifies as of the time of receipt. A mismatch proves nothing, since the secret may have been rotated.
func checkSignature(ctx context.Context, s *session, topic *topicReader, fetched record.Record) string {
	from := topic.decoder.Endpoints[fetched.Endpoint]
	if fetched.Kind != record.Webhook || from == nil {
		return "not checked: the record is not a webhook of an endpoint in the config"
	}
	if from.HasSecretPath() {
		return "not checked: the request is not signed, and the secret in its path is not stored"
	}
	verify, err := from.SignatureVerifier(s.env())
	if err != nil {
		return "not checked: " + err.Error()
	}
	err = verify(ctx, from.SavedRequest(fetched.Header, fetched.Body, fetched.ReceivedAt))
	if errors.Is(err, provider.ErrUnavailable) {
		return "not checked: " + err.Error()
	}
	if err != nil {
		return "not confirmed by today's secrets: " + err.Error()
	}
	return "good"
}
