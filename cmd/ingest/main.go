// Command ingest receives payment webhooks, verifies them and publishes them to Kafka.
package main

import (
	"os"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/ingest"
)

func main() {
	app.PadHeap()
	os.Exit(app.Main("ingest", "Receives payment webhooks, verifies them and publishes them to Kafka.",
		ingest.Role))
}
