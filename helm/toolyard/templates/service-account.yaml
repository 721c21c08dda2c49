apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "toolyard.metadata" (dict "root" .) | nindent 2 }}
automountServiceAccountToken: false
