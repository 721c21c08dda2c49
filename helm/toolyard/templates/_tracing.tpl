{{/* The variables that export traces. Takes the root. An upgrade with --reuse-values may lack these values. */}}
{{- define "toolyard.tracingEnv" -}}
{{- $tracing := .Values.tracing | default dict -}}
{{- if $tracing.endpoint -}}
- { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote $tracing.endpoint }} }
- { name: OTEL_EXPORTER_OTLP_PROTOCOL, value: {{ $tracing.protocol | default "http/protobuf" | quote }} }
- { name: OTEL_TRACES_SAMPLER, value: parentbased_traceidratio }
- { name: OTEL_TRACES_SAMPLER_ARG, value: {{ dig "sampleRatio" 1 $tracing | quote }} }
{{- $attributes := list (printf "k8s.namespace.name=%s" .Release.Namespace) }}
{{- range $name, $value := $tracing.resourceAttributes }}
{{- $attributes = append $attributes (printf "%s=%s" $name (urlquery $value | replace "+" "%20")) }}
{{- end }}
- { name: OTEL_RESOURCE_ATTRIBUTES, value: {{ join "," $attributes | quote }} }
{{- with $tracing.headersSecret }}
- name: OTEL_EXPORTER_OTLP_HEADERS
  valueFrom:
    secretKeyRef: { name: {{ . }}, key: headers }
{{- end }}
{{- end -}}
{{- end -}}
