package schema_test

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/tillwire/tillwire/internal/admin/api"
)

var update = flag.Bool("update", false, "rewrite openapi.yaml from the routes")

func TestOpenAPI_FileIsCurrent(t *testing.T) {
	want, err := api.OpenAPI()
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("openapi.yaml", want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile("openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Error("openapi.yaml is out of date; rewrite it with: go test ./schema -update")
	}
}
