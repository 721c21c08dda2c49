{{- if not .Values.redis.externalSecret }}
{{- $redis := dict "root" . "component" "redis" "suffix" "redis" }}
{{- $workerRights := "~toolyard:work:* %R~toolyard.format &toolyard:work:* +@string +@hash +@list +@set +@sortedset +@stream +@scripting +@pubsub +del +exists +pexpire +pttl +persist +type +ping +info +select -pubsub -script -function" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "toolyard.metadata" $redis | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "toolyard.selector" $redis | nindent 4 }}
  ports:
    - { name: redis, port: 6379, targetPort: redis }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "toolyard.metadata" $redis | nindent 2 }}
spec:
  serviceName: {{ include "toolyard.name" . }}-redis
  replicas: 1
  selector:
    matchLabels:
      {{- include "toolyard.selector" $redis | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "toolyard.selector" $redis | nindent 8 }}
    spec:
      {{- include "toolyard.pod" (dict "root" . "values" .Values.redis "user" 999) | nindent 6 }}
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          command: [redis-server]
          args: {{ concat
            (list "--port" "6379" "--dir" "/data" "--appendonly" "yes" "--appendfsync" "always")
            (list "--maxmemory" .Values.redis.maxMemory "--maxmemory-policy" "noeviction")
            (list "--requirepass" "$(REDISCLI_AUTH)" "--user" "toolyard-worker" "on" ">$(WORKER_PASSWORD)")
            (splitList " " $workerRights) | toJson }}
          env:
            {{- include "toolyard.secretVariable" (dict "root" . "name" "REDISCLI_AUTH" "key" "redis-password") | nindent 12 }}
            {{- include "toolyard.secretVariable" (dict "root" . "name" "WORKER_PASSWORD" "key" "redis-worker-password") | nindent 12 }}
          ports:
            - { name: redis, containerPort: 6379 }
          livenessProbe:
            tcpSocket: { port: redis }
            initialDelaySeconds: 10
          readinessProbe:
            exec: { command: [redis-cli, -p, "6379", -e, ping] }
            periodSeconds: 5
            timeoutSeconds: 3
          resources: {{ toJson .Values.redis.resources }}
          {{- include "toolyard.confinement" . | nindent 10 }}
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        {{- include "toolyard.claim" .Values.redis.persistence | nindent 8 }}
{{- end }}
