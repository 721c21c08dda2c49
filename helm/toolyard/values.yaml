image:
  # The images are <repository>-gateway, -worker and -node. Build them from deploy/Dockerfile.
  repository: toolyard
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The entries of mcp.json, by name. Changes apply with no restart. Write secrets as ${VAR}.
servers: {}

# config.yaml. Changes to profiles, nodes, tool_discovery, job_timeout, scripts and script_limits apply
# with no restart.
settings:
  # A server's first start downloads it.
  discovery_timeout: 120
  drain_timeout: 25

# Where clients reach the gateway. The default is the Ingress's host, or else the HTTPRoute's with https.
publicUrl: ""
# Use "::" on an IPv6 cluster.
listenAddress: 0.0.0.0
logLevel: info

# A Secret of your own, with the keys that docs/operate/kubernetes.md lists. With none, they are generated once.
existingSecret: ""

# To rotate the secret key, upgrade three times: with prepare, switch and finish. See docs/operate/kubernetes.md.
keyRotation: ""

gateway:
  replicas: 2
  autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 6, cpuPercent: 70 }
  # The variables of HTTP servers, and of the settings.
  env: []
  envFrom: []
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# What each pool has, unless it says otherwise.
worker:
  replicas: 2
  autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 10, cpuPercent: 70 }
  concurrency: 16
  # The variables of the pool's stdio servers. Each of those gets only what its entry names.
  env: []
  envFrom: []
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { memory: 4Gi }
  # For the downloads of npx and uvx. Each server has caches of its own.
  cacheSize: 5Gi
  # Makes it a single replica, whose ${TOOLYARD_WORKSPACE} and ${TOOLYARD_USER_DIR} last.
  persistence: { enabled: false, size: 5Gi, storageClass: "" }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Pools of workers, by the name that a server gives as its "pool". `default` runs the rest.
pools:
  default: {}

# A reverse node in the cluster, whose shell and files are in /workspace.
node:
  enabled: false
  id: sandbox
  tools: read_file,write_file,edit_file,glob,grep,shell
  # More flags for `toolyard serve mcp`, such as [--shell-allow, "git status"].
  args: []
  # Its own config.yaml, as for a guardian.
  settings: {}
  env: []
  envFrom: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 2Gi }
  cacheSize: 5Gi
  persistence: { enabled: false, size: 10Gi, storageClass: "" }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

redis:
  # A Secret with the keys `url` and `worker-url`, for a Redis of your own. With none, one is bundled.
  externalSecret: ""
  image: redis:7.4-alpine
  # Past this, Redis refuses writes. Keep it well under the memory limit.
  maxMemory: 600mb
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
  persistence: { size: 4Gi, storageClass: "" }
  nodeSelector: {}
  tolerations: []
  affinity: {}

audit:
  # A Secret whose key `url` names a PostgreSQL for the audit log. With none, the log is kept in Redis.
  externalSecret: ""

ingress:
  enabled: false
  className: ""
  host: ""
  # The Secret with the host's certificate.
  tlsSecret: ""
  # These are ingress-nginx's. Another controller needs its own for the same.
  annotations:
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-body-size: 16m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"

# A route for the Gateway API, whose Gateway holds the certificate.
httpRoute:
  enabled: false
  host: ""
  # The Gateway, such as [{ name: public, namespace: gateways, sectionName: https }].
  parentRefs: []
  # This covers a whole stream or tunnel, so 0s turns it off. Use "" if your controller has no route timeouts.
  timeout: 0s
  annotations: {}

# OpenTelemetry traces, from gateways, workers and the node.
tracing:
  # A collector's OTLP/HTTP address, such as http://otel-collector.monitoring.svc:4318. Empty turns tracing off.
  # A private address also needs a rule in networkPolicy.extraEgress.
  endpoint: ""
  # Or http/json.
  protocol: http/protobuf
  # For a collector that needs credentials, a Secret whose key `headers` holds name=value pairs, joined by commas.
  headersSecret: ""
  # The share of new traces that are kept. A client that sends a traceparent decides for its own.
  sampleRatio: 1
  # Such as { deployment.environment.name: production }.
  resourceAttributes: {}

# A company's proxy for outgoing HTTP and HTTPS, for gateways, workers and the node.
proxy:
  # Such as http://proxy.example.com:3128. A private address also needs a rule in networkPolicy.extraEgress.
  url: ""
  # For a URL with a password, a Secret with the key `url`.
  existingSecret: ""
  # Hosts to reach directly. Loopback and the cluster's own names always are.
  noProxy: []

# A private certificate authority, which is trusted beside the public ones. Name a ConfigMap or a Secret.
certificateAuthority:
  configMap: ""
  secret: ""
  # The key that holds its PEM certificates.
  key: ca.crt

networkPolicy:
  enabled: true
  # Who may reach the gateway, as NetworkPolicy peers. Empty means anyone.
  clients: []
  # Who may read the metrics.
  monitors:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  # Workers and the node reach DNS, their part of Toolyard, and public addresses. These rules add to that.
  extraEgress: []

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
