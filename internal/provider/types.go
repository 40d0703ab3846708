package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
)

// A TypeFilter knows which event types an adapter understands, and which of them an endpoint accepts.
type TypeFilter map[string]Ignored

// NewTypeFilter accepts the configured types, or all known ones if there are none. A configured type that
// is not known is most likely a typing mistake that would drop payments, so it is an error.
func NewTypeFilter(endpoint config.Endpoint, known, configured []string) (TypeFilter, error) {
	filter := TypeFilter{}
	for _, name := range known {
		filter[name] = ""
		if len(configured) > 0 {
			filter[name] = DisabledType
		}
	}
	for i, name := range configured {
		at := slices.IndexFunc(known, func(known string) bool { return strings.EqualFold(known, name) })
		if at < 0 {
			return nil, endpoint.Require(fmt.Sprintf("event_types[%d]", i), false,
				fmt.Sprintf("is %q, which is none of: %s", name, strings.Join(known, ", ")))
		}
		filter[known[at]] = ""
	}
	return filter, nil
}

// Ignores returns why events of a type are ignored, or nothing if they are accepted.
func (f TypeFilter) Ignores(eventType string) Ignored {
	if reason, known := f[eventType]; known {
		return reason
	}
	return UnknownType
}
