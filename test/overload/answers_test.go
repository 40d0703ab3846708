package main

import (
	"net/http"
	"testing"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestEachKindOfWrongAnswerFails(t *testing.T) {
	good := answer{status: http.StatusServiceUnavailable, saysWhen: true}
	Must(t, answers{good}.judge("good", good.status))
	for name, all := range map[string]answers{
		"nothing sent":   nil,
		"another status": {good, {status: http.StatusOK}},
		"cut off":        {good, {status: noAnswer}},
		"no Retry-After": {good, {status: good.status}},
		"late":           {good, {status: good.status, saysWhen: true, took: 2 * latestAnswer}},
	} {
		True(t, name+" fails", all.judge(name, good.status) != nil)
	}
}
