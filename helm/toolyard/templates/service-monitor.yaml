{{- if .Values.serviceMonitor.enabled }}
{{- $metrics := dict "root" . "component" "metrics" "suffix" "metrics" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "toolyard.metadata" $metrics | nindent 2 }}
spec:
  clusterIP: None
  # A pod that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    {{- include "toolyard.selector" (dict "root" .) | nindent 4 }}
  ports:
    - { name: metrics, port: 9090, targetPort: metrics }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "toolyard.metadata" $metrics | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "toolyard.selector" $metrics | nindent 6 }}
  endpoints:
    - { port: metrics, interval: {{ .Values.serviceMonitor.interval }} }
{{- end }}
