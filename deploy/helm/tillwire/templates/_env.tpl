{{/*
The secret variables that a component reads, separated by spaces. Ingest faces the internet, so it gets no API key
and no token, and the database only for Payme or Click.
*/}}
{{- define "tillwire.secretVariables" -}}
{{- $config := .root.Values.config -}}
{{- $names := list -}}
{{- $secrets := list -}}
{{- if eq .component "ingest" -}}
  {{- $names = list "TILLWIRE_SEAL_KEYS" -}}
  {{- range $config.endpoints -}}
    {{- $secrets = concat $secrets (.secrets | default list) ((.basic_auth).passwords | default list) -}}
    {{- if has .provider (list "payme" "click") -}}
      {{- $names = append $names "TILLWIRE_DATABASE_URL" -}}
    {{- end -}}
  {{- end -}}
{{- else if eq .component "processor" -}}
  {{- $names = list "TILLWIRE_SEAL_KEYS" "TILLWIRE_DATABASE_URL" "TILLWIRE_ADMIN_TOKEN" -}}
  {{- range $config.endpoints -}}
    {{- with (.api).key_env -}}
      {{- $names = append $names . -}}
    {{- end -}}
  {{- end -}}
  {{- range concat (values ($config.tokens | default dict)) (values ($config.destinations | default dict)) -}}
    {{- $secrets = concat $secrets .secrets -}}
  {{- end -}}
{{- else -}}
  {{- $names = list "TILLWIRE_DATABASE_URL" -}}
{{- end -}}
{{- range $secrets -}}
  {{- $names = append $names .env -}}
{{- end -}}
{{- $names | uniq | join " " -}}
{{- end -}}

{{/* Three quarters of a memory limit, which the schema keeps to Mi or Gi. */}}
{{- define "tillwire.goMemLimit" -}}
{{- $mebibytes := mul (regexFind "^[0-9]+" . | atoi) (ternary 1024 1 (hasSuffix "Gi" .)) -}}
{{- div (mul $mebibytes 3) 4 }}MiB
{{- end -}}

{{- define "tillwire.env" -}}
{{- $values := .root.Values -}}
{{- $own := get $values .component -}}

{{- $plain := dict "GOMEMLIMIT" (include "tillwire.goMemLimit" $own.resources.limits.memory) -}}
{{- if ne .component "migrate" -}}
  {{- $_ := set $plain "TILLWIRE_CONFIG" "/etc/tillwire/tillwire.yaml" -}}
  {{- $_ = set $plain "TILLWIRE_KAFKA_BROKERS" (join "," $values.kafka.brokers) -}}
  {{- $_ = set $plain "TILLWIRE_METRICS_ADDR" ":9180" -}}
{{- end -}}
{{- if eq .component "ingest" -}}
  {{- $_ := set $plain "TILLWIRE_INGEST_ADDR" ":8080" -}}
{{- else if eq .component "processor" -}}
  {{- $_ := set $plain "TILLWIRE_ADMIN_ADDR" ":8081" -}}
{{- end -}}
{{- $plain = mergeOverwrite $plain $values.env $own.env -}}

{{- $refs := dict -}}
{{- range include "tillwire.secretVariables" . | splitList " " -}}
  {{- $_ := set $refs . (get $values.secretKeyRefs . | default (dict "name" $values.existingSecret "key" .)) -}}
{{- end -}}
{{- range $name, $ref := $own.secretEnv -}}
  {{- $_ := set $refs $name $ref -}}
{{- end -}}

{{- range $name, $value := $plain }}
{{- if not (hasKey $refs $name) }}
- name: {{ $name | quote }}
  value: {{ $value | quote }}
{{- end }}
{{- end }}
{{- range $name, $ref := $refs }}
- name: {{ $name | quote }}
  valueFrom:
    secretKeyRef: {name: {{ $ref.name | quote }}, key: {{ $ref.key | quote }}}
{{- end }}
{{- end -}}
