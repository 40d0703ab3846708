{{- if .Values.ingress.enabled }}
{{- $this := dict "root" . "component" "ingest" }}
{{- $ingress := .Values.ingress }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "tillwire.metadata" $this | nindent 2 }}
  annotations:
    {{- toYaml $ingress.annotations | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - hosts: [{{ $ingress.host | quote }}]
      secretName: {{ . | quote }}
  {{- end }}
  rules:
    - host: {{ $ingress.host | quote }}
      http:
        paths:
          - path: /webhooks
            pathType: Prefix
            backend:
              service:
                name: {{ include "tillwire.name" $this }}
                port: {name: webhooks}
{{- end }}
