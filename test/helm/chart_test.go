//go:build integration

package helm

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	ingest    = "Deployment/tillwire-ingest"
	processor = "Deployment/tillwire-processor"
	migration = "Job/tillwire-migrate"

	podLabels = "spec.template.metadata.labels"
	podSpec   = "spec.template.spec"
	container = podSpec + ".containers.0"
)

func TestTheChartPassesLint(t *testing.T) {
	for _, values := range []string{exampleValues, fullValues} {
		_, err := helm(t, "lint", "--strict", chart, exampleValues, values)
		Must(t, err)
	}
}

func TestOptionalObjectsCanBeLeftOut(t *testing.T) {
	r := render(t, "--set=ingress.enabled=false,migrate.enabled=false,processor.podDisruptionBudget.enabled=false")
	Equal(t, "objects", slices.Sorted(maps.Keys(r)), []string{
		"ConfigMap/tillwire-config", ingest, processor, "PodDisruptionBudget/tillwire-ingest",
		"Service/tillwire-ingest", "Service/tillwire-processor",
	})
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	const secret = "whsec_0123456789abcdefg+/"
	for value, want := range map[string]string{
		"image.repository=":                            "/image/repository",
		"image.tag=":                                   "image.tag or image.digest",
		"existingSecret=":                              "/existingSecret",
		"kafka.brokers={kafka}":                        "/kafka/brokers/0",
		"ingest.replica=3":                             "replica",
		"ingest.resources.limits.memory=1G":            "/ingest/resources/limits/memory",
		"ingest.terminationGracePeriodSeconds=30":      "/ingest/terminationGracePeriodSeconds",
		"processor.preStopSeconds=20":                  "processor.terminationGracePeriodSeconds must be at least 110",
		"processor.service.type=LoadBalancer":          "service",
		"ingress.host=":                                "ingress.enabled needs ingress.host",
		"env.TILLWIRE_METRICS_ADDR=:1":                 "env.TILLWIRE_METRICS_ADDR is set by the chart",
		"secretKeyRefs.A.name=a,secretKeyRefs.A.key=a": "secretKeyRefs.A is no variable",

		"env.STRIPE_WEBHOOK_SECRET=" + secret:               "env.STRIPE_WEBHOOK_SECRET would put a secret in the manifest",
		"ingest.env.TILLWIRE_KAFKA_SASL_PASSWORD=" + secret: "would put a secret in the manifest",
		"env.OTEL_EXPORTER_OTLP_HEADERS=" + secret:          "would put a secret in the manifest",
		"config.endpoints.stripe.secrets[0]=" + secret:      "/config/endpoints/stripe/secrets/0",
		"config.endpoints.stripe.secrets[0].env=" + secret:  "must be the name of a variable",
	} {
		t.Run(value, func(t *testing.T) {
			_, err := helm(t, "template", chart, exampleValues, "--set", value)
			if err == nil {
				t.Fatal("the chart took it")
			}
			Contains(t, "the error", err.Error(), want)
			NotContains(t, "the error", err.Error(), secret)
		})
	}
}

func TestAChangeOfConfigRollsThePodsAndScalingDoesNot(t *testing.T) {
	before, scaled, changed := render(t), render(t, "--set=ingest.replicas=3"), render(t, "--set=config.log_level=debug")
	for _, name := range []string{ingest, processor} {
		template := before.get(t, name, "spec.template").Raw
		Equal(t, name+" after scaling", scaled.get(t, name, "spec.template").Raw, template)
		True(t, name+" has a new pod template", changed.get(t, name, "spec.template").Raw != template)
	}
}

func TestEachPodGetsOnlyItsOwnSecrets(t *testing.T) {
	secrets := func(r release, name string) string {
		return joined(r.get(t, name, container+".env.#(valueFrom)#.name"))
	}
	Equal(t, "ingest with only Stripe", secrets(render(t), ingest), "STRIPE_WEBHOOK_SECRET TILLWIRE_SEAL_KEYS")

	r := render(t, fullValues)
	Equal(t, "ingest", secrets(r, ingest),
		"ADYEN_HMAC_KEY ADYEN_PASSWORD PAYME_KEY STRIPE_WEBHOOK_SECRET STRIPE_WEBHOOK_SECRET_OLD TILLWIRE_DATABASE_URL TILLWIRE_SEAL_KEYS")
	Equal(t, "the processor", secrets(r, processor),
		"SHOP_SECRET SHOP_TOKEN STRIPE_API_KEY TILLWIRE_ADMIN_TLS_KEY TILLWIRE_ADMIN_TOKEN TILLWIRE_DATABASE_URL TILLWIRE_SEAL_KEYS")
	Equal(t, "the migration", secrets(r, migration), "TILLWIRE_DATABASE_URL")
	Equal(t, "ingest's volumes", joined(r.get(t, ingest, podSpec+".volumes.#.name")), "config")
}

