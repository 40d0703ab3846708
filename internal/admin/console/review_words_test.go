package console

import (
	"os"
	"regexp"
	"testing"

	"github.com/tillwire/tillwire/internal/core/order"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestEveryCauseAndReasonHasATitleAndAdvice(t *testing.T) {
	source, err := os.ReadFile("../../core/order/cause.go")
	Must(t, err)
	var codes []string
	for _, match := range regexp.MustCompile(`CauseCode = "(\w+)"`).FindAllSubmatch(source, -1) {
		codes = append(codes, string(match[1]))
	}
	True(t, "the causes were found", len(codes) > len(order.Reasons))
	for _, reason := range order.Reasons {
		codes = append(codes, string(reason))
	}
	for _, code := range codes {
		True(t, code+" is explained", reviewKinds[code].Title != "" && reviewKinds[code].Advice != "")
	}
}
