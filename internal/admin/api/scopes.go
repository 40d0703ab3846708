package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/config"
)

const securityScheme = "token"

type callerKey struct{}

func callerOf(ctx context.Context) auth.Caller {
	caller, _ := ctx.Value(callerKey{}).(auth.Caller)
	return caller
}

// authenticate rejects requests without a valid bearer token, and puts the token's caller in the context.
func (a *API) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		caller, known := a.Tokens.Identify(token)
		if !known || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeProblem(w, http.StatusUnauthorized, "the bearer token is missing or wrong")
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	})
}

// authorize checks the scope that the route declares in the OpenAPI file, before the body is read. A route that
// declares no scope is denied to everyone.
func authorize(api huma.API) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		caller := callerOf(ctx.Context())
		var scope string
		if security := ctx.Operation().Security; len(security) == 1 {
			scope = strings.Join(security[0][securityScheme], " ")
		}
		if !caller.HasScope(config.Scope(scope)) {
			// It fails only if the client has gone.
			_ = huma.WriteErr(api, ctx, http.StatusForbidden, fmt.Sprintf("the token %s lacks the scope %s", caller.Name, scope))
			return
		}
		next(ctx)
	}
}
