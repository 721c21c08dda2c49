{{/* Short enough for the longest suffix, which is a pool's. */}}
{{- define "toolyard.name" -}}
{{- ternary .Release.Name (printf "%s-toolyard" .Release.Name) (contains "toolyard" .Release.Name) | trunc 34 | trimSuffix "-" -}}
{{- end -}}

{{- define "toolyard.secret" -}}
{{- .Values.existingSecret | default (include "toolyard.name" .) -}}
{{- end -}}

{{- define "toolyard.publicUrl" -}}
{{- if .Values.publicUrl -}}
{{- .Values.publicUrl -}}
{{- else if .Values.ingress.enabled -}}
{{- printf "%s://%s" (ternary "https" "http" (ne .Values.ingress.tlsSecret "")) .Values.ingress.host -}}
{{- else if (.Values.httpRoute).enabled -}}
{{- printf "https://%s" .Values.httpRoute.host -}}
{{- end -}}
{{- end -}}

{{/* Takes the root, and optionally a component and a pool. */}}
{{- define "toolyard.selector" -}}
app.kubernetes.io/name: toolyard
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .component }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- with .pool }}
toolyard/pool: {{ . | quote }}
{{- end }}
{{- end -}}

{{/* The same, and a suffix for the name. */}}
{{- define "toolyard.metadata" -}}
name: {{ include "toolyard.name" .root }}{{ with .suffix }}-{{ . }}{{ end }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "toolyard.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end -}}
