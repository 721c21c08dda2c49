version: 0.1.0
writtenAt: 2026-12-31T11:30:55.574Z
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
  admin: ty_BQ2c25rgzcIMkd2ZD-lAtMOqcfw05WSZ-gq9OWX2brI
  client: ty_CFtEeDAExLmtnVimYdAsouRElgnHxJJmYiIBEI1H-ls
  ada: ty_2323185c0a328523_qt1UAU23eJqf49G2CQ_uxfu0vlah6XDma2z8PCYZkzU
  narrow: ty_e76de88401f9893b_BsGGnMpf67rCpjN3WC_uoskm5JxaAGq9dJecBaoFF4s
  service: ty_92082ec6e79b8a2d_tQvNz6KFrQTdn-kZ-YvdGhj2kY9wDj8x_4G7wPqZzH8
  revoked: ty_163eb7f507a9bb51_2BwmrXSihfsK_YETjff6guCvaRcOM48XlttUWMmRo6s
  node: ty_node_csYbsvW3nbYCEWzclzlLu8SDIWRv-X2_qS3JT8UE3Lk
cookie: toolyard_session=rJYqVfJj4cEzcwyKMjg4ywPfOiXN9NRBUlwfAm8mHDY
session: 8ffe0aea-ddb9-413a-94fb-7891ce761883
conversation: 927c31490f7e39f3f63f8e10
jobs:
  finished: 7a127aeb254ce61663e1e8c9
  waiting: f39b1226f2a13e476b01390b
approvals:
  denied: 63daa6ab1dfbeef6
  pending: 8e170dd161eb3c73
