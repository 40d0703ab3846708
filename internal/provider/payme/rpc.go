package payme

import (
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const maxEchoBytes = 100

// A call is one verified request.
type call struct {
	*adapter
	txns   provider.TxnStore
	params gjson.Result
}

// ChangePassword is not among the methods: keys come from the environment, which a call cannot change.
var methods = map[string]func(call, context.Context) (provider.Reply, error){
	"CheckPerformTransaction": call.checkPerform,
	"CreateTransaction":       call.create,
	"PerformTransaction":      call.perform,
	"CancelTransaction":       call.cancel,
	"CheckTransaction":        call.check,
	"GetStatement":            call.statement,
	"SetFiscalData":           call.setFiscalData,
}

func (a *adapter) Handle(ctx context.Context, txns provider.TxnStore, body []byte) (provider.Reply, error) {
	reply, err := withFailure(a.dispatch(ctx, txns, body))
	if err != nil {
		return provider.Reply{}, err
	}
	return provider.Reply{Body: envelope(body, reply), Code: reply.Code}, nil
}

// dispatch runs a call's method. A method's reply holds only the result or the error, without the envelope.
func (a *adapter) dispatch(ctx context.Context, txns provider.TxnStore, body []byte) (provider.Reply, error) {
	if jsonfield.DeeperThan(body, jsonfield.MaxDepth) || !utf8.Valid(body) || !json.Valid(body) {
		return provider.Reply{}, fail(codeNotJSON, "")
	}
	name := gjson.GetBytes(body, "method").Str
	if name == "" || len(name) > maxEchoBytes {
		return provider.Reply{}, fail(codeBadRequest, "method")
	}
	method := methods[name]
	if method == nil {
		return provider.Reply{}, fail(codeNoMethod, name)
	}
	params := gjson.GetBytes(body, "params")
	if !params.IsObject() {
		return provider.Reply{}, fail(codeBadRequest, "params")
	}
	return method(call{adapter: a, txns: txns, params: params}, ctx)
}

func success[T any](result T) (provider.Reply, error) {
	body, err := json.Marshal(result)
	return provider.Reply{Body: body}, err
}

// withFailure turns an error that is a [failure] into its reply.
func withFailure(reply provider.Reply, err error) (provider.Reply, error) {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.reply(), nil
	}
	return reply, err
}

var rejectionCodes = map[provider.Rejection]int{
	provider.NotPost:         codeNotPost,
	provider.Malformed:       codeBadRequest,
	provider.Unauthenticated: codeUnauthorized,
	provider.Unavailable:     codeInternal,
}

func reject(why provider.Rejection, body []byte) []byte {
	return envelope(body, fail(rejectionCodes[why], "").reply())
}

// envelope makes the JSON-RPC response. It has the request's id, or null where that cannot be read.
func envelope(request []byte, reply provider.Reply) []byte {
	response := struct {
		Error   json.RawMessage `json:"error,omitempty"`
		ID      json.RawMessage `json:"id"`
		Version string          `json:"jsonrpc"`
		Result  json.RawMessage `json:"result,omitempty"`
	}{Version: "2.0", Result: reply.Body}
	if reply.Code != 0 {
		response.Result, response.Error = nil, reply.Body
	}
	id := gjson.GetBytes(request, "id")
	if (id.Type == gjson.Number || id.Type == gjson.String) && len(id.Raw) <= maxEchoBytes && gjson.Valid(id.Raw) && utf8.ValidString(id.Raw) {
		response.ID = json.RawMessage(id.Raw)
	}
	body, _ := json.Marshal(response) // each part is valid JSON
	return body
}
