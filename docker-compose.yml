# Start it with deploy/compose, which makes the secrets in .env once. See docs/operate/deployment.md.
name: toolyard

x-toolyard: &toolyard
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: ["/tmp:exec"]
  # Longer than drain_timeout.
  stop_grace_period: 35s
  healthcheck:
    test:
      - CMD
      - node
      - --eval
      - 'fetch("http://127.0.0.1:9090/readyz").then(({ ok }) => process.exit(ok ? 0 : 1))'
    interval: 10s
    timeout: 5s
    start_period: 30s

# A company's proxy and certificate authority, which deploy/compose writes from the COMPANY_ settings in .env.
x-network-env: &network-env { path: network.env, required: false }
# With COMPANY_CA_FILE this replaces /etc/ssl/certs. Without it, nothing reads the folder.
x-certificates: &certificates ./deploy/certificates:/etc/${COMPANY_CA_FILE:+ssl/}certs:ro

# Your servers' variables, as NAME=value lines.
x-servers-env: &servers-env
  - *network-env
  - { path: servers.env, required: false }

# Traces are sent only if there is an endpoint. See docs/operate/monitoring.md.
x-tracing: &tracing
  OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
  OTEL_EXPORTER_OTLP_HEADERS: ${OTEL_EXPORTER_OTLP_HEADERS:-}
  OTEL_EXPORTER_OTLP_PROTOCOL: ${OTEL_EXPORTER_OTLP_PROTOCOL:-}
  OTEL_RESOURCE_ATTRIBUTES: ${OTEL_RESOURCE_ATTRIBUTES:-}
  OTEL_TRACES_SAMPLER: ${OTEL_TRACES_SAMPLER:-}
  OTEL_TRACES_SAMPLER_ARG: ${OTEL_TRACES_SAMPLER_ARG:-}

services:
  gateway:
    <<: *toolyard
    build: { context: ., dockerfile: deploy/Dockerfile, target: gateway }
    command: [serve]
    env_file: *servers-env
    environment:
      <<: *tracing
      TOOLYARD_PORT: "8090"
      TOOLYARD_METRICS_PORT: "9090"
      TOOLYARD_PUBLIC_URL: ${TOOLYARD_PUBLIC_URL:-}
      TOOLYARD_MCP_CONFIG: /etc/toolyard/mcp.json
      TOOLYARD_CONFIG: /etc/toolyard/config.yaml
      TOOLYARD_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/compose}@redis:6379
      TOOLYARD_SECRET_KEY: ${TOOLYARD_SECRET_KEY:?run deploy/compose}
      TOOLYARD_SECRET_KEY_NEXT: ${TOOLYARD_SECRET_KEY_NEXT:-}
      TOOLYARD_SECRET_KEY_PREVIOUS: ${TOOLYARD_SECRET_KEY_PREVIOUS:-}
      TOOLYARD_AUDIT_URL: ${TOOLYARD_AUDIT_URL:-}
      TOOLYARD_TOKEN: ${TOOLYARD_TOKEN:?run deploy/compose}
      TOOLYARD_CLIENT_TOKEN: ${TOOLYARD_CLIENT_TOKEN:?run deploy/compose}
      SANDBOX_TOKEN: ${SANDBOX_TOKEN:?run deploy/compose}
    ports: ["127.0.0.1:8090:8090"]
    volumes:
      # The folder, since a mounted file would not follow an editor that replaces it.
      - ./deploy/config:/etc/toolyard:ro
      - *certificates
      - gateway-data:/var/lib/toolyard
    networks: [default, store, audit, nodes]
    depends_on:
      redis: { condition: service_healthy }

  worker:
    <<: *toolyard
    build: { context: ., dockerfile: deploy/Dockerfile, target: worker }
    command: [worker]
    env_file: *servers-env
    environment:
      <<: *tracing
      TOOLYARD_METRICS_PORT: "9090"
      TOOLYARD_CONFIG: /etc/toolyard/config.yaml
      TOOLYARD_REDIS_URL: redis://toolyard-worker:${REDIS_WORKER_PASSWORD:?run deploy/compose}@redis:6379
      TOOLYARD_WORKER_KEY: ${TOOLYARD_WORKER_KEY:?run deploy/compose}
      TOOLYARD_WORKER_KEY_NEXT: ${TOOLYARD_WORKER_KEY_NEXT:-}
      TOOLYARD_WORKER_KEY_PREVIOUS: ${TOOLYARD_WORKER_KEY_PREVIOUS:-}
    volumes:
      - ./deploy/config:/etc/toolyard:ro
      - *certificates
      - worker-data:/var/lib/toolyard
      - worker-cache:/home/toolyard
    networks: [default, store]
    depends_on:
      redis: { condition: service_healthy }

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: >-
      redis-server --port 6379 --dir /data
      --appendonly yes --appendfsync always --maxmemory-policy noeviction
      --requirepass ${REDIS_PASSWORD:?run deploy/compose}
      --user toolyard-worker on ">${REDIS_WORKER_PASSWORD:?run deploy/compose}"
      "~toolyard:work:*" "%R~toolyard.format" "&toolyard:work:*"
      +@string +@hash +@list +@set +@sortedset +@stream +@scripting +@pubsub
      +del +exists +pexpire +pttl +persist +type +ping +info +select -pubsub -script -function
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/compose}
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", -e, ping]
      interval: 2s
      retries: 30
    volumes: [redis-data:/data]
    networks: [store]

  postgres:
    profiles: [postgres]
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: toolyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/compose}
    volumes: [postgres-data:/var/lib/postgresql/data]
    networks: [audit]

  node:
    <<: *toolyard
    profiles: [node]
    build: { context: ., dockerfile: deploy/Dockerfile, target: node }
    command: [serve, mcp, --tools, "read_file,write_file,edit_file,glob,grep,shell", --write-dir, /workspace]
    env_file: [*network-env]
    environment:
      <<: *tracing
      TOOLYARD_METRICS_PORT: "9090"
      TOOLYARD_HUB_URL: http://gateway:8090
      TOOLYARD_HUB_NODE_ID: sandbox
      TOOLYARD_HUB_TOKEN: ${SANDBOX_TOKEN:?run deploy/compose}
    volumes:
      - *certificates
      - node-data:/var/lib/toolyard
      - node-home:/home/toolyard
      - node-workspace:/workspace
    networks: [nodes]
    depends_on:
      gateway: { condition: service_healthy }

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus-data:/prometheus
    networks: [default, nodes]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/compose}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana:/etc/grafana/provisioning:ro
      - grafana-data:/var/lib/grafana

  jaeger:
    profiles: [tracing]
    image: jaegertracing/jaeger:2.10.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]
    networks: [default, nodes]

networks:
  store: { internal: true }
  audit: { internal: true }
  nodes: {}

volumes:
  gateway-data: {}
  worker-data: {}
  worker-cache: {}
  redis-data: {}
  postgres-data: {}
  node-data: {}
  node-home: {}
  node-workspace: {}
  prometheus-data: {}
  grafana-data: {}
