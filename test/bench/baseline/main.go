// Command baseline is what the benchmark compares Tillwire with. With a database it is the textbook webhook
// handler, which also registers orders; without one it reads each body and answers 200.
package main

import (
	"context"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/config"
)

func main() {
	app.PadHeap() // as ingest does
	webhook := func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	}
	if url := os.Getenv(config.DatabaseURL); url != "" {
		handler, err := newSynchronous(context.Background(), url, os.Getenv("SECRET"))
		if err != nil {
			log.Fatal(err)
		}
		go func() {
			log.Fatal(relay(context.Background(), handler.pool.Config().ConnConfig, os.Getenv(config.KafkaBrokers), os.Getenv("TOPIC")))
		}()
		webhook = handler.routes().ServeHTTP
	}

	ready := func(http.ResponseWriter, *http.Request) {}
	go func() { log.Fatal(http.ListenAndServe(os.Getenv(config.MetricsAddr), http.HandlerFunc(ready))) }()
	log.Fatal(http.ListenAndServe(os.Getenv(config.IngestAddr), http.HandlerFunc(webhook)))
}
