package paypal

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tillwire/tillwire/internal/provider"
)

// A tokenTransport adds an OAuth token to each request, which it keeps until it expires or is refused.
type tokenTransport struct {
	next        *http.Client
	credentials clientcredentials.Config

	mu    sync.Mutex
	token *oauth2.Token
}

func newTokenTransport(next *http.Client, baseURL, clientID, secret string) *tokenTransport {
	return &tokenTransport{next: next, credentials: clientcredentials.Config{
		ClientID: clientID, ClientSecret: secret, TokenURL: baseURL + "/v1/oauth2/token", AuthStyle: oauth2.AuthStyleInHeader,
	}}
}

// RoundTrip is for requests without a body.
func (t *tokenTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	var token *oauth2.Token
	for range 2 { // PayPal can revoke a token before it expires
		if token, err = t.tokenOtherThan(request.Context(), token); err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		token.SetAuthHeader(request)
		if response, err = t.next.Transport.RoundTrip(request); !errors.Is(err, provider.StatusError(http.StatusUnauthorized)) {
			break
		}
	}
	return response, err
}

func (t *tokenTransport) tokenOtherThan(ctx context.Context, refused *oauth2.Token) (*oauth2.Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.token == refused {
		t.token = nil
	}
	token, err := oauth2.ReuseTokenSource(t.token, t.credentials.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, t.next))).Token()
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("get a token: %w", failure.Err)
	} else if err != nil { // the library's error quotes the response
		return nil, errors.New("get a token: the answer holds none; check api.client_id and api.base_url")
	}
	t.token = token
	return token, nil
}
