package console

import (
	"slices"
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestAPastedTextIsReadAsItIsAndThenAsTheIDInIt(t *testing.T) {
	for pasted, id := range map[string]string{
		"re_\u200b1\ufeff": "re_1", "\u202are_1\u202c": "re_1", "“re_1”,": "re_1", "\u00a0`re_1`\t": "re_1", "(re_1).": "re_1", "re_\r\n1": "re_1",
		"A\u20111": "A-1", "A–1": "A-1", "Ａ－１": "A-1", "#1001": "1001", `"#1001"`: "#1001", "'a b'": "a b", "«Заказ-1»": "Заказ-1",
		"<https://provider.test/payments/pi_1/?tab=2>": "pi_1", "https://shop.test/console/order?id=A%2F1": "A/1",
	} {
		ids := readings(pasted)
		True(t, pasted+" is read as "+strings.Join(ids, " | "), ids[0] == pasted && slices.Contains(ids, id))
	}
	Equal(t, "the readings of a plain id", len(readings("pi_1")), 1)
	Equal(t, "the readings of what is too long for an id", len(readings(strings.Repeat("a", 401))), 0)
	Equal(t, "the readings of a URL whose id is no text", len(readings("https://provider.test/a%00b")), 1)
}
