package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/pkg/signature"
)

const schema = `
	CREATE TABLE events (source text, event_id text, type text NOT NULL, body bytea NOT NULL,
		received_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (source, event_id));
	CREATE TABLE orders (id text PRIMARY KEY, amount bigint NOT NULL, status text NOT NULL DEFAULT 'pending',
		version bigint NOT NULL DEFAULT 1) WITH (fillfactor = 85);
	CREATE TABLE outbox (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, key text NOT NULL, body bytea NOT NULL)`

var statuses = map[string]orderstatus.Status{
	"payment_intent.payment_failed": orderstatus.Failed,
	"payment_intent.canceled":       orderstatus.Cancelled,
	"payment_intent.succeeded":      orderstatus.Paid,
	"charge.succeeded":              orderstatus.Paid,
	"charge.refunded":               orderstatus.Refunded,
}

// ranks is the ordering guard: an order only moves up.
var ranks = map[orderstatus.Status]int{orderstatus.Failed: 1, orderstatus.Cancelled: 2, orderstatus.Paid: 3, orderstatus.Refunded: 4}

type event struct {
	ID, Type string
	Data     struct {
		Object struct {
			Amount   int64
			Metadata struct {
				OrderID string `json:"order_id"`
			}
		}
	}
}

// synchronous does one transaction for each request. pgx prepares each statement once per connection.
type synchronous struct {
	pool     *pgxpool.Pool
	verifier *signature.Verifier
}

func newSynchronous(ctx context.Context, url, secret string) (s synchronous, err error) {
	if s.verifier, err = signature.NewVerifier(signature.Stripe{}, signature.DefaultTolerance, signature.Secret{Value: secret}); err != nil {
		return s, err
	}
	if s.pool, err = pgxpool.New(ctx, url); err != nil {
		return s, err
	}
	_, err = s.pool.Exec(ctx, schema)
	return s, err
}

func (s synchronous) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhooks/stripe", s.webhook)
	mux.HandleFunc("PUT /v1/orders/{id}", s.register)
	return mux
}

// register is one statement, which commits by itself.
func (s synchronous) register(w http.ResponseWriter, r *http.Request) {
	var order struct{ Amount int64 }
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&order) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if _, err := s.pool.Exec(r.Context(), `INSERT INTO orders (id, amount) VALUES ($1, $2) ON CONFLICT DO NOTHING`, r.PathValue("id"), order.Amount); err != nil {
		log.Print(err)
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusCreated)
}

func (s synchronous) webhook(w http.ResponseWriter, r *http.Request) {
	var e event
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || s.verifier.Verify(r.Header, body, time.Now()) != nil || json.Unmarshal(body, &e) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if err := pgx.BeginFunc(r.Context(), s.pool, func(tx pgx.Tx) error { return apply(r.Context(), tx, e, body) }); err != nil {
		log.Print(err)
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func apply(ctx context.Context, tx pgx.Tx, e event, body []byte) error {
	inserted, err := tx.Exec(ctx, `INSERT INTO events (source, event_id, type, body) VALUES ('stripe', $1, $2, $3) ON CONFLICT DO NOTHING`,
		e.ID, e.Type, body)
	if err != nil || inserted.RowsAffected() == 0 {
		return err
	}
	order := orderstatus.Data{OrderID: e.Data.Object.Metadata.OrderID, Status: statuses[e.Type]}
	err = tx.QueryRow(ctx, `SELECT status, amount, version + 1 FROM orders WHERE id = $1 FOR UPDATE`, order.OrderID).
		Scan(&order.PreviousStatus, &order.Amount, &order.Version)
	if err != nil || ranks[order.Status] <= ranks[order.PreviousStatus] || e.Data.Object.Amount < *order.Amount {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE orders SET status = $2, version = $3 WHERE id = $1`, order.OrderID, order.Status, order.Version); err != nil {
		return err
	}
	order.Sequence = order.Version
	message, err := json.Marshal(orderstatus.Event{ID: e.ID, Type: "order." + string(order.Status), Time: time.Now(), Data: order})
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO outbox (key, body) VALUES ($1, $2)`, order.OrderID, message)
	return err
}
