version: 0.1.0
writtenAt: 2026-12-26T12:47:58.604Z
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
  admin: ty_8kEftnOAPbEb7KJE9DZaR2J0u4l13TjZswLrxip4fMc
  client: ty_cHpMwHL_ZhWtcpRZxLRIY5v6lztusakyMDkDExPupbU
  ada: ty_1d46e79615f1a408_fPhbtFBl_BCz346qINediBfOxdUFYdFQKa5D9FPfFhQ
  narrow: ty_59ca1dc72e65d78e_wzuiQp0jK9tDiotl0nmt-flDHo6NwmWt1yy4EqSjhig
  service: ty_bc22cee0ed2a70e1_WmqM9VO2bXomVEyHimxvct8P5id4-DQ5gBWnOpbiNA8
  revoked: ty_b1d601244a7971b0_QDYCiJn3xGkYrL40ZnfX-UeeItdgEsX_yKxlYsEWgec
  node: ty_node_vQUgQAjZA8HBEysB0l7h0RpPlccKg8zJoLBdPrwPwcw
cookie: toolyard_session=vwTCLP8wbn_ZmtBjqPbbtIhBuRYf4A_I0Bh1tElD4TM
session: 2dd86bb6-b9f4-44ab-8335-58aa5ad9627c
conversation: fff6e1cec0ee32bd9ca054c4
jobs:
  finished: 57c1f97b3a38794b0b06f521
approvals:
  denied: cccfa0df3eadf6f4
