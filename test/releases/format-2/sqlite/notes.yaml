version: 0.1.0
writtenAt: 2026-12-31T15:25:40.370Z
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
  admin: ty_DQHwypF65gzNLYKZ5LNxobUCBBQZL1UMWJlbR5JTS4A
  client: ty_qPGzy2807MOTyMKlDyBDJ8Twe9kdsZRO0iOvnZMr5pc
  ada: ty_be833ce107644c66_4wW2kRgqhqsF3OneppP-8jy_xnCWqNvSy05bi4xgMso
  narrow: ty_4080658d8a273b1a_pF0r3kHSq2gYHjuHIbDcE3aZ1hrIUsPw7ccUuZFn8yw
  service: ty_7c7b14ce51ac6b84_bojWIhmsJ5NWDrZwAIY1YZ5MGHDXpnNZlk3QznzjNGI
  revoked: ty_5dffa90449496379_UFjWn4j2lf1EJOxzYql_1ac-nVaDypRz7mJLgdIbwg0
  node: ty_node_LVibgxFzKkWNlYDoMxNZzLck0gvtoX3-QCwpXlRAC8c
cookie: toolyard_session=Da9eaYMED1bYXSSFJzU0132AGXHa1jSf9a9y17LUoMg
session: cbe775ef-e243-44d2-be95-4e6739c95047.v1.uqTuk4lb_mJ-KSGVS27gqAIke7Nn7i86u0RBlrRRoQFv0xaW6vz6mSw
connectedClient:
  client_id: oZHZRsGtb0JSjWFb9CDsEvqdiUmtDuCKv9W-IRQY-rY
  client_secret: DXfd3Q6pO_Ww_ZKJCxo2HIABcR4qH3T--g81b0BkRl1-W2EhDlYwzYc6nW85XYL6k_BsNTNHVP9xgwwCMsUjXg
  access_token: _ReDABHRZdm2oMAFIZ9VJ9-QV1w0LfO7o_CEFWvjz1L
  refresh_token: kkOx0jCTe20rpk1T7EKyFS7b4ean-yKv-GOJrB6IG9t
conversation: ecc92712a2c6c9b0c45ceae4
jobs:
  finished: 09937311267aed4af7460b01
approvals:
  denied: 51dfe6b1bbe130b2
