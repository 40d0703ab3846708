apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tillwire.metadata" (dict "root" . "component" "config") | nindent 2 }}
data:
  tillwire.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
