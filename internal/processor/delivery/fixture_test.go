package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

func TestMain(m *testing.M) { harness.Main(m) }

var change = processortest.Change

// A fixture has one destination, "shop".
type fixture struct {
	*processortest.Fixture
	t            *testing.T
	shop         *receiver.Receiver
	destinations string // their entries in the config
	service      *delivery.Service
}

func newFixture(t *testing.T, keys string) *fixture {
	f := &fixture{Fixture: processortest.New(t), t: t}
	Eventually(t, "the status topic has its leaders", func() bool {
		_, err := f.Cluster.StatusLog(t.Context())
		return err == nil
	})
	f.shop = f.addDestination("shop", keys)
	return f
}

func (f *fixture) addDestination(name, keys string) *receiver.Receiver {
	r := receiver.Start()
	f.t.Cleanup(r.Close)
	f.t.Cleanup(func() { Equal(f.t, "requests that did not verify", r.Counts().Unverified, 0) })
	f.destinations += r.Config(name, keys)
	return r
}

// start starts one processor's delivery.
func (f *fixture) start() (stop func()) {
	f.t.Helper()
	cfg, err := config.Parse("f.yaml", []byte(f.Config+"\ndestinations:\n"+f.destinations))
	Must(f.t, err)
	f.service, err = delivery.New(delivery.Options{
		Destinations: cfg.Destinations, Env: config.Env{"RECEIVER_SECRET": receiver.Secret},
		Cluster: f.Cluster, Keys: f.Decoder.Keys, Store: f.Store, Registry: prometheus.NewRegistry(), Log: f.Log,
	})
	Must(f.t, err)
	Must(f.t, f.service.AddDestinations(f.t.Context()))
	return f.Go(f.service.Run)
}

// await waits until the status of the first destination by name meets a condition.
func (f *fixture) await(what string, holds func(delivery.Status) bool) (status delivery.Status) {
	f.t.Helper()
	Eventually(f.t, what, func() bool {
		statuses, err := f.service.Statuses(f.t.Context())
		if err != nil || len(statuses) == 0 {
			return false
		}
		status = statuses[0]
		return holds(status)
	})
	return status
}

// settle waits until the topic is read, and so many events wait.
func (f *fixture) settle(waiting int64) delivery.Status {
	f.t.Helper()
	defer func() {
		Equal(f.t, "destinations that miscount their rows",
			f.Count("destinations d WHERE waiting <> (SELECT count(*) FROM deliveries WHERE destination = d.name)"), 0)
	}()
	return f.await(fmt.Sprint("the topic is read, and ", waiting, " events wait"), func(s delivery.Status) bool {
		return s.State != delivery.Stopped && s.Backlog == 0 && s.Waiting == waiting
	})
}

func (f *fixture) awaitState(want delivery.State) {
	f.t.Helper()
	f.await("the destination is "+string(want), func(s delivery.Status) bool { return s.State == want })
}

func (f *fixture) act(action store.DeliveryAction) {
	f.t.Helper()
	_, err := f.Store.ActOnDestination(f.t.Context(), "shop", action)
	Must(f.t, err)
}

// refuse has the shop answer with a status for the orders that begin with a prefix.
func (f *fixture) refuse(prefix string, status int) {
	f.shop.Answer(func(e orderstatus.Event) int {
		if strings.HasPrefix(e.Data.OrderID, prefix) {
			return status
		}
		return http.StatusOK
	})
}

// mend has the shop take everything, and ends the waits.
func (f *fixture) mend() {
	f.t.Helper()
	f.shop.Answer(receiver.Always(http.StatusOK))
	f.act(store.DeliveryAction{Action: store.RetryDeliveries})
}

// hold has the shop keep its first request for an event waiting, until release gives it a status.
func (f *fixture) hold(eventID string) (arrived <-chan struct{}, release func(status int)) {
	came, answer := make(chan struct{}), make(chan int, 1)
	var once sync.Once
	f.shop.Answer(func(e orderstatus.Event) int {
		first := false
		if e.ID == eventID {
			once.Do(func() { first = true })
		}
		if !first {
			return http.StatusOK
		}
		close(came)
		select {
		case status := <-answer:
			return status
		case <-f.t.Context().Done():
			return http.StatusServiceUnavailable
		}
	})
	return came, func(status int) { answer <- status }
}

func (f *fixture) got(order string) string { return strings.Join(f.shop.IDs(order), " ") }

// changes returns an event for each of some orders.
func changes(prefix string, orders int, sequence int64) (events []orderstatus.Event) {
	for i := range orders {
		events = append(events, change(fmt.Sprint(prefix, i), sequence))
	}
	return events
}

// backUp returns a function that takes the delivery tables back to now, as a failover that loses commits does.
func (f *fixture) backUp() (restore func()) {
	harness.Exec(f.t, f.Database, `BEGIN ISOLATION LEVEL REPEATABLE READ;
		CREATE TABLE old_destinations AS TABLE destinations; CREATE TABLE old_deliveries AS TABLE deliveries; COMMIT`)
	return func() {
		harness.Exec(f.t, f.Database, `LOCK destinations; DELETE FROM destinations; DELETE FROM deliveries;
			INSERT INTO destinations TABLE old_destinations; INSERT INTO deliveries OVERRIDING SYSTEM VALUE TABLE old_deliveries`)
	}
}
