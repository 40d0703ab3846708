package export

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tillwire/tillwire/internal/config"
)

const (
	disabledVariable = "OTEL_SDK_DISABLED"
	exporterVariable = "OTEL_TRACES_EXPORTER"
	samplerVariable  = "OTEL_TRACES_SAMPLER"
	ratioVariable    = "OTEL_TRACES_SAMPLER_ARG"
	// Each of the exporter's variables has a form for all signals, and one for traces that overrides it.
	generalPrefix = "OTEL_EXPORTER_OTLP_"
	tracesPrefix  = "OTEL_EXPORTER_OTLP_TRACES_"

	defaultEndpoint = "http://localhost:4318"
)

// Settings are the variables that Tillwire reads itself. The SDK would replace a wrong value by its default, such as a
// mistyped ratio by 1, and would log a malformed header with its secret.
type Settings struct {
	URL     *url.URL
	Ratio   float64
	headers map[string]string
}

// ReadSettings returns nil if tracing is off. Its errors quote no URL and no header.
func ReadSettings(env config.Env) (*Settings, error) {
	exporter := strings.ToLower(env.Get(exporterVariable))
	switch {
	case strings.EqualFold(env.Get(disabledVariable), "true"), exporter == "none",
		exporter == "" && !env.Has(variable(env, "ENDPOINT")),
		strings.EqualFold(env.Get(samplerVariable), "always_off"):
		return nil, nil
	case exporter != "" && exporter != "otlp":
		return nil, fmt.Errorf("%s is %.40q; Tillwire supports otlp and none", exporterVariable, exporter)
	}
	var s Settings
	var problems [4]error
	s.URL, problems[0] = readURL(env)
	s.Ratio, problems[1] = readRatio(env)
	s.headers, problems[2] = readHeaders(env)
	problems[3] = checkProtocol(env)
	if err := errors.Join(problems[:]...); err != nil {
		return nil, err
	}
	return &s, nil
}

// variable returns the form of an exporter's variable that applies.
func variable(env config.Env, suffix string) string {
	if env.Has(tracesPrefix + suffix) {
		return tracesPrefix + suffix
	}
	return generalPrefix + suffix
}

func readURL(env config.Env) (*url.URL, error) {
	name := variable(env, "ENDPOINT")
	text, err := env.Lookup(name)
	if err != nil {
		return nil, err
	}
	target, err := url.Parse(cmp.Or(text, defaultEndpoint))
	switch {
	case err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https":
		return nil, fmt.Errorf("%s is no http or https URL, such as http://collector:4318", name)
	case target.User != nil || target.RawQuery != "":
		return nil, fmt.Errorf("%s has a user or a query, which would not be sent; put credentials in %sHEADERS", name, generalPrefix)
	}
	target.Path = cmp.Or(target.Path, "/")
	if !strings.HasPrefix(name, tracesPrefix) {
		return target.JoinPath("v1/traces"), nil
	}
	return target, nil
}

func readRatio(env config.Env) (float64, error) {
	switch sampler := strings.ToLower(env.Get(samplerVariable)); strings.TrimPrefix(sampler, "parentbased_") {
	case "", "always_on":
		return 1, nil
	case "always_off":
		return 0, nil
	case "traceidratio":
		text := env.Or(ratioVariable, "1")
		if ratio, err := strconv.ParseFloat(text, 64); err == nil && ratio >= 0 && ratio <= 1 {
			return ratio, nil
		}
		return 0, fmt.Errorf("%s is %.40q; it must be a number from 0 to 1, such as 0.01", ratioVariable, text)
	default:
		return 0, fmt.Errorf("%s is %.40q; Tillwire supports always_on, always_off and traceidratio, each also after parentbased_", samplerVariable, sampler)
	}
}

// readHeaders checks both variables, because the SDK parses even the one that is overridden.
func readHeaders(env config.Env) (headers map[string]string, _ error) {
	for _, name := range []string{generalPrefix + "HEADERS", tracesPrefix + "HEADERS"} {
		if !env.Has(name) {
			continue
		}
		items, err := env.List(name)
		if err != nil {
			return nil, err
		}
		headers = map[string]string{}
		for i, item := range items {
			key, escaped, paired := strings.Cut(item, "=")
			value, err := url.PathUnescape(escaped)
			key, value = strings.TrimSpace(key), strings.TrimSpace(value)
			if !paired || err != nil || !httpguts.ValidHeaderFieldName(key) || !httpguts.ValidHeaderFieldValue(value) {
				return nil, fmt.Errorf("%s: item %d is not NAME=VALUE with a percent-encoded value", name, i+1)
			}
			headers[key] = value
		}
	}
	return headers, nil
}

func checkProtocol(env config.Env) error {
	name := variable(env, "PROTOCOL")
	switch protocol := env.Get(name); protocol {
	case "", "http/protobuf", "http/json":
		return nil
	default:
		return fmt.Errorf("%s is %.40q; Tillwire supports http/protobuf and http/json, which a collector serves on port 4318", name, protocol)
	}
}
