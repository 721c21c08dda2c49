{{- define "toolyard.policy" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "toolyard.metadata" (dict "root" .root "component" .component "suffix" .component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "toolyard.selector" . | nindent 6 }}
{{- end -}}

{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $policy := . }}
{{- $peers := dict }}
{{- range list "gateway" "worker" "node" "redis" }}
{{- $labels := include "toolyard.selector" (dict "root" $ "component" .) | fromYaml }}
{{- $_ := set $peers . (dict "podSelector" (dict "matchLabels" $labels)) }}
{{- end }}
{{- /* A rule with no peers would let everyone in. */}}
{{- $metrics := ternary list (list (dict "from" .monitors "ports" (list (dict "port" 9090)))) (empty .monitors) }}
{{- $clients := dict "ports" (list (dict "port" 8090)) }}
{{- if .clients }}
{{- $_ := set $clients "from" (concat .clients (list $peers.gateway $peers.node)) }}
{{- end }}
{{ include "toolyard.policy" (dict "root" $ "component" "gateway") }}
  policyTypes: [Ingress]
  ingress: {{ append $metrics $clients | toJson }}
---
{{ include "toolyard.policy" (dict "root" $ "component" "redis") }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ list $peers.gateway $peers.worker | toJson }}
      ports: [{ port: 6379 }]
{{- range $component, $needs := dict "worker" (list $peers.redis 6379) "node" (list $peers.gateway 8090) }}
---
{{ include "toolyard.policy" (dict "root" $ "component" $component) }}
  policyTypes: [Ingress, Egress]
  ingress: {{ toJson $metrics }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- /* A Redis of your own, and its sentinels, could be anywhere. */}}
    {{- if and (eq $component "worker") $.Values.redis.externalSecret }}
    - ports: [{ port: 6379 }, { port: 26379 }]
    {{- else }}
    - ports: [{ port: {{ last $needs }} }]
      to: [{{ first $needs | toJson }}]
      {{- end }}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: "2000::/3" }
    {{- with $policy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
