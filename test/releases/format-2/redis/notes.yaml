version: 0.1.0
writtenAt: 2026-12-31T07:59:41.976Z
serversFile: |-
  {
    "mcpServers": {
      "open": {
        "url": "http://localhost/open"
      },
      "asleep": {
        "url": "http://localhost/asleep"
      },
      "pinned": {
        "url": "http://localhost/pinned",
        "pin_definitions": true
      },
      "keyed": {
        "url": "http://localhost/keyed",
        "headers": {
          "X-Key": "${user:KEY}"
        }
      },
      "docs": {
        "url": "http://localhost/docs"
      }
    }
  }
settings:
  providers:
    local:
      type: openai-compatible
      base_url: http://localhost/v1
      model: small
  tool_discovery:
    mode: deferred
tokens:
  admin: ty_FH9ztb-dJpWyhhntATzzsSz8rXrAtcpxv0HDGKsFcQY
  client: ty_5l3CCSizOUKlKmn7lWrS5FXNVcGgOa720xUnTcHYlnw
  ada: ty_c990c1cf83868ea9_KifyL2sjJ-33QJQVhuMnwn282pdj980p1rvnkUbtLcY
  narrow: ty_281f55996b37db93_kFa8A5Y2EovwJ13lGQQjpIkrXE1zvt9Wum-ukL14a2M
  service: ty_4fa0c25420e6427b_8g65XJlekqXhRpQXcMAacMxvynzdWqsj9_7fh30zxFA
  revoked: ty_a176a4118423d4d6_pGEr2Zt4MRQUQuF2U764SdRibUtE1bKX38FPpj6JNfA
  node: ty_node_sqgWjUZ9m6mTA6NmkokqXcx42g6sFdCwOVk7EAJErJ0
cookie: toolyard_session=TUeJBgIHHre3HTnBoBjVYlIUTfXwOTBqlraiMp4apQc
session: f8256b28-9916-4336-b04d-9b22f444af8e
conversation: 0f4bd011deda5ccf8a899904
jobs:
  finished: 964d2aaa145e1ce007d7597b
  waiting: 1ad5e33fa699844719d2b9ab
approvals:
  denied: d17075df8e3f3d0e
  pending: 112dd77ec5f1aad0
