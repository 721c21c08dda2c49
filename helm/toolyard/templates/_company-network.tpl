{{/* The variables for a company's proxy. Takes the root. Some programs read only one case, so both are set. */}}
{{- define "toolyard.proxyEnv" -}}
{{- $proxy := .Values.proxy | default dict -}}
{{- if and $proxy.url $proxy.existingSecret -}}
{{- fail "Set either proxy.url or proxy.existingSecret, not both." -}}
{{- else if contains "@" ($proxy.url | default "") -}}
{{- fail "proxy.url has a password, which every pod's spec would show. Put the URL in a Secret, and name that in proxy.existingSecret." -}}
{{- else if and $proxy.url (not (regexMatch "^https?://." $proxy.url)) -}}
{{- fail "proxy.url must start with http:// or https://." -}}
{{- else if or $proxy.url $proxy.existingSecret -}}
{{- range list "HTTPS_PROXY" "https_proxy" "HTTP_PROXY" "http_proxy" }}
- name: {{ . }}
  {{- if $proxy.url }}
  value: {{ quote $proxy.url }}
  {{- else }}
  valueFrom:
    secretKeyRef: { name: {{ $proxy.existingSecret }}, key: url }
  {{- end }}
{{- end }}
{{- $name := include "toolyard.name" . }}
{{- $own := list "localhost" "127.0.0.1" "::1" $name (printf "%s.%s" $name .Release.Namespace) (printf "%s-redis" $name) ".svc" ".cluster.local" }}
{{- range list "NO_PROXY" "no_proxy" }}
- { name: {{ . }}, value: {{ concat $own ($proxy.noProxy | default list) | join "," | quote }} }
{{- end }}
{{- end -}}
{{- end -}}

{{/* The volume that holds a private certificate authority, or nothing. Takes the root. */}}
{{- define "toolyard.authorityVolume" -}}
{{- with .Values.certificateAuthority -}}
{{- $items := list (dict "key" (.key | default "ca.crt") "path" "ca.crt") -}}
{{- if and .configMap .secret -}}
{{- fail "Set either certificateAuthority.configMap or certificateAuthority.secret, not both." -}}
{{- else if .configMap -}}
{{- dict "name" "authority" "configMap" (dict "name" .configMap "items" $items) | toJson -}}
{{- else if .secret -}}
{{- dict "name" "authority" "secret" (dict "secretName" .secret "items" $items) | toJson -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{- define "toolyard.authorityEnv" -}}
- { name: NODE_EXTRA_CA_CERTS, value: /etc/ssl/certs/private-ca.crt }
- { name: SSL_CERT_FILE, value: /etc/ssl/certs/ca-certificates.crt }
- { name: REQUESTS_CA_BUNDLE, value: /etc/ssl/certs/ca-certificates.crt }
{{- end -}}

{{/*
SSL_CERT_FILE and REQUESTS_CA_BUNDLE replace the public roots, so this joins those and the private authority
in one file. The gateway's image has no roots but Node's. A private key beside the certificates is left out.
*/}}
{{- define "toolyard.joinCertificates" -}}
const fs = require("node:fs");
const [authority, folder] = process.argv.slice(1);
const own = fs.readFileSync(authority, "utf8").match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g)?.join("\n");
if (!own) throw new Error("certificateAuthority holds no PEM certificate.");
const system = "/etc/ssl/certs/ca-certificates.crt";
const roots = fs.existsSync(system) ? [fs.readFileSync(system, "utf8")] : require("node:tls").rootCertificates;
fs.writeFileSync(folder + "/private-ca.crt", own);
fs.writeFileSync(folder + "/ca-certificates.crt", [...roots, own].join("\n"));
{{- end -}}
