// Package upgrade tests that today's code opens what each release wrote, and goes on with it.
//
// Each folder of testdata is named after a released commit, and holds one installation as that commit left it:
//
//	database.sql  a dump of the database
//	dev/          the folder of `tillwire dev`: config, keys, and the broker's data with every topic's records
//	answers.json  what the admin API answered, by path
//
// A PostgreSQL data directory is tens of megabytes and tied to one major version, so dev/postgres/data is not
// kept. The test of the dev folder builds it from the dump.
//
// Add a release's folder from the project's root, and never edit one:
//
//	go run ./test/upgrade/record COMMIT
//
// This file is what that command and the tests share: how to reach a running installation from outside.
package upgrade

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/joho/godotenv"
	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/internal/local/process"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/harness"
)

// The Basic auth of the endpoint adyen-manual.
const (
	AdyenUser     = "tillwire"
	AdyenPassword = "not-a-real-adyen-password"
)

// A Site is an installation whose config and secrets are in a dev folder. Its methods end the run at an error.
type Site struct {
	*harness.Installation
	Ctx  context.Context
	Must func(error) // does not return from an error
	Dev  string      // the dev folder
}

// NewSite returns a site in a directory, on which nothing runs yet. Its environment has only the secrets that
// `tillwire dev` does not make up.
func NewSite(ctx context.Context, must func(error), bin, dir string) *Site {
	env := config.Env{"ADYEN_PASSWORD": AdyenPassword, "STRIPE_API_KEY": "sk_test_upgrade"}
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME", "TILLWIRE_POSTGRES_BIN"} { // to find PostgreSQL
		env[name] = os.Getenv(name)
	}
	in := &harness.Installation{Bin: bin, Dir: dir, Env: env, Poll: poll.Default}
	return &Site{Installation: in, Ctx: ctx, Must: must, Dev: filepath.Join(dir, "dev")}
}

// StartDev starts `tillwire dev` on the folder, and takes the variables that it supplies.
func (s *Site) StartDev() {
	broker, err := process.FreeAddr(s.Ctx)
	s.Must(err)
	dev, err := s.Start(s.Ctx, "tillwire", "--data", s.Dev, "dev", "--kafka-addr", broker)
	s.Must(err)
	s.ReadEnv("running.env")
	s.Brokers, s.API, s.Env[config.IngestAddr] = []string{broker}, s.Admin(dev.AdminURL()), dev.IngestURL()
}

// ReadEnv adds the variables from a file of the dev folder.
func (s *Site) ReadEnv(name string) {
	env, err := godotenv.Read(filepath.Join(s.Dev, name))
	s.Must(err)
	maps.Copy(s.Env, env)
}

// Run runs a line of the tillwire command, and returns what it printed as JSON.
func (s *Site) Run(line string) gjson.Result {
	var stderr bytes.Buffer
	command, err := s.Tool(s.Ctx, append([]string{"--data", s.Dev, "--json"}, strings.Fields(line)...)...)
	s.Must(err)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		s.Must(fmt.Errorf("tillwire %s: %w\n%s", line, err, &stderr))
	}
	return gjson.ParseBytes(output)
}

// Get returns the admin API's answer as it came.
func (s *Site) Get(path string) json.RawMessage {
	answer, err := fetch(s.Ctx, http.MethodGet, s.API.BaseURL+path, http.Header{"Authorization": {"Bearer " + s.API.Token}}, nil)
	s.Must(err)
	return answer
}

// Post sends a request to an endpoint, which must answer 200.
func (s *Site) Post(endpoint string, header http.Header, body []byte) gjson.Result {
	answer, err := fetch(s.Ctx, http.MethodPost, s.Env[config.IngestAddr]+"/webhooks/"+endpoint, header, body)
	s.Must(err)
	return gjson.ParseBytes(answer)
}

// Payme makes one of Payme's calls, which must succeed, and returns its result.
func (s *Site) Payme(method, params string) gjson.Result {
	header := http.Header{}
	SetBasicAuth(header, "Paycom", s.Env["PAYME_KEY"])
	answer := s.Post("payme", header, fmt.Appendf(nil, `{"id":1,"method":%q,"params":%s}`, method, params))
	if !answer.Get("result").Exists() {
		s.Must(fmt.Errorf("%s %s: %s", method, params, answer.Raw))
	}
	return answer.Get("result")
}

// Click sends a Prepare for 50 soum, or a Complete if it is given the id that a Prepare was answered with.
func (s *Site) Click(order, attempt, prepareID, outcome string) gjson.Result {
	const service, amount, signedAt = "1234", "50.00", "2026-01-01 12:00:00"
	form := url.Values{
		"click_trans_id": {attempt}, "click_paydoc_id": {attempt}, "service_id": {service}, "merchant_trans_id": {order},
		"amount": {amount}, "action": {"0"}, "error": {outcome}, "error_note": {"-"}, "sign_time": {signedAt},
	}
	if prepareID != "" {
		form.Set("action", "1")
		form.Set("merchant_prepare_id", prepareID)
	}
	signed := attempt + service + s.Env["CLICK_SECRET"] + order + prepareID + amount + form.Get("action") + signedAt
	form.Set("sign_string", fmt.Sprintf("%x", md5.Sum([]byte(signed))))
	return s.Post("click", http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, []byte(form.Encode()))
}

// Await waits for a condition.
func (s *Site) Await(what string, holds func() bool) {
	s.Must(s.Poll.Until(s.Ctx, what, func() error { return poll.Require(holds(), "it is not so") }))
}

// Status returns how much work is waiting.
func (s *Site) Status() admin.Status {
	status, err := s.API.Status(s.Ctx)
	s.Must(err)
	return status
}

// SetBasicAuth adds credentials to a request's headers.
func SetBasicAuth(header http.Header, user, password string) {
	(&http.Request{Header: header}).SetBasicAuth(user, password)
}

// StripeAPI stands in for Stripe's API. It knows one payment, pi_confirmed, and all of its lists are empty.
func StripeAPI(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/v1/payment_intents/pi_confirmed":
		fmt.Fprint(w, `{"object":"payment_intent","id":"pi_confirmed","status":"succeeded","amount":5000,"amount_received":5000,
			"currency":"usd","metadata":{"order_id":"confirmed"}}`)
	case strings.Contains(r.URL.Path, "/pi_"):
		http.Error(w, `{"error":{"type":"invalid_request_error","code":"resource_missing"}}`, http.StatusNotFound)
	default:
		fmt.Fprint(w, `{"object":"list","data":[],"has_more":false}`)
	}
}

func fetch(ctx context.Context, method, address string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s %s", method, address, response.Status, answer)
	}
	return answer, err
}
