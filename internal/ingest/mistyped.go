package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

const (
	maxPathBytes = 400
	// A part of a path is shown if at most so many of its bytes differ from a known word. The rest could be a secret.
	typoBytes, typoBytesNearSecrets = 15, 3
	hidden                          = "…"
)

var plainSegment = regexp.MustCompile(`^[\w .{}:-]*$`)

// mistypedPath returns what is safe to store of a path that names no endpoint. It returns "" unless the path looks meant for
// Tillwire, since scanners try paths all day.
func mistypedPath(path string, endpoints endpoint.Set) string {
	if len(path) > maxPathBytes || !strings.HasPrefix(path, "/") {
		return ""
	}
	segments := strings.Split(path[1:], "/")
	isName := func(segment string) bool {
		return endpoints[strings.ToLower(segment)] != nil || endpoints[segment] != nil
	}
	isPrefix := func(segment string) bool { return strings.Contains(strings.ToLower(segment), "hook") }
	last := slices.IndexFunc(segments, func(segment string) bool { return isName(segment) || isPrefix(segment) })
	if last < 0 || last > 2 {
		return ""
	}
	if !isName(segments[last]) {
		last++ // the name's place
	}
	allowed := typoBytes
	for _, e := range endpoints {
		if e.HasSecretPath() {
			allowed = typoBytesNearSecrets
		}
	}
	words := append(endpoints.Names(), "webhooks")
	for i, segment := range segments {
		if i > last && strings.Join(segments[i:], "/") != "" {
			return "/" + strings.Join(segments[:i], "/") + "/" + hidden
		}
		if !plainSegment.MatchString(segment) || !slices.ContainsFunc(words, func(word string) bool { return differing(segment, word) <= allowed }) {
			segments[i] = hidden
		}
	}
	return "/" + strings.Join(segments, "/")
}

// differing counts the bytes of a segment between the start and the end that it shares with a word, in any letter case.
func differing(segment, word string) int {
	segment, word = strings.ToLower(segment), strings.ToLower(word)
	for segment != "" && word != "" && segment[0] == word[0] {
		segment, word = segment[1:], word[1:]
	}
	for segment != "" && word != "" && segment[len(segment)-1] == word[len(word)-1] {
		segment, word = segment[:len(segment)-1], word[:len(word)-1]
	}
	return len(segment)
}
