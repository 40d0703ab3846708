// Command processor applies payment events to orders, publishes their statuses and serves the admin API.
package main

import (
	"os"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/processor"
)

func main() {
	os.Exit(app.Main("processor", "Applies payment events to orders, publishes their statuses and serves the admin API.",
		processor.Role(nil)))
}
