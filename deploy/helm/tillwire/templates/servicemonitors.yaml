{{- if .Values.serviceMonitor.enabled }}
{{- range $component := list "ingest" "processor" }}
{{- $this := dict "root" $ "component" $component }}
{{- $metrics := dict "root" $ "component" (printf "%s-metrics" $component) }}
---
{{- /* A Service of its own, so that a load balancer for ingest does not publish the metrics. */}}
apiVersion: v1
kind: Service
metadata:
  {{- include "tillwire.metadata" $metrics | nindent 2 }}
spec:
  type: ClusterIP
  clusterIP: None
  {{- /* The alerts matter most while no pod is ready. */}}
  publishNotReadyAddresses: true
  selector:
    {{- include "tillwire.selector" $this | nindent 4 }}
  ports:
    - {name: metrics, port: 9180, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "tillwire.name" $this }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- merge (include "tillwire.labels" $this | fromYaml) $.Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "tillwire.selector" $metrics | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ $.Values.serviceMonitor.interval }}
      relabelings:
        {{- /* The rules look for these job names. */}}
        - {action: replace, targetLabel: job, replacement: tillwire-{{ $component }}}
        {{- /* The operator's label "endpoint" would rename Tillwire's own to "exported_endpoint". */}}
        - {action: labeldrop, regex: endpoint}
{{- end }}
{{- end }}
