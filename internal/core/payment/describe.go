package payment

import (
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
)

// Describe returns the fact as a sentence without its full stop. It is empty for a fact that only links ids or gives a time,
// or whose amount is zero.
func (f Fact) Describe(format money.Formatter) string {
	if describe := kinds[f.Kind].describe; describe != nil {
		return describe(f, format)
	}
	return ""
}

var stageVerbs = map[Stage]string{
	StagePending: "is pending", StageAuthorized: "was authorized", StageSucceeded: "succeeded",
	StageFailed: "failed", StageCancelled: "was cancelled",
	StageInquiry: "is at the inquiry stage", StageOpen: "is open", StageWon: "was won", StageLost: "was lost",
}

func sentence(text string) func(Fact, money.Formatter) string {
	return func(Fact, money.Formatter) string { return text }
}

func withAmount(pattern string) func(Fact, money.Formatter) string {
	return func(f Fact, format money.Formatter) string {
		if f.Amount == 0 {
			return ""
		}
		return fmt.Sprintf(pattern, format(f.Amount, f.Currency))
	}
}

func withStage(subject string) func(Fact, money.Formatter) string {
	return func(f Fact, format money.Formatter) string {
		if f.Amount == 0 {
			return subject + " " + stageVerbs[f.Stage]
		}
		return subject + " of " + format(f.Amount, f.Currency) + " " + stageVerbs[f.Stage]
	}
}

func describeAttempt(f Fact, format money.Formatter) string {
	text := withStage("The payment")(f, format)
	if f.Captured > 0 && f.Captured != f.Amount {
		text += ", with " + format(f.Captured, f.Currency) + " captured"
	}
	return text
}

func describeReservation(f Fact, _ money.Formatter) string {
	return "The order is reserved for it until " + time.UnixMicro(f.At).UTC().Format("2 Jan, 15:04")
}

func describeLink(f Fact, _ money.Formatter) string {
	if f.Stage == StagePending {
		return "The provider has yet to say how " + f.ID + " is paid"
	}
	return "The provider has said how " + f.ID + " is paid"
}

func describeClearance(f Fact, _ money.Formatter) string {
	switch f.Stage {
	case StagePending:
		return "Its money counts once the provider's review accepts it"
	case StageSucceeded:
		return "The provider's review accepted it"
	default:
		return "The provider gives it back, so it pays for nothing"
	}
}

func describeUnsignedFailure(f Fact, _ money.Formatter) string {
	if f.Stage == StageOpen {
		return "An unsigned call says that the payment failed after it had succeeded"
	}
	return "The provider's API says that the payment did not fail"
}

func describeStuck(f Fact, _ money.Formatter) string {
	if f.Stage == "" {
		return "The payment is no longer stuck"
	}
	return "The payment is stuck: the provider's API gives no final result"
}
