{{/* What every pod has. Takes the root, its values and a user id. */}}
{{- define "toolyard.pod" -}}
serviceAccountName: {{ include "toolyard.name" .root }}
automountServiceAccountToken: false
# A Service named toolyard would otherwise set TOOLYARD_PORT to a URL.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ .user }}
  runAsGroup: {{ .user }}
  fsGroup: {{ .user }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
imagePullSecrets: {{ toJson .root.Values.image.pullSecrets }}
nodeSelector: {{ toJson .values.nodeSelector }}
tolerations: {{ toJson .values.tolerations }}
affinity: {{ toJson .values.affinity }}
{{- end -}}

{{- define "toolyard.confinement" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end -}}

{{/* Takes the root, a variable's name and a key of the Secret. */}}
{{- define "toolyard.secretVariable" -}}
- name: {{ .name }}
  valueFrom:
    secretKeyRef: { name: {{ include "toolyard.secret" .root }}, key: {{ .key }}, optional: {{ .optional | default false }} }
{{- end -}}

{{/* Takes the root, and "gateway" or "worker" as the component. */}}
{{- define "toolyard.redisUrl" -}}
{{- $isWorker := eq .component "worker" -}}
{{- with .root.Values.redis.externalSecret -}}
- name: TOOLYARD_REDIS_URL
  valueFrom:
    secretKeyRef: { name: {{ . }}, key: {{ ternary "worker-url" "url" $isWorker }} }
{{- else -}}
# No server can be given a variable whose name starts like this.
{{ include "toolyard.secretVariable" (dict "root" .root "name" "TOOLYARD_REDIS_URL_PASSWORD" "key" (ternary "redis-worker-password" "redis-password" $isWorker)) }}
- name: TOOLYARD_REDIS_URL
  value: redis://{{ ternary "toolyard-worker" "" $isWorker }}:$(TOOLYARD_REDIS_URL_PASSWORD)@{{ include "toolyard.name" .root }}-redis:6379
{{- end -}}
{{- end -}}

{{- define "toolyard.claim" -}}
accessModes: [ReadWriteOnce]
resources:
  requests: { storage: {{ .size }} }
{{- with .storageClass }}
storageClassName: {{ . }}
{{- end }}
{{- end -}}
