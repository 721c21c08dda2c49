version: 0.1.0
writtenAt: 2026-12-31T11:30:53.514Z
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
      },
      "added": {
        "url": "http://localhost/added",
        "headers": {
          "X-Key": "the-servers-key"
        }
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
  admin: ty_yv_0J1tvS7ZNDuH9aUQQl_fYu8h22xDk6rwui35DgKw
  client: ty_zSc8zP3-sI4HXRU6JDB0Cacd2dgLyCJ13iqMD390pb8
  ada: ty_5cd232e711dc0e32_wbxxkoNi5JnIR7U1OdUvtPU8XDA8Cxw7tR9ZGHvEWmM
  narrow: ty_3c49418ad5015736_7DPTloEQHC8RZwu_pA_WsveUI4mQ4AkXXyt8xQ2W9Q4
  service: ty_a5444ee8b4b64211_VqzO147toYvkTZ0UAc7QHxCw1otE0r-6K0n_qV7vsRk
  revoked: ty_da5c3be63a2098e9_2-I5WS3nT1DD-Jwq3SvqY4n1Y1cH4gYDGImmYc3vKsE
  node: ty_node_3RgDtwbIIKOL8-F41sxBO9tYc6ufh6O46cuU-F-0yeM
cookie: toolyard_session=xgoBOQQaRHECl8dUUWVW7mZ4GPdsJoEKTBgpuj67eZU
session: fff5747e-ba2d-4f26-83ea-82e34456819b
conversation: 48b128da10886efe74ddd12b
jobs:
  finished: 8ee85689b60aab06f7471c31
approvals:
  denied: de56afa8484aff07
