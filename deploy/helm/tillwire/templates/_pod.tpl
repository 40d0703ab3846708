{{/* What the pods of ingest, the processor and the migration share. */}}

{{- define "tillwire.podLabels" -}}
{{- $own := get .root.Values .component -}}
{{- merge (include "tillwire.selector" . | fromYaml) $own.podLabels | toYaml -}}
{{- end -}}

{{- define "tillwire.podSpec" -}}
{{- $values := .root.Values -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- with $values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- range $key := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
volumes:
  {{- if ne .component "migrate" }}
  - name: config
    configMap: {name: {{ include "tillwire.fullname" .root }}-config}
  {{- end }}
  {{- range $i, $name := concat $values.secretMounts (get $values .component).secretMounts | uniq }}
  - name: secret-{{ $i }}
    secret: {secretName: {{ $name | quote }}}
  {{- end }}
{{- end -}}

{{- define "tillwire.container" -}}
{{- $values := .root.Values -}}
{{- $own := get $values .component -}}
name: {{ .component }}
image: "{{ $values.image.repository }}{{ with $values.image.tag }}:{{ . }}{{ end }}{{ with $values.image.digest }}@{{ . }}{{ end }}"
imagePullPolicy: {{ $values.image.pullPolicy }}
env:
  {{- include "tillwire.env" . | trim | nindent 2 }}
resources:
  {{- toYaml $own.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  {{- if ne .component "migrate" }}
  - {name: config, mountPath: /etc/tillwire, readOnly: true}
  {{- end }}
  {{- range $i, $name := concat $values.secretMounts $own.secretMounts | uniq }}
  - {name: secret-{{ $i }}, mountPath: /etc/tillwire-secrets/{{ $name }}, readOnly: true}
  {{- end }}
{{- end -}}
