{{- define "toolyard.gatewayEnv" -}}
{{- $name := include "toolyard.name" . -}}
{{- $inCluster := printf "%s.%s" $name .Release.Namespace -}}
{{- $hosts := list $name $inCluster (printf "%s.svc" $inCluster) (printf "%s.svc.cluster.local" $inCluster) .Values.ingress.host (.Values.httpRoute).host -}}
- { name: TOOLYARD_PORT, value: "8090" }
- { name: TOOLYARD_MCP_CONFIG, value: /etc/toolyard/mcp.json }
- { name: TOOLYARD_PUBLIC_URL, value: {{ include "toolyard.publicUrl" . | quote }} }
- { name: TOOLYARD_ALLOWED_HOSTS, value: {{ concat $hosts (dig "serve" "allowed_hosts" list .Values.settings) | compact | join "," | quote }} }
{{ include "toolyard.redisUrl" (dict "root" . "component" "gateway") }}
{{ include "toolyard.secretVariable" (dict "root" . "name" "TOOLYARD_SECRET_KEY" "key" "secret-key") }}
{{ include "toolyard.secretVariable" (dict "root" . "name" "TOOLYARD_SECRET_KEY_NEXT" "key" "next-secret-key" "optional" true) }}
{{ include "toolyard.secretVariable" (dict "root" . "name" "TOOLYARD_SECRET_KEY_PREVIOUS" "key" "previous-secret-key" "optional" true) }}
{{ include "toolyard.secretVariable" (dict "root" . "name" "TOOLYARD_TOKEN" "key" "admin-token") }}
{{ include "toolyard.secretVariable" (dict "root" . "name" "TOOLYARD_CLIENT_TOKEN" "key" "client-token") }}
{{- with (.Values.audit).externalSecret }}
- name: TOOLYARD_AUDIT_URL
  valueFrom:
    secretKeyRef: { name: {{ . }}, key: url }
{{- end }}
{{- if .Values.node.enabled }}
{{ include "toolyard.secretVariable" (dict "root" . "name" "BUNDLED_NODE_TOKEN" "key" "node-token") }}
{{- end }}
{{- end -}}

{{- range $name, $server := .Values.servers }}
{{- if and $server.command (not (hasKey $.Values.pools ($server.pool | default "default"))) }}
{{- fail (printf "Server %q runs in the pool %q, which is not under `pools`." $name ($server.pool | default "default")) }}
{{- end }}
{{- end }}

{{- $settings := deepCopy .Values.settings }}
{{- if .Values.node.enabled }}
{{- $_ := merge $settings (dict "nodes" (dict .Values.node.id (dict "token" "${BUNDLED_NODE_TOKEN}"))) }}
{{- end }}
{{ include "toolyard.service" (dict
  "root" .
  "component" "gateway"
  "suffix" "gateway"
  "values" .Values.gateway
  "args" (list "serve")
  "env" (include "toolyard.gatewayEnv" .)
  "files" (dict "mcp.json" (toPrettyJson (dict "mcpServers" .Values.servers)) "config.yaml" (toYaml $settings))
  "fixed" (omit $settings "profiles" "nodes" "tool_discovery" "job_timeout" "scripts" "script_limits")
  "lasting" "/var/lib/toolyard"
) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "toolyard.metadata" (dict "root" . "component" "gateway") | nindent 2 }}
spec:
  selector:
    {{- include "toolyard.selector" (dict "root" . "component" "gateway") | nindent 4 }}
  ports:
    - { name: http, port: 8090, targetPort: http }
