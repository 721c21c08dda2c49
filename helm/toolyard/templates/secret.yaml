{{- if not .Values.existingSecret }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "toolyard.name" .)).data | default dict }}
{{- range list "secret-key" "admin-token" "client-token" "node-token" "redis-password" "redis-worker-password" }}
{{- $_ := set $data . (get $data . | default (randAlphaNum 48 | b64enc)) }}
{{- end }}
{{- $_ := set $data "worker-key" (get $data "secret-key" | b64dec | printf "toolyard-worker-key:%s" | sha256sum | b64enc) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "toolyard.metadata" (dict "root" .) | nindent 2 }}
  # Redis's volume outlasts the release, and is of no use without the key.
  annotations: { helm.sh/resource-policy: keep }
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
