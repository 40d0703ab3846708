package payme

import (
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
)

const maxEchoBytes = 100

// A call is one verified request.
type call struct {
	*adapter
	desk   provider.Desk
	params gjson.Result
}

// ChangePassword is not among the methods: keys come from the environment, which a call cannot change.
var methods = map[string]func(call, context.Context) (provider.JSON, error){
	"CheckPerformTransaction": call.checkPerform,
	"CreateTransaction":       call.create,
	"PerformTransaction":      call.perform,
	"CancelTransaction":       call.cancel,
	"CheckTransaction":        call.check,
	"GetStatement":            call.statement,
	"SetFiscalData":           call.setFiscalData,
}

func (a *adapter) Answer(ctx context.Context, desk provider.Desk, body []byte) (provider.Reply, error) {
	result, err := a.dispatch(ctx, desk, body)
	if no, ok := errors.AsType[*failure](err); ok {
		return provider.Reply{Body: refusal(body, no), Code: no.Code}, nil
	} else if err != nil {
		return provider.Reply{}, err
	}
	return provider.Reply{Body: envelope(body).Object("result", result).Bytes()}, nil
}

func (a *adapter) dispatch(ctx context.Context, desk provider.Desk, body []byte) (provider.JSON, error) {
	if !utf8.Valid(body) || !json.Valid(body) { // which also bounds the depth
		return nil, fail(codeNotJSON, "")
	}
	name := gjson.GetBytes(body, "method").Str
	if name == "" || len(name) > maxEchoBytes {
		return nil, fail(codeBadRequest, "method")
	}
	method := methods[name]
	if method == nil {
		return nil, fail(codeNoMethod, name)
	}
	params := gjson.GetBytes(body, "params")
	if !params.IsObject() {
		return nil, fail(codeBadRequest, "params")
	}
	return method(call{adapter: a, desk: desk, params: params}, ctx)
}

var refusalCodes = map[provider.Refusal]int{
	provider.NotPost:     codeNotPost,
	provider.Malformed:   codeBadRequest,
	provider.Unauthentic: codeUnauthorized,
	provider.Unavailable: codeInternal,
}

func (*adapter) Refuse(why provider.Refusal, body []byte) []byte {
	return refusal(body, fail(refusalCodes[why], ""))
}

func refusal(request []byte, no *failure) []byte {
	answer := envelope(request)
	answer["error"], _ = json.Marshal(no) // its message is JSON that this package made
	return answer.Bytes()
}

// envelope starts an answer with the request's id, or null where that cannot be read.
func envelope(request []byte) provider.JSON {
	answer := provider.JSON{"id": json.RawMessage("null")}.Text("jsonrpc", "2.0")
	id := gjson.GetBytes(request, "id")
	if (id.Type == gjson.Number || id.Type == gjson.String) && len(id.Raw) <= maxEchoBytes && gjson.Valid(id.Raw) && utf8.ValidString(id.Raw) {
		answer["id"] = json.RawMessage(id.Raw)
	}
	return answer
}
