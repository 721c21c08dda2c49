{{- if not .Values.existingSecret }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "toolyard.name" .)).data | default dict }}
{{- range list "secret-key" "admin-token" "client-token" "node-token" "redis-password" "redis-worker-password" }}
{{- $_ := set $data . (get $data . | default (randAlphaNum 48 | b64enc)) }}
{{- end }}
{{- $next := get $data "next-secret-key" }}
{{- $previous := get $data "previous-secret-key" }}
{{- if eq .Values.keyRotation "prepare" }}
{{- if $previous }}{{ fail "The last key rotation is not over. Upgrade with keyRotation=finish first." }}{{ end }}
{{- $_ := set $data "next-secret-key" ($next | default (randAlphaNum 48 | b64enc)) }}
{{- else if eq .Values.keyRotation "switch" }}
{{- /* The retired key comes back if the rotation was finished too early. */}}
{{- $old := ternary (get $data "secret-key") ($previous | default (get $data "retired-secret-key")) (not (empty $next)) }}
{{- if not $old }}{{ fail "There is no key to switch to. Upgrade with keyRotation=prepare first." }}{{ end }}
{{- $_ := set $data "previous-secret-key" $old }}
{{- $_ := set $data "secret-key" ($next | default (get $data "secret-key")) }}
{{- $_ := unset $data "next-secret-key" }}
{{- else if eq .Values.keyRotation "finish" }}
{{- if $next }}{{ fail "The new key is not in use yet. Upgrade with keyRotation=switch first." }}{{ end }}
{{- if $previous }}{{ $_ := set $data "retired-secret-key" $previous }}{{ end }}
{{- $_ := unset $data "previous-secret-key" }}
{{- end }}
{{- range $which := list "" "next-" "previous-" }}
{{- $_ := unset $data (print $which "worker-key") }}
{{- with get $data (print $which "secret-key") }}
{{- $_ := set $data (print $which "worker-key") (b64dec . | printf "toolyard-worker-key:%s" | sha256sum | b64enc) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "toolyard.metadata" (dict "root" .) | nindent 2 }}
  # Redis's volume outlasts the release, and is of no use without the key.
  annotations: { helm.sh/resource-policy: keep }
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
