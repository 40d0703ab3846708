package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
)

func fileHolding(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "value")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAFileMayHoldAVariable(t *testing.T) {
	for _, content := range []string{"a b", "a b\n", "a b\r\n", "\xef\xbb\xbfa b\r\n", "\xff\xfea\x00 \x00b\x00\r\x00\n\x00"} {
		if got, err := (config.Env{"SECRET_FILE": fileHolding(t, content)}).Require("SECRET"); got != "a b" || err != nil {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
}

func TestABadFileIsNamedAndNoValueIs(t *testing.T) {
	const variable = config.AdminToken + config.FileSuffix
	for want, env := range map[string]config.Env{
		"no such file":      {variable: "hunter2"},
		"is a directory":    {variable: t.TempDir()},
		"it is empty":       {variable: fileHolding(t, "\n")},
		"larger than 1 MiB": {variable: fileHolding(t, strings.Repeat("hunter2", 200_000))},
		"keep one":          {variable: fileHolding(t, "hunter2a"), config.AdminToken: "hunter2b"},
	} {
		_, err := env.Require(config.AdminToken)
		for _, err := range []error{err, env.CheckFiles()} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), variable) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s: got %v", want, err)
			}
		}
	}
}

func TestOnlyTillwiresOwnFilesAreChecked(t *testing.T) {
	if err := (config.Env{"OTHER_FILE": "missing", config.AdminToken + config.FileSuffix: ""}).CheckFiles(); err != nil {
		t.Error(err)
	}
	err := config.Env{"TILLWIRE_CONFIG_FILE": fileHolding(t, "endpoints: {}")}.CheckFiles()
	if err == nil || !strings.Contains(err.Error(), "TILLWIRE_CONFIG names the config file") {
		t.Errorf("got %v", err)
	}
}

func TestTheURLOfAPort(t *testing.T) {
	for want, env := range map[string]config.Env{
		"http://127.0.0.1:8081":  {config.IngestTLS.Cert: "another port's"},
		"http://127.0.0.1:1":     {config.AdminAddr: "0.0.0.0:1"},
		"https://127.0.0.1:1":    {config.AdminAddr: ":1", config.AdminTLS.Cert + config.FileSuffix: "path"},
		"https://localhost:1":    {config.AdminAddr: "localhost:1", config.AdminTLS.CA: "PEM"},
		"https://localhost/till": {config.AdminAddr: "https://localhost/till/"},
	} {
		if got := env.URL(config.AdminAddr, config.DefaultAdminAddr); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
