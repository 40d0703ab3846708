package orderstatus_test

import (
	"testing"

	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

func FuzzParse(f *testing.F) {
	hostile.AddJSON(f, `{"id":"e","type":"order.paid","time":"2027-01-05T10:00:00Z","data":{"order_id":"A","sequence":1},"later":[]}`)
	f.Fuzz(func(t *testing.T, value []byte) {
		hostile.EncodingJSON.Check(t, "Parse", len(value), func() { _, _ = orderstatus.Parse(value) })
		if event, err := orderstatus.Parse(value); err == nil {
			True(t, "it has what a consumer goes by", event.ID != "" && event.Data.OrderID != "" && event.Data.Sequence > 0)
		}
	})
}
