package stripe_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var stagesByType = map[string]payment.Stage{
	"payment_intent.created": payment.StagePending, "payment_intent.processing": payment.StagePending,
	"payment_intent.requires_action": payment.StagePending, "payment_intent.amount_capturable_updated": payment.StageAuthorized,
	"payment_intent.succeeded": payment.StageSucceeded, "payment_intent.payment_failed": payment.StageFailed,
	"payment_intent.canceled": payment.StageCancelled, "charge.captured": payment.StageSucceeded, "charge.failed": payment.StageFailed,
}

// Payloads that others captured from Stripe are theirs to license, so the repository has none. Point
// TILLWIRE_PUBLIC_PAYLOADS at a directory that has some, in two-decimal currencies, as stripe/*.json.
func TestPublicPayloads(t *testing.T) {
	dir := os.Getenv("TILLWIRE_PUBLIC_PAYLOADS")
	if dir == "" {
		t.Skip("TILLWIRE_PUBLIC_PAYLOADS is not set")
	}
	paths, err := filepath.Glob(filepath.Join(dir, "stripe", "*.json"))
	Must(t, err)
	True(t, "there are payloads", len(paths) > 0)
	webhook := webhookWith(t, "")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			body, err := os.ReadFile(path)
			Must(t, err)
			var plain struct {
				Type string
				Data struct {
					Object struct {
						Amount   int64
						Total    int64 `json:"amount_total"`
						Currency string
					}
				}
			}
			Must(t, json.Unmarshal(body, &plain))
			read := readOne(t, webhook, strings.NewReplacer(`"livemode": false`, `"livemode": true`, `"livemode":false`, `"livemode":true`).Replace(string(body)))
			if read.Ignored == provider.UnknownType || read.Ignored == provider.OtherAccount {
				False(t, "it is about a payment", slices.Contains(adapterWith(t, "").Types, plain.Type))
				return
			}
			Must(t, read.Report.Validate())
			fact, object := read.Report.Facts[0], plain.Data.Object
			Equal(t, "amount", fact.Amount, object.Amount+object.Total)
			Equal(t, "currency", fact.Currency, strings.ToUpper(object.Currency))
			if want, fixed := stagesByType[plain.Type]; fixed {
				Equal(t, "stage", fact.Stage, want)
			}
		})
	}
}
