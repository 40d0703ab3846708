package console

import "net/http"

// KeepRefreshing has the browser load the health page again in 10 seconds, if its URL asks for that. It is a header and
// goes around every other handler, so that it is also on an error, and on the 503 of a processor that is starting.
func KeepRefreshing(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.URL.Path == Path && r.URL.Query().Get("refresh") != "" {
			w.Header().Set("Refresh", "10")
		}
		next.ServeHTTP(w, r)
	})
}
