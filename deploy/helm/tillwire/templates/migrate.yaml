{{- if .Values.migrate.enabled }}
{{- $this := dict "root" . "component" "migrate" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "tillwire.metadata" $this | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  {{- /* A migration gives up after 2 seconds if a long query holds its table, so it needs retries. */}}
  backoffLimit: 6
  template:
    metadata:
      labels:
        {{- include "tillwire.podLabels" $this | nindent 8 }}
      annotations:
        {{- toYaml .Values.migrate.podAnnotations | nindent 8 }}
    spec:
      {{- include "tillwire.podSpec" $this | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{ include "tillwire.container" $this | indent 10 | trim }}
          command: [tillwire]
          args: [migrate]
{{- end }}
