package e2e

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const namedTokens = `
tokens:
  support: {scopes: [read], secrets: [{env: SUPPORT}]}
  shop: {scopes: [Register], secrets: [{env: SHOP}]}
  dana: {scopes: [operate], secrets: [{env: DANA}, {env: RETIRED, not_after: 2020-01-01T00:00:00Z}]}
`

func tokenOf(name string) string { return "the-test-token-of-" + name }

func (s *system) withTokens() *system {
	s.Config += namedTokens
	for _, name := range []string{"support", "shop", "dana", "retired"} {
		s.Env[strings.ToUpper(name)] = tokenOf(name)
	}
	return s
}

func TestEveryAdminRouteDeclaresAScopeAndHoldsToIt(t *testing.T) {
	s := newSystem(t).withTokens()
	s.startProcessor()
	changes := map[string]string{
		"register-order": "register", "register-orders": "register", "cancel-order": "register", "set-refundable": "register",
		"reconcile-order": "operate", "resolve-review": "operate", "attach-review": "operate", "attach-payment": "operate",
		"resume-partition": "operate", "resend-parked": "operate", "amend-order": "register",
		"retry-deliveries": "operate", "skip-delivery": "operate", "pause-destination": "operate", "resume-destination": "operate",
		"acknowledge-gap": "operate", "acknowledge-quarantined": "operate", "import-orders": "operate", "look-up-orders": "read",
		"reconcile-payment": "operate", "look-up-payments": "read", "resolve-reviews": "operate",
	}
	var description struct {
		Paths map[string]map[string]struct {
			OperationID string
			Security    []map[string][]string
		}
	}
	Must(t, json.Unmarshal(readSchema(t, "openapi.yaml"), &description))
	for path, operations := range description.Paths {
		for method, operation := range operations {
			want := changes[operation.OperationID]
			if method == "get" {
				want = "read"
			}
			if len(operation.Security) != 1 || want == "" || strings.Join(operation.Security[0]["token"], " ") != want {
				t.Fatalf("%s declares %v, want the scope %q", operation.OperationID, operation.Security, want)
			}
			status := func(token string) int {
				url := s.API.BaseURL + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")
				return call(t, strings.ToUpper(method), url, http.Header{"Authorization": {"Bearer " + token}}, nil).status
			}
			for name, scope := range map[string]string{"support": "read", "shop": "register", "dana": "operate"} {
				got := status(tokenOf(name))
				True(t, name+" is known to "+operation.OperationID, got != http.StatusUnauthorized)
				Equal(t, name+" may not "+operation.OperationID, got == http.StatusForbidden, want != "read" && want != scope)
			}
			False(t, "the admin token may not "+operation.OperationID, status(s.API.Token) == http.StatusForbidden)
			Equal(t, "a retired secret at "+operation.OperationID, status(tokenOf("retired")), http.StatusUnauthorized)
		}
	}
}

func TestANamedTokenDecidesUnderItsOwnName(t *testing.T) {
	s := newSystem(t).withTokens().start()
	s.register("A")
	s.send("hmac", part("A", "1", 4900))
	dana := admin.Client{BaseURL: s.API.BaseURL, Token: tokenOf("dana")}
	decided, err := dana.ResolveReview(t.Context(), s.review("A"), admin.Resolution{Action: "accept", Remark: admin.Remark{By: "someone else"}})
	Must(t, err)
	Equal(t, "the author", decided.Decision.By, "dana")
}
