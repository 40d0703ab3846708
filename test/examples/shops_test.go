//go:build integration

package examples

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/internal/local/process"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/tool/dev"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A shop is one of the examples, beside a `tillwire dev` of its own.
type shop struct {
	*harness.Installation
	t            *testing.T
	addr, data   string
	runner, file string
}

func newShop(t *testing.T, runner, file string) *shop {
	addr, err := process.FreeAddr(t.Context())
	Must(t, err)
	broker, err := process.FreeAddr(t.Context())
	Must(t, err)
	text, err := os.ReadFile("../../examples/tillwire.yaml")
	Must(t, err)
	file, err = filepath.Abs(filepath.Join("../../examples", file))
	Must(t, err)

	in := &harness.Installation{Bin: filepath.Dir(harness.Binary(t, "cmd/tillwire")), Dir: t.TempDir(), Poll: poll.Default}
	in.Env = config.Env{"SHOP_SECRET": provider.NewSecret(), "STRIPE_WEBHOOK_SECRET": provider.NewSecret()}
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME", "TILLWIRE_POSTGRES_BIN"} { // to find PostgreSQL
		in.Env[name] = os.Getenv(name)
	}
	s := &shop{in, t, addr, filepath.Join(in.Dir, "dev"), runner, file}
	in.Env[config.File] = filepath.Join(in.Dir, "tillwire.yaml")
	Must(t, os.WriteFile(in.Env[config.File], []byte(strings.Replace(string(text), "127.0.0.1:8000", addr, 1)), 0o600))

	stack, err := in.Start(t.Context(), "tillwire", "--data", s.data, "dev", "--kafka-addr", broker)
	Must(t, err)
	t.Cleanup(func() { Must(t, stack.Stop()) })
	Eventually(t, "dev lists its variables", func() bool { return dev.RunningEnv(s.data) != nil })
	maps.Copy(in.Env, dev.RunningEnv(s.data))
	return s
}

func (s *shop) start() (stop func()) {
	_, port, err := net.SplitHostPort(s.addr)
	Must(s.t, err)
	command := exec.CommandContext(context.Background(), s.runner, s.file)
	command.Dir, command.Env = s.Dir, append(os.Environ(), "PORT="+port)
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	running, err := process.Start(command, filepath.Join(s.Dir, "shop.log"), syscall.SIGKILL)
	Must(s.t, err)
	stop = func() { running.End(syscall.SIGKILL) }
	s.t.Cleanup(stop)
	Must(s.t, running.WaitUntil(s.t.Context(), poll.Default.Limit, func(context.Context) error {
		status, _ := s.call(http.MethodGet, "/shipments", "")
		return poll.Require(status == http.StatusOK, "the shop answers %d", status)
	}))
	return stop
}

func (s *shop) call(method, path, body string) (status int, answer gjson.Result) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.addr+path, strings.NewReader(body))
	Must(s.t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, answer
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Must(s.t, err)
	return response.StatusCode, gjson.ParseBytes(text)
}

func (s *shop) checkout() string {
	status, answer := s.call(http.MethodPost, "/checkout", "")
	Equal(s.t, "the answer to a checkout", status, http.StatusCreated)
	return answer.Get("order_id").Str
}

func (s *shop) tillwire(line string) {
	command, err := s.Tool(s.t.Context(), append([]string{"--data", s.data}, strings.Fields(line)...)...)
	Must(s.t, err)
	if output, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("tillwire %s: %v\n%s", line, err, output)
	}
}

// shipmentsWith waits until an order has shipped, and returns how many shipments there are.
func (s *shop) shipmentsWith(order string) (count int64) {
	Eventually(s.t, "the shop ships "+order, func() bool {
		_, answer := s.call(http.MethodGet, "/shipments", "")
		count = answer.Get("shipments.#").Int()
		return answer.Get(fmt.Sprintf("shipments.#(==%q)", order)).Exists()
	})
	return count
}

func TestEachExampleShopShipsAPaidOrderOnce(t *testing.T) {
	for runner, file := range map[string]string{"python3": "python/shop.py", "node": "node/shop.mjs"} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, runner, file)
			stop := s.start()
			first, short, second := s.checkout(), s.checkout(), s.checkout()
			status, _ := s.call(http.MethodPost, "/tillwire", `{"data": {"order_id": "forged", "ship": true}}`)
			Equal(t, "the answer to an unsigned event", status, http.StatusUnauthorized)

			s.tillwire("send payment.succeeded " + short + " --amount 4900")
			s.tillwire("send payment.succeeded " + first + " --times 2")
			s.tillwire("send refund.succeeded " + first + " --amount 700")
			Equal(t, "shipments", s.shipmentsWith(first), 1)

			stop()
			s.tillwire("send payment.succeeded " + second)
			s.start()
			Equal(t, "shipments after the shop was down", s.shipmentsWith(second), 2)
		})
	}
}
