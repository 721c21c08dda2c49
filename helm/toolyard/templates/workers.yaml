{{- define "toolyard.workerEnv" -}}
{{ include "toolyard.redisUrl" (dict "root" . "component" "worker") }}
{{ include "toolyard.secretVariable" (dict "root" . "name" "TOOLYARD_WORKER_KEY" "key" "worker-key") }}
{{ include "toolyard.secretVariable" (dict "root" . "name" "TOOLYARD_WORKER_KEY_NEXT" "key" "next-worker-key" "optional" true) }}
{{ include "toolyard.secretVariable" (dict "root" . "name" "TOOLYARD_WORKER_KEY_PREVIOUS" "key" "previous-worker-key" "optional" true) }}
{{- end -}}

{{- /* A server with no sandbox can read its worker's files, so these hold only what a worker uses. */}}
{{- $settings := pick .Values.settings "discovery_timeout" "drain_timeout" }}
{{- range $pool, $own := .Values.pools }}
{{- $values := mergeOverwrite (deepCopy $.Values.worker) ($own | default dict) }}
---
{{ include "toolyard.service" (dict
  "root" $
  "component" "worker"
  "pool" $pool
  "suffix" (printf "worker-%s" $pool)
  "values" $values
  "args" (list "worker" "--pool" $pool "--concurrency" (toString (int $values.concurrency)))
  "env" (include "toolyard.workerEnv" $)
  "files" (dict "config.yaml" (toYaml $settings))
  "fixed" $settings
  "lasting" "/var/lib/toolyard"
) }}
{{- end }}
