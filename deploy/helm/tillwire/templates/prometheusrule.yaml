{{- if .Values.prometheusRule.enabled }}
{{- $this := dict "root" . "component" "rules" }}
{{- $rules := .Files.Get "files/rules.yml" | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "tillwire.name" $this }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "tillwire.labels" $this | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  groups:
    {{- required "files/rules.yml must be a symbolic link to deploy/prometheus/rules.yml" $rules.groups | toYaml | nindent 4 }}
{{- end }}
