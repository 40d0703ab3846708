{{- $ingest := dict "root" . "component" "ingest" }}
{{- $processor := dict "root" . "component" "processor" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "tillwire.metadata" $ingest | nindent 2 }}
  annotations:
    {{- toYaml .Values.ingest.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.ingest.service.type }}
  {{- if eq .Values.ingest.service.type "LoadBalancer" }}
  {{- /* Keeps the client's address, by which ingest limits rejected requests. */}}
  externalTrafficPolicy: Local
  {{- end }}
  selector:
    {{- include "tillwire.selector" $ingest | nindent 4 }}
  ports:
    - {name: webhooks, port: {{ int .Values.ingest.service.port }}, targetPort: webhooks}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "tillwire.metadata" $processor | nindent 2 }}
spec:
  type: ClusterIP
  selector:
    {{- include "tillwire.selector" $processor | nindent 4 }}
  ports:
    - {name: admin, port: 8081, targetPort: admin}
