{{- define "toolyard.nodeEnv" -}}
- { name: TOOLYARD_HUB_URL, value: "http://{{ include "toolyard.name" . }}:8090" }
- { name: TOOLYARD_HUB_NODE_ID, value: {{ quote .Values.node.id }} }
{{ include "toolyard.secretVariable" (dict "root" . "name" "TOOLYARD_HUB_TOKEN" "key" "node-token") }}
{{- end -}}

{{- with .Values.node }}
{{- if .enabled }}
{{ include "toolyard.service" (dict
  "root" $
  "component" "node"
  "suffix" "node"
  "values" .
  "args" (concat (list "serve" "mcp" "--tools" .tools "--write-dir" "/workspace") .args)
  "env" (include "toolyard.nodeEnv" $)
  "files" (dict "config.yaml" (toYaml .settings))
  "fixed" .settings
  "lasting" "/workspace"
) }}
{{- end }}
{{- end }}
