// Record builds a commit, plays the stories on its `tillwire dev`, and keeps what that wrote in
// test/upgrade/testdata. It needs git, tar, and an installed PostgreSQL with pg_dump. From the project's root:
//
//	go run ./test/upgrade/record COMMIT
package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/local/postgres"
	"github.com/tillwire/tillwire/test/upgrade"
)

//go:embed tillwire.yaml
var config string

// coverage holds queries, and the values that each must return for a recording to be kept.
var coverage = map[string]string{
	`SELECT fact->>'kind' FROM events, json_array_elements(facts) fact`: `attempt approval capture presumption reversal refund
		refund_total release dispute ruling conversion claim alias assignment reservation doubt unconfirmed confirmation unsettled`,
	`SELECT status FROM orders WHERE status IS NOT NULL`: `pending authorized failed cancelled paid partially_refunded refunded
		disputed charged_back`,
	`SELECT reason FROM reviews WHERE closed_at IS NULL`:     reasons,
	`SELECT reason FROM reviews WHERE closed_at IS NOT NULL`: reasons,
	`SELECT endpoint FROM events`:                            `stripe stripe-confirmed hmac standard razorpay adyen adyen-manual payme click`,
	`SELECT type FROM events`: `shop.registered shop.cancelled shop.made_final shop.made_refundable operator.accepted
		operator.dismissed operator.attached reconciler.found reconciler.stuck transaction.created transaction.performed
		transaction.cancelled transaction.refunded transaction.fiscalized attempt.prepared attempt.completed attempt.cancelled attempt.doubted`,
	`SELECT reason FROM rejections`: `signature_mismatch unreadable bad_seal unknown_key`,
}

const reasons = `forbidden_transition underpaid overpaid currency_mismatch unknown_order conflict stuck`

// A recorder is the released commit, running.
type recorder struct {
	*upgrade.Site
	db *pgx.Conn
}

// must leaves the scratch folder, with its log, for a look. The servers end with this process.
func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./test/upgrade/record COMMIT")
	}
	ctx := context.Background()
	commit := strings.TrimSpace(string(run(ctx, "git", "rev-parse", "--short=7", "--verify", "--end-of-options", os.Args[1]+"^{commit}")))
	target := filepath.Join("test", "upgrade", "testdata", commit)
	if _, err := os.Stat(target); err == nil {
		log.Fatalf("%s exists; delete it to record it again", target)
	}
	scratch, err := os.MkdirTemp("", "tillwire-record-")
	must(err)
	log.Printf("building %s in %s", commit, scratch)
	archive, tool, dev := filepath.Join(scratch, "source.tar"), filepath.Join(scratch, "tillwire"), filepath.Join(scratch, "dev")
	run(ctx, "git", "archive", "--output", archive, commit)
	run(ctx, "tar", "-xf", archive, "-C", scratch)
	run(ctx, "go", "build", "-C", scratch, "-o", tool, "./cmd/tillwire")

	stripe := httptest.NewServer(http.HandlerFunc(upgrade.StripeAPI))
	must(os.Mkdir(dev, 0o755))
	must(os.WriteFile(filepath.Join(dev, "tillwire.yaml"), []byte(strings.Replace(config, "STRIPE_API_URL", stripe.URL, 1)), 0o644))
	r := recorder{Site: upgrade.NewSite(ctx, must, scratch, scratch)}
	r.StartDev()
	r.db, err = pgx.Connect(ctx, r.Env["TILLWIRE_DATABASE_URL"])
	must(err)
	r.play()
	r.checkCoverage()
	answers := r.answers()
	must(r.db.Close(ctx))
	must(r.StopServices())
	stripe.Close()

	database := dump(ctx, filepath.Join(dev, "postgres"))
	must(os.RemoveAll(filepath.Join(dev, "postgres", "data")))
	must(os.Remove(filepath.Join(dev, "postgres", "log")))
	must(os.CopyFS(filepath.Join(target, "dev"), os.DirFS(dev)))
	must(os.WriteFile(filepath.Join(target, "database.sql"), database, 0o644))
	must(os.WriteFile(filepath.Join(target, "answers.json"), answers, 0o644))
	must(os.RemoveAll(scratch))
	log.Printf("wrote %s", target)
}

func run(ctx context.Context, program string, arguments ...string) []byte {
	command := exec.CommandContext(ctx, program, arguments...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		log.Fatalf("%s: %v", filepath.Base(program), err)
	}
	return output
}

func (r recorder) column(query string) []string {
	rows, _ := r.db.Query(r.Ctx, query)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(err)
	return values
}

func (r recorder) checkCoverage() {
	for query, wanted := range coverage {
		found := r.column(query)
		missing := slices.DeleteFunc(strings.Fields(wanted), func(value string) bool { return slices.Contains(found, value) })
		if len(missing) > 0 {
			log.Fatalf("the stories leave out %v of: %s", missing, query)
		}
	}
}

// answers asks the admin API about all that the database holds. It returns a JSON object with a line for each path.
func (r recorder) answers() []byte {
	paths := slices.Concat(
		[]string{"/v1/orders?limit=100", "/v1/reviews?limit=100", "/v1/payments/unattached", "/v1/rejections", "/v1/status"},
		r.column(`SELECT '/v1/orders/' || id || part FROM orders, unnest('{"",/events}'::text[]) part WHERE status IS NOT NULL ORDER BY 1`),
		r.column(`SELECT '/v1/reviews/' || id FROM reviews ORDER BY 1`),
		r.column(`SELECT DISTINCT '/v1/payments?payment_id=' || payment_id FROM payments ORDER BY 1`),
	)
	var lines [][]byte
	for _, path := range paths {
		answer := r.Get(path)
		if gjson.GetBytes(answer, "next").Str != "" {
			log.Fatalf("%s has more than one page", path)
		}
		lines = append(lines, fmt.Appendf(nil, "%q: %s", path, bytes.TrimSpace(answer)))
	}
	return fmt.Appendf(nil, "{\n%s\n}\n", bytes.Join(lines, []byte(",\n")))
}

// Comments, blank lines and psql's own commands, which are not SQL.
var notSQL = regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`)

func dump(ctx context.Context, dir string) []byte {
	server, err := postgres.Start(ctx, postgres.Options{Dir: dir, Notices: os.Stderr})
	must(err)
	defer server.Stop()
	sql := run(ctx, filepath.Join(server.BinDir, "pg_dump"), "--no-owner", "--rows-per-insert=1000", server.URL("postgres"))
	// A newer pg_dump sets what an older server does not know.
	return notSQL.ReplaceAll(bytes.Replace(sql, []byte("SET transaction_timeout = 0;"), nil, 1), nil)
}
