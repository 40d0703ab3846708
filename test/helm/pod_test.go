//go:build integration

package helm

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/internal/local/process"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// secrets stands in for a namespace's Secrets: their values, by name and key.
type secrets map[string]map[string]string

// A pod is a rendered container that runs as a child process. Two things differ from the manifest: its volumes are
// under a temporary directory, and each of its ports is a free one on loopback.
type pod struct {
	*process.Process
	t               *testing.T
	spec, container gjson.Result
	root            string
	addrs           map[string]string // by the port's name
	env             config.Env
}

func (r release) start(t *testing.T, name string, secrets secrets) *pod {
	t.Helper()
	p := &pod{
		t: t, spec: r.get(t, name, podSpec), container: r.get(t, name, container),
		root: t.TempDir(), addrs: map[string]string{}, env: config.Env{},
	}
	p.mountVolumes(r, secrets)
	for _, port := range p.container.Get("ports").Array() {
		addr, err := process.FreeAddr(t.Context())
		Must(t, err)
		p.addrs[port.Get("name").Str] = addr
	}
	for _, variable := range p.container.Get("env").Array() {
		value := p.local(variable.Get("value").Str)
		if ref := variable.Get("valueFrom.secretKeyRef"); ref.Exists() {
			value = secrets[ref.Get("name").Str][ref.Get("key").Str]
			True(t, "a Secret has "+ref.Raw, value != "")
		}
		p.env[variable.Get("name").Str] = value
	}
	var words []string
	for _, word := range p.container.Get("[command,args].@flatten").Array() {
		words = append(words, p.local(word.Str))
	}
	var err error
	p.Process, err = process.Start(p.command(words...), filepath.Join(p.root, "log"), syscall.SIGKILL)
	Must(t, err)
	t.Cleanup(func() { p.End(syscall.SIGKILL) })
	return p
}

func (p *pod) mountVolumes(r release, secrets secrets) {
	for _, mount := range p.container.Get("volumeMounts").Array() {
		volume := p.spec.Get(fmt.Sprintf("volumes.#(name==%s)", mount.Get("name").Raw))
		files := secrets[volume.Get("secret.secretName").Str]
		if name := volume.Get("configMap.name"); name.Exists() {
			files = map[string]string{}
			for file, text := range r.get(p.t, "ConfigMap/"+name.Str, "data").Map() {
				files[file] = text.Str
			}
		}
		dir := p.local(mount.Get("mountPath").Str)
		Must(p.t, os.MkdirAll(dir, 0o700))
		for file, text := range files {
			Must(p.t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o400))
		}
	}
}

// local turns a path or a listen address of the container into this process's.
func (p *pod) local(value string) string {
	if strings.HasPrefix(value, "/") {
		return filepath.Join(p.root, value)
	}
	if number, listens := strings.CutPrefix(value, ":"); listens {
		name := p.container.Get("ports.#(containerPort==" + number + ").name")
		if !name.Exists() {
			p.t.Fatalf("the container listens on %s, and declares no such port", value)
		}
		return p.addrs[name.Str]
	}
	return value
}

// command is one of the image's programs, in the container's environment.
func (p *pod) command(words ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), harness.Binary(p.t, "cmd/"+words[0]), words[1:]...)
	command.Dir = p.root
	for name, value := range p.env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

// exec is kubectl exec. The command must succeed.
func (p *pod) exec(words ...string) {
	p.t.Helper()
	if output, err := p.command(words...).CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", words, err, output)
	}
}

// await waits until a GET on a named port has a status.
func (p *pod) await(port, path string, status int) {
	p.t.Helper()
	Must(p.t, p.WaitUntil(p.t.Context(), 2*time.Minute, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.addrs[port]+path, nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return poll.Require(response.StatusCode == status, "%s answers %s, not %d", path, response.Status, status)
	}))
}

// awaitProbe waits until a probe, such as "readinessProbe", gets a status.
func (p *pod) awaitProbe(probe string, status int) {
	p.t.Helper()
	get := p.container.Get(probe + ".httpGet")
	p.await(get.Get("port").Str, get.Get("path").Str, status)
}

// terminate sends SIGTERM, and returns when Kubernetes would kill the process. The preStop hook uses up part of the
// grace period.
func (p *pod) terminate() (deadline time.Time) {
	seconds := p.spec.Get("terminationGracePeriodSeconds").Int() - p.container.Get("lifecycle.preStop.sleep.seconds").Int()
	p.Signal(syscall.SIGTERM)
	return time.Now().Add(time.Duration(seconds) * time.Second)
}

// succeedsBy requires the process to exit with 0 before a deadline, and returns its log.
func (p *pod) succeedsBy(deadline time.Time) string {
	p.t.Helper()
	err := poll.Policy{Interval: 25 * time.Millisecond, Limit: time.Until(deadline)}.Until(p.t.Context(), "the process ends", func() error {
		return poll.Require(!p.Running(), "it still runs")
	})
	status := p.End(syscall.SIGKILL)
	log, readErr := os.ReadFile(filepath.Join(p.root, "log"))
	Must(p.t, readErr)
	if err != nil || status != 0 {
		p.t.Fatalf("%s exited with %d (%v):\n%s", p.container.Get("name").Str, status, err, log)
	}
	return string(log)
}