func TestBothServicesCanBeGivenTheVariablesForTracing(t *testing.T) {
	const headers = "secretEnv.OTEL_EXPORTER_OTLP_HEADERS"
	r := render(t, "--set-string=env.OTEL_TRACES_SAMPLER_ARG=0.01",
		"--set=ingest."+headers+".name=otlp,ingest."+headers+".key=headers,processor."+headers+".name=otlp,processor."+headers+".key=headers")
	for _, service := range []string{ingest, processor} {
		env := r.get(t, service, "spec.template.spec.containers.0.env")
		Equal(t, "the ratio", env.Get(`#(name=="OTEL_TRACES_SAMPLER_ARG").value`).Str, "0.01")
		Equal(t, "the headers' Secret", env.Get(`#(name=="OTEL_EXPORTER_OTLP_HEADERS").valueFrom.secretKeyRef.name`).Str, "otlp")
	}
}

func TestEveryPodIsRestricted(t *testing.T) {
	r := render(t, fullValues)
	for _, name := range []string{ingest, processor, migration} {
		for path, want := range map[string]string{
			podSpec + ".automountServiceAccountToken":               "false",
			podSpec + ".securityContext.runAsNonRoot":               "true",
			podSpec + ".securityContext.seccompProfile.type":        "RuntimeDefault",
			container + ".securityContext.allowPrivilegeEscalation": "false",
			container + ".securityContext.readOnlyRootFilesystem":   "true",
			container + ".securityContext.capabilities.drop":        `["ALL"]`,
		} {
			Equal(t, name+" "+path, r.get(t, name, path).String(), want)
		}
	}
}

func TestGoMemLimitFollowsTheMemoryLimit(t *testing.T) {
	r := render(t, "--set=processor.resources.limits.memory=2Gi")
	const value = container + `.env.#(name=="GOMEMLIMIT").value`
	Equal(t, "the default", r.get(t, ingest, value).Str, "384MiB")
	Equal(t, "of 2Gi", r.get(t, processor, value).Str, "1536MiB")
}

func TestOnlyWebhooksAreExposed(t *testing.T) {
	r := render(t, fullValues, "--set=ingest.service.type=LoadBalancer")
	var exposed []string
	for name, object := range r {
		if strings.HasPrefix(name, "Service/") && object.Get("spec.type").Str != "ClusterIP" {
			exposed = append(exposed, name+" "+joined(object.Get("spec.ports.#.targetPort")))
		}
	}
	Equal(t, "exposed ports", exposed, []string{"Service/tillwire-ingest webhooks"})
	Equal(t, "routes", r.get(t, "Ingress/tillwire-ingest", "spec.rules.#.http.paths.#.[path,backend.service.name]").Raw,
		`[[["/webhooks","tillwire-ingest"]]]`)
}

func TestEachSelectorFindsOnlyItsOwnService(t *testing.T) {
	r := render(t, fullValues)
	for _, name := range []string{"tillwire-ingest", "tillwire-processor"} {
		for object, path := range map[string]string{
			"Deployment/" + name:           "spec.selector.matchLabels",
			"PodDisruptionBudget/" + name:  "spec.selector.matchLabels",
			"Service/" + name:              "spec.selector",
			"Service/" + name + "-metrics": "spec.selector",
		} {
			Equal(t, "the pods of "+object, r.selected(r.get(t, object, path), podLabels), []string{"Deployment/" + name})
		}
		monitored := r.selected(r.get(t, "ServiceMonitor/"+name, "spec.selector.matchLabels"), "metadata.labels")
		Equal(t, "what is monitored", monitored, []string{"Service/" + name + "-metrics"})
	}
}

func TestTheAlertsAreThoseOfPrometheusAndFindTheirLabels(t *testing.T) {
	r := render(t, fullValues)
	rules := r.get(t, "PrometheusRule/tillwire-rules", "spec")
	Equal(t, "the rules", rules.Value(), readYAML(t, "../../deploy/prometheus/rules.yml").Value())
	for _, name := range []string{"tillwire-ingest", "tillwire-processor"} {
		relabelings := r.get(t, "ServiceMonitor/"+name, "spec.endpoints.0.relabelings")
		Contains(t, "the rules", rules.Raw, `up{job=\"`+relabelings.Get(`#(targetLabel=="job").replacement`).Str+`\"}`)
		Equal(t, "the target label that is dropped", relabelings.Get(`#(action=="labeldrop").regex`).Str, "endpoint")
	}
}
