{{/* Templates that take a "component" are given (dict "root" $ "component" NAME). */}}

{{/* 45 characters leave room for the longest suffix, "-processor-metrics". */}}
{{- define "tillwire.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-tillwire" .Release.Name) (contains "tillwire" .Release.Name) -}}
{{- $name | trunc 45 | trimSuffix "-" -}}
{{- end -}}

{{- define "tillwire.name" -}}
{{ include "tillwire.fullname" .root }}-{{ .component }}
{{- end -}}

{{- define "tillwire.selector" -}}
app.kubernetes.io/name: tillwire
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end -}}

{{- define "tillwire.labels" -}}
{{ include "tillwire.selector" . }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* The name, namespace and labels of a component's object. */}}
{{- define "tillwire.metadata" -}}
name: {{ include "tillwire.name" . }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "tillwire.labels" . | nindent 2 }}
{{- end -}}
