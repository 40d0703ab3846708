//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/service"
	. "github.com/tillwire/tillwire/internal/testenv"
)

func TestThreeProcessorsShareTwoConnectionsOfPgBouncer(t *testing.T) {
	s := newSystem(t)
	s.env[config.DatabaseURL] = PgBouncer(t, s.database, 2)
	first, second := s.launch(service.Options{Processor: true}), s.launch(service.Options{Processor: true})
	s.start()
	first.whenReady()
	second.whenReady()
	Equal(t, "times migrated", strings.Count(s.logs.String(), "migrated the database"), 1)

	const orders = 20
	var senders sync.WaitGroup
	for i := range orders {
		order := fmt.Sprint("A", i)
		for _, message := range []provider.Message{s.message("stripe", paid(order)), s.message("stripe", step(provider.RefundSucceeded, order))} {
			senders.Go(func() { Equal(t, "answer", s.post("stripe", message).status, http.StatusOK) })
		}
		s.register(order)
	}
	senders.Wait()
	for i := range orders {
		Equal(t, "history", s.story(fmt.Sprint("A", i)), "paid refunded")
	}
	Equal(t, "events published", len(s.records(statusTopic)), 2*orders)

	s.post("stripe", provider.Message{})
	s.awaitRejections("signature_missing", 1)
	for _, path := range []string{"/v1/orders", "/v1/orders/A0/events", "/v1/reviews"} {
		Equal(t, path, s.admin(http.MethodGet, path, "").status, http.StatusOK)
	}
	// A retry could hide an error. Only the monitor may meet one, since it looks before the tables exist.
	logged := s.logs.String()
	Equal(t, "errors of the database", strings.Count(logged, "SQLSTATE"), strings.Count(logged, "SQLSTATE 42P01"))
}
