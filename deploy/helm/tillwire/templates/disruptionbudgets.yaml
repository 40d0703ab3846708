{{- range $component := list "ingest" "processor" }}
{{- $this := dict "root" $ "component" $component }}
{{- $budget := (get $.Values $component).podDisruptionBudget }}
{{- if $budget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "tillwire.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: {{ toJson $budget.maxUnavailable }}
  {{- /* No pod is ready during a Kafka outage, which would otherwise block every node drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "tillwire.selector" $this | nindent 6 }}
{{- end }}
{{- end }}
