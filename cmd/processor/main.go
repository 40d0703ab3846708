// Command processor applies payment events to orders, publishes their statuses and serves the admin API.
package main

import (
	"os"

	"github.com/tillwire/tillwire/internal/service"
)

func main() {
	os.Exit(service.Main("processor", "Applies payment events to orders, publishes their statuses and serves the admin API.",
		service.Options{Processor: true}))
}
