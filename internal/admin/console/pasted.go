package console

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tillwire/tillwire/internal/store"
)

// maxSearchBytes is above the longest id, which is that of a local event on a payment.
const maxSearchBytes = 400

// readings returns the ids that a pasted text may stand for, the most literal first. Whatever comes along with an id
// from a mail or a chat may also be a part of it.
func readings(pasted string) []string {
	plain := strings.TrimSpace(strings.Map(plainRune, norm.NFKC.String(pasted)))
	unquoted := strings.TrimFunc(plain, func(r rune) bool { return unicode.IsSpace(r) || r == '`' || unicode.Is(unicode.Quotation_Mark, r) })
	bare := strings.TrimFunc(plain, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	all := []string{pasted, strings.TrimSpace(pasted), plain, unquoted, bare, strings.Join(strings.Fields(bare), "")}
	if page, err := url.Parse(bare); err == nil && page.Host != "" && page.Path != "" { // of a provider's dashboard, or of the console
		all = append(all, page.Query().Get("id"), path.Base(page.Path))
	}
	var ids []string
	for _, id := range all {
		if id != "" && len(id) <= maxSearchBytes && store.IsText(id) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// plainRune drops a character that cannot be seen, and undoes what an editor does to a hyphen.
func plainRune(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Cf, unicode.Cc, unicode.Variation_Selector):
		return -1
	case unicode.Is(unicode.Dash, r):
		return '-'
	default:
		return r
	}
}
