// Command tillwire is the operator's and the developer's tool.
package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/provider"
)

type commands struct {
	globals
	app.Flags

	Demo       demoCommand       `cmd:"" help:"Send the webhooks of a few orders through temporary servers, and print the results." example:"tillwire demo"`
	Dev        devCommand        `cmd:"" help:"Run both services, a broker and a PostgreSQL until stopped." example:"tillwire dev\ntillwire dev --config tillwire.yaml --data ./data"`
	Check      checkCommand      `cmd:"" help:"Report problems with the config, the secrets and the servers, and how to fix them. Changes nothing." example:"tillwire check --config tillwire.yaml\ntillwire check --service ingest --strict --json"`
	Verify     verifyCommand     `cmd:"" help:"Explain why a saved request's signature fails, and how its body is read." example:"tillwire verify body.json --endpoint stripe --headers headers.txt --at 2h\ntillwire verify sample.json --unsigned"`
	Send       sendCommand       `cmd:"" help:"Send a signed webhook, or make a payment's calls, as a provider would." example:"tillwire send payment.succeeded A-1001 --times 2\ntillwire send payment.succeeded A-1002 --discount 1500 --tax 284\ntillwire send refund.succeeded A-1001 --amount 700 --endpoint stripe"`
	Orders     ordersCommand     `cmd:"" help:"List, show, register and cancel orders."`
	Import     importCommand     `cmd:"" help:"Import a shop's old orders and their payments from CSV. Those that were paid never ship." example:"tillwire import orders.csv --as-of 2027-01-30T02:00:00Z --dry-run"`
	Compare    compareCommand    `cmd:"" help:"List the orders on which another system's CSV file and Tillwire differ." example:"tillwire compare statuses.csv --all"`
	Events     eventsCommand     `cmd:"" help:"List an order's events, or show one with its bytes."`
	Reviews    reviewsCommand    `cmd:"" help:"List, show, accept and dismiss reviews."`
	Payments   paymentsCommand   `cmd:"" help:"Find payments, and attach those that have no order."`
	Deliveries deliveriesCommand `cmd:"" help:"List, retry and skip the events that wait for a destination, and pause or resume one."`
	Movements  movementsCommand  `cmd:"" help:"List captures, refunds and chargebacks." example:"tillwire movements --order A-1001\ntillwire movements --since 2027-01-01 --until 2027-02-01 --csv"`
	Report     reportCommand     `cmd:"" help:"Add the money up by day, source and currency." example:"tillwire report --since 2027-01-01 --until 2027-02-01 --time-zone Europe/Berlin"`
	Match      matchCommand      `cmd:"" help:"Hold a provider's report against the movements, and list the differences." example:"tillwire match --endpoint stripe january.csv\ntillwire match --endpoint stripe january.csv --fetch-missing"`
	Rejections rejectionsCommand `cmd:"" help:"List rejected requests, quarantined and deferred records, and parked messages." example:"tillwire rejections --limit 10"`
	Reconcile  reconcileCommand  `cmd:"" help:"Query the providers' APIs for missed events and payments." example:"tillwire reconcile --order A-1001\ntillwire reconcile --since 36h --dry-run"`
	Status     statusCommand     `cmd:"" help:"Show how much work is waiting." example:"tillwire status --json"`
	Tail       tailCommand       `cmd:"" help:"Print order-status events as they are published." example:"tillwire tail --from-start --order A-1001"`
	Replay     replayCommand     `cmd:"" help:"Read the raw topic again, or publish the orders' statuses again." example:"tillwire replay --quarantined --dry-run\ntillwire replay --republish --order A-1001"`
	Resume     resumeCommand     `cmd:"" help:"Resume a stopped partition: skip its lost records, or quarantine those that stop it." example:"tillwire resume --partition 3"`
	Resend     resendCommand     `cmd:"" help:"Send the parked messages again, which the broker had refused." example:"tillwire resend"`

	Acknowledge acknowledgeCommand `cmd:"" help:"End the warnings about quarantined records that you have dealt with. They can still be replayed." example:"tillwire acknowledge --partition 3 --offset 1042 --note 'A test event'\ntillwire acknowledge --reason bad_seal --note 'The ACL is corrected'"`

	Drill   drillCommand   `cmd:"" help:"Catch a restored copy of the database up from the live topic, to test a backup. Writes nothing to Kafka." example:"tillwire drill"`
	Rebind  rebindCommand  `cmd:"" help:"Give the database to other topics, brokers or seal keys, when you move an installation." example:"tillwire rebind"`
	Migrate migrateCommand `cmd:"" help:"Bring the database's schema up to date. A processor does so by itself." example:"tillwire migrate"`
}

func main() {
	if err := run(app.SignalContext(), os.Args[1:], config.ProcessEnv(), os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "tillwire:", printableLines(err.Error()))
		os.Exit(1)
	}
}

var program = app.Program{
	Name:        "tillwire",
	Description: "Tillwire turns payment webhooks into one correct status per order.",
	Examples:    []string{"tillwire demo", "tillwire orders show A-1001 --json"},
}

func newParser(chosen *commands, options ...kong.Option) *kong.Kong {
	return program.Parser(chosen, append(options, kong.Vars{"steps": strings.Join(provider.StepTypes, ",")})...)
}

func run(ctx context.Context, arguments []string, env config.Env, stdout, stderr io.Writer) error {
	var chosen commands
	parser := newParser(&chosen, kong.Writers(stdout, stderr))
	if len(arguments) == 0 {
		arguments = []string{"--help"}
	}
	command, err := parser.Parse(arguments)
	if err != nil {
		return fmt.Errorf("%w (see tillwire --help)", err)
	}
	if err := env.CheckFiles(); err != nil && command.Command() != "check" { // check reports this itself
		return err
	}
	command.BindTo(ctx, (*context.Context)(nil))
	err = command.Run(&session{globals: chosen.globals, processEnv: env, stdout: stdout, stderr: stderr})
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted && !errors.Is(err, kafka.ErrSecurityMismatch) {
		return fmt.Errorf("%w\nThe address must be one that the certificate names. %s and %s set the CAs to trust", err, config.AdminTLS.CA, config.IngestTLS.CA)
	}
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return fmt.Errorf("%w\nIs Tillwire running? %s and %s say where it listens", err, config.AdminAddr, config.IngestAddr)
	}
	return err
}
