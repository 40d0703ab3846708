// Command ingest receives payment webhooks, verifies them and publishes them to Kafka.
package main

import (
	"os"

	"github.com/tillwire/tillwire/internal/app"
)

func main() {
	os.Exit(app.Main("ingest", "Receives payment webhooks, verifies them and publishes them to Kafka.",
		app.Options{Ingest: true}))
}
