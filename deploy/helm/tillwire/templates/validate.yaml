{{- /* The rules that values.schema.json cannot state, or cannot explain. This file renders nothing. */ -}}

{{- if not (or .Values.image.tag .Values.image.digest) -}}
  {{- fail "set image.tag or image.digest" -}}
{{- end -}}

{{- if and .Values.ingress.enabled (not .Values.ingress.host) -}}
  {{- fail "ingress.enabled needs ingress.host" -}}
{{- end -}}

{{- $least := add .Values.processor.preStopSeconds 90 -}}
{{- if lt (int64 .Values.processor.terminationGracePeriodSeconds) $least -}}
  {{- fail (printf "processor.terminationGracePeriodSeconds must be at least %d: preStopSeconds, and 90 for the drain" $least) -}}
{{- end -}}

{{- $read := list -}}
{{- range list "ingest" "processor" -}}
  {{- $read = concat $read (include "tillwire.secretVariables" (dict "root" $ "component" .) | splitList " ") -}}
{{- end -}}
{{- /* Not in the schema, whose error would print the secret. */ -}}
{{- range $read -}}
  {{- if or (regexMatch "^(whsec|whsk|sk|rk)_" .) (not (regexMatch "^[A-Za-z_][A-Za-z0-9_]*$" .)) -}}
    {{- fail "in config, each env and key_env must be the name of a variable, not the secret itself" -}}
  {{- end -}}
{{- end -}}
{{- range $name, $_ := .Values.secretKeyRefs -}}
  {{- if not (has $name $read) -}}
    {{- fail (printf "secretKeyRefs.%s is no variable that the chart or config names; to add one, use secretEnv" $name) -}}
  {{- end -}}
{{- end -}}

{{- $fixed := list "TILLWIRE_CONFIG" "TILLWIRE_KAFKA_BROKERS" "TILLWIRE_INGEST_ADDR" "TILLWIRE_ADMIN_ADDR" "TILLWIRE_METRICS_ADDR" -}}
{{- range $path, $env := dict "env" .Values.env "ingest.env" .Values.ingest.env "processor.env" .Values.processor.env "migrate.env" .Values.migrate.env -}}
  {{- range $name, $_ := $env -}}
    {{- if or (has $name $read) (regexMatch "(PASSWORD|_TLS_KEY|^OTEL_.*_HEADERS)$" $name) -}}
      {{- fail (printf "%s.%s would put a secret in the manifest; use existingSecret, secretKeyRefs or secretEnv" $path $name) -}}
    {{- else if has $name $fixed -}}
      {{- fail (printf "%s.%s is set by the chart" $path $name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
