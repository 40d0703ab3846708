{{- range $component := list "ingest" "processor" }}
{{- $this := dict "root" $ "component" $component }}
{{- $own := get $.Values $component }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tillwire.metadata" $this | nindent 2 }}
spec:
  replicas: {{ int $own.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "tillwire.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "tillwire.podLabels" $this | nindent 8 }}
      annotations:
        {{- /* The services read their config once, so a change must replace the pods. */}}
        {{- merge (dict "checksum/config" (toYaml $.Values.config | sha256sum)) $own.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "tillwire.podSpec" $this | nindent 6 }}
      terminationGracePeriodSeconds: {{ int $own.terminationGracePeriodSeconds }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tillwire.selector" $this | nindent 14 }}
        {{- end }}
      containers:
        - {{ include "tillwire.container" $this | indent 10 | trim }}
          command: [{{ $component }}]
          args: [--config, /etc/tillwire/tillwire.yaml]
          ports:
            {{- if eq $component "ingest" }}
            - {name: webhooks, containerPort: 8080}
            {{- else }}
            - {name: admin, containerPort: 8081}
            {{- end }}
            - {name: metrics, containerPort: 9180}
          {{- /* No startup probe: /healthz answers at once, also during a migration or an outage of a server. */}}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            {{- /* /readyz waits 2 seconds for Kafka and PostgreSQL. */}}
            timeoutSeconds: 3
            failureThreshold: 3
          {{- with $own.preStopSeconds }}
          lifecycle:
            preStop:
              sleep: {seconds: {{ int . }}}
          {{- end }}
{{- end }}
