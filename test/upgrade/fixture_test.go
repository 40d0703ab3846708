package upgrade

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tillwire/tillwire/internal/local/postgres"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A release is today's code on a copy of one folder of testdata.
type release struct {
	*Site
	t       *testing.T
	dump    string
	answers map[string]json.RawMessage
}

var baseURL = regexp.MustCompile(`base_url: .*`)

func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Parallel()
	folders, err := os.ReadDir("testdata")
	if len(folders) == 0 {
		t.Fatalf("testdata holds no release: %v", err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			r := copyRelease(t, filepath.Join("testdata", folder.Name()))
			defer r.stop()
			test(t, r)
		})
	}
}

func copyRelease(t *testing.T, folder string) release {
	must := func(err error) {
		t.Helper()
		assert.Must(t, err)
	}
	r := release{t: t, Site: NewSite(t.Context(), must, filepath.Dir(harness.Binary(t, "cmd/tillwire")), t.TempDir())}
	r.dump = string(r.read(folder, "database.sql"))
	must(json.Unmarshal(r.read(folder, "answers.json"), &r.answers))
	must(os.CopyFS(r.Dev, os.DirFS(filepath.Join(folder, "dev"))))

	// The one edit: the recorded address of Stripe's stand-in may be anyone's by now.
	stripe := httptest.NewServer(http.HandlerFunc(StripeAPI))
	t.Cleanup(stripe.Close)
	config := baseURL.ReplaceAll(r.read(r.Dev, "tillwire.yaml"), []byte("base_url: "+stripe.URL))
	must(os.WriteFile(filepath.Join(r.Dev, "tillwire.yaml"), config, 0o600))

	return r
}

// stop expects the services to end well. After a failure it shows how their logs end.
func (r release) stop() {
	for _, service := range r.Services {
		if err := service.Stop(); err != nil {
			r.t.Error(err)
		}
		if log, err := os.ReadFile(service.LogPath); err == nil && r.t.Failed() {
			r.t.Logf("the log of %s ends with:\n%s", service.Name, log[max(len(log)-2000, 0):])
		}
	}
}

func (r release) read(path ...string) []byte {
	content, err := os.ReadFile(filepath.Join(path...))
	r.Must(err)
	return content
}

// startBroker starts a broker on the release's topics, with their ids and the groups' offsets.
func (r release) startBroker() {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.DataDir(filepath.Join(r.Dev, "kafka")))
	r.Must(err)
	r.t.Cleanup(cluster.Close)
	r.Brokers, r.Env["TILLWIRE_KAFKA_BROKERS"] = cluster.ListenAddrs(), cluster.ListenAddrs()[0]
}

func (r release) startServices(databaseURL string) {
	r.ReadEnv("keys.env")
	r.Env["TILLWIRE_CONFIG"], r.Env["TILLWIRE_DATABASE_URL"] = filepath.Join(r.Dev, "tillwire.yaml"), databaseURL
	for _, program := range []string{"processor", "ingest"} {
		harness.Binary(r.t, "cmd/"+program)
		service, err := r.Start(r.Ctx, program)
		r.Must(err)
		r.Env["TILLWIRE_INGEST_ADDR"] = service.IngestURL() // ingest is the last
	}
}

// buildDataDirectory puts the dump where the release kept it: in postgres/data, in the database postgres, for
// the user tillwire with the password in postgres/password.
func (r release) buildDataDirectory() {
	scratch := r.t.TempDir()
	server, err := postgres.Start(r.Ctx, postgres.Options{Dir: scratch, Settings: []string{"fsync=off"}, Notices: os.Stderr})
	r.Must(err)
	r.t.Cleanup(server.Stop)
	harness.Exec(r.t, server.URL("postgres"), fmt.Sprintf("%s ALTER ROLE tillwire PASSWORD '%s'", r.dump, r.read(r.Dev, "postgres", "password")))
	server.Stop()
	r.Must(os.Rename(filepath.Join(scratch, "data"), filepath.Join(r.Dev, "postgres", "data")))
}

// orders returns the ids of the release's orders.
func (r release) orders() (ids []string) {
	for _, id := range gjson.GetBytes(r.answers["/v1/orders?limit=100"], "data.#.id").Array() {
		ids = append(ids, id.Str)
	}
	if len(ids) == 0 {
		r.t.Fatal("the release's answers list no order")
	}
	return ids
}

func (r release) order(id string) admin.Order {
	order, err := r.API.Order(r.Ctx, id)
	r.Must(err)
	return order
}

// expectAnswer fails the test unless the admin API answers as the release did, but for some keys.
func (r release) expectAnswer(path string, except ...string) {
	r.t.Helper()
	for _, difference := range r.compare(path, except...) {
		r.t.Error(difference)
	}
}

func (r release) compare(path string, except ...string) []string {
	return differences(path+" ", gjson.ParseBytes(r.Get(path)), gjson.ParseBytes(r.answers[path]), except)
}

// differences lists where an answer departs from the release's. It may have new keys, and other wording in
// the sentences that explain a reason.
func differences(at string, got, want gjson.Result, except []string) (found []string) {
	switch {
	case want.IsObject() && got.IsObject():
		for key, value := range want.Map() {
			given := got.Map()[key]
			reworded := (key == "detail" || key == "if_accepted") && want.Get("reason").Exists() && given.Str != ""
			if !reworded && !slices.Contains(except, key) {
				found = append(found, differences(at+"."+key, given, value, except)...)
			}
		}
	case want.IsArray() && got.IsArray() && len(got.Array()) == len(want.Array()):
		for i, value := range want.Array() {
			found = append(found, differences(fmt.Sprintf("%s[%d]", at, i), got.Array()[i], value, except)...)
		}
	case got.Raw != want.Raw:
		found = append(found, fmt.Sprintf("%s: got %s, the release said %s", at, got.Raw, want.Raw))
	}
	return found
}
