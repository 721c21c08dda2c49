# Every setting, each away from its default.
tool_names:
  separator: "_"
  max_length: 48
  on_invalid: skip
tool_discovery:
  mode: deferred
  strategy: portable
  threshold: 40
  max_active_tools: 100
profiles:
  reviewers:
    allow: ["github/*"]
    deny: ["github/delete_*"]
    approval:
      github/merge_*: prompt
    rate_limit: { calls: 100 }
    filters: { secrets: mask, webhooks: [dlp] }
filter_webhooks:
  dlp: { url: https://dlp.example.com, secret: "${DLP_SECRET}", timeout: 2, inspects: [results] }
auth:
  authorization_server: provider
  client_metadata_documents: false
  oidc:
    issuer: https://id.example.com
    groups:
      - { group: eng, profile: reviewers }
audit:
  retention: 7776000
  arguments: true
discovery_timeout: 12.5
drain_timeout: 5
session_timeout: 900
job_timeout: 7200
job_retention: 600
registry:
  url: https://registry.example.com/mcp/
serve:
  host: localhost
  port: 9000
  public_url: https://tools.example.com
  allowed_hosts:
    - tools.internal
    - devbox:9000
  trusted_proxies: [10.0.0.0/8]
  mcp:
    approval_mode: auto
    pass_env: [GH_TOKEN]
default_provider: local
providers:
  local: { type: openai-compatible, base_url: "http://127.0.0.1:11434/v1", model: qwen3 }
  work:
    type: openai
    api_key_env: WORK_KEY
guardian:
  provider: work
  model: judge
  base_url: https://models.example.com/v1
  policy_path: /etc/policy.txt
  timeout_seconds: 20
  classify_all_shell: true
image:
  provider: work
  model: painter
search:
  fetch_provider: exa_mcp
  exa_mcp:
    api_key: ${EXA_KEY}
  jina:
    base_url: https://reader.example.com
nodes:
  build: { url: "https://build.example.com", token: "${BUILD_TOKEN}" }
  laptop:
    connection: reverse
    token: ${LAPTOP_TOKEN}
    owner: ada
    shared: false
approvals:
  timeout: 120
  webhook:
    url: https://chat.example.com/hook
    secret: ${HOOK_SECRET}
chat:
  max_steps: 5
  timeout: 120
  max_result_characters: 1000
  retention: 3600
