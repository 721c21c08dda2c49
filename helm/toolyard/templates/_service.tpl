{{/*
A Deployment of one of Toolyard's services, with its ConfigMap, volume, disruption budget and autoscaler.
Takes the root, a component, a pool, a suffix, its values, `args`, `env` as YAML, `files` by name,
`fixed` (the settings that need a restart), and where its lasting volume goes as `lasting`.
*/}}
{{- define "toolyard.service" -}}
{{- $name := printf "%s-%s" (include "toolyard.name" .root) .suffix -}}
{{- $image := .root.Values.image -}}
{{- $isGateway := eq .component "gateway" -}}
{{- $persists := dig "persistence" "enabled" false .values -}}
{{- $isSingle := or $persists (eq .component "node") -}}
{{- $scales := and (not $isSingle) .values.autoscaling.enabled -}}
{{- $imageName := printf "%s-%s:%s" $image.repository .component ($image.tag | default .root.Chart.AppVersion) -}}
{{- $authority := include "toolyard.authorityVolume" .root -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "toolyard.metadata" . | nindent 2 }}
data:
  {{- toYaml .files | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "toolyard.metadata" . | nindent 2 }}
spec:
  {{- if not $scales }}
  replicas: {{ ternary 1 .values.replicas $isSingle }}
  {{- end }}
  strategy:
    {{- if $isSingle }}
    # Two could share neither a volume nor a node's token.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
    {{- end }}
  selector:
    matchLabels:
      {{- include "toolyard.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "toolyard.selector" . | nindent 8 }}
      {{- $restartsOn := dict "toolyard/settings" (toJson .fixed | sha256sum) }}
      {{- if and .root.Values.keyRotation (ne .component "node") }}
      {{- $_ := set $restartsOn "toolyard/key-rotation" .root.Values.keyRotation }}
      {{- end }}
      annotations: {{ merge $restartsOn .values.podAnnotations | toJson }}
    spec:
      {{- include "toolyard.pod" (dict "root" .root "values" .values "user" 10001) | nindent 6 }}
      terminationGracePeriodSeconds: {{ add (dig "drain_timeout" 25 .fixed | ceil | int) 15 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "toolyard.selector" . | nindent 14 }}
      {{- if $authority }}
      initContainers:
        - name: certificates
          image: {{ quote $imageName }}
          imagePullPolicy: {{ $image.pullPolicy }}
          command: {{ list "node" "--eval" (include "toolyard.joinCertificates" .) "/authority/ca.crt" "/certificates" | toJson }}
          resources: {{ toJson .values.resources }}
          {{- include "toolyard.confinement" . | nindent 10 }}
          volumeMounts:
            - { name: authority, mountPath: /authority, readOnly: true }
            - { name: certificates, mountPath: /certificates }
      {{- end }}
      containers:
        - name: {{ .component }}
          image: {{ quote $imageName }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args: {{ toJson .args }}
          env:
            - { name: TOOLYARD_HOST, value: {{ quote .root.Values.listenAddress }} }
            - { name: TOOLYARD_METRICS_PORT, value: "9090" }
            - { name: TOOLYARD_LOG_LEVEL, value: {{ .root.Values.logLevel }} }
            - { name: TOOLYARD_CONFIG, value: /etc/toolyard/config.yaml }
            {{- .env | trim | nindent 12 }}
            {{- with include "toolyard.proxyEnv" .root }}
            {{- trim . | nindent 12 }}
            {{- end }}
            {{- with include "toolyard.tracingEnv" .root }}
            {{- trim . | nindent 12 }}
            {{- end }}
            {{- if $authority }}
            {{- include "toolyard.authorityEnv" . | nindent 12 }}
            {{- end }}
            {{- with .values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          envFrom: {{ toJson .values.envFrom }}
          ports:
            - { name: metrics, containerPort: 9090 }
            {{- if $isGateway }}
            - { name: http, containerPort: 8090 }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 6
          {{- if $isGateway }}
          lifecycle:
            # It closes its port on SIGTERM, so the Service is first given time to drop it.
            preStop:
              exec: { command: [sleep, "5"] }
          {{- end }}
          resources: {{ toJson .values.resources }}
          {{- include "toolyard.confinement" . | nindent 10 }}
          volumeMounts:
            # The whole folder, since a subPath would not follow the ConfigMap.
            - { name: config, mountPath: /etc/toolyard, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            - { name: home, mountPath: /home/toolyard }
            - { name: lasting, mountPath: {{ .lasting }} }
            {{- if ne .lasting "/var/lib/toolyard" }}
            - { name: data, mountPath: /var/lib/toolyard }
            {{- end }}
            {{- if $authority }}
            # git and curl look here, whatever the variables say.
            - { name: certificates, mountPath: /etc/ssl/certs, readOnly: true }
            {{- end }}
      volumes:
        {{- if $authority }}
        - {{ $authority }}
        - { name: certificates, emptyDir: {} }
        {{- end }}
        - { name: config, configMap: { name: {{ $name }} } }
        - { name: tmp, emptyDir: {} }
        - { name: home, emptyDir: { sizeLimit: {{ .values.cacheSize | default "64Mi" }} } }
        {{- if $persists }}
        - { name: lasting, persistentVolumeClaim: { claimName: {{ $name }} } }
        {{- else }}
        - { name: lasting, emptyDir: {} }
        {{- end }}
        {{- if ne .lasting "/var/lib/toolyard" }}
        - { name: data, emptyDir: {} }
        {{- end }}
{{- if $persists }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "toolyard.metadata" . | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  {{- include "toolyard.claim" .values.persistence | nindent 2 }}
{{- end }}
{{- if not $isSingle }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "toolyard.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "toolyard.selector" . | nindent 6 }}
{{- end }}
{{- if $scales }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "toolyard.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }} }
  minReplicas: {{ .values.autoscaling.minReplicas }}
  maxReplicas: {{ .values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ .values.autoscaling.cpuPercent }} }
{{- end }}
{{- end -}}
