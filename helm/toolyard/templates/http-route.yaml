{{- with .Values.httpRoute }}
{{- if .enabled }}
{{- if not .parentRefs }}
{{- fail "httpRoute.parentRefs is needed. It names the Gateway that the route attaches to." }}
{{- end }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "toolyard.metadata" (dict "root" $) | nindent 2 }}
  annotations: {{ .annotations | default dict | toJson }}
spec:
  parentRefs: {{ toJson .parentRefs }}
  hostnames: [{{ required "httpRoute.host is needed" .host | quote }}]
  rules:
    - matches:
        - path: { type: PathPrefix, value: / }
      backendRefs:
        - { name: {{ include "toolyard.name" $ }}, port: 8090 }
      {{- /* An upgrade with --reuse-values lacks this chart's defaults. */}}
      {{- with dig "timeout" "0s" . }}
      timeouts: { request: {{ . }}, backendRequest: {{ . }} }
      {{- end }}
{{- end }}
{{- end }}
