// Command ingest receives payment webhooks, verifies them and publishes them to Kafka.
package main

import (
	"os"

	"github.com/tillwire/tillwire/internal/service"
)

func main() {
	os.Exit(service.Main("ingest", "Receives payment webhooks, verifies them and publishes them to Kafka.",
		service.Options{Ingest: true}))
}
