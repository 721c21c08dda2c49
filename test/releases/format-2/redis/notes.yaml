version: 0.1.0
writtenAt: 2026-12-31T07:26:50.931Z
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
  admin: ty_7UeXQR5ukQbl8iTudwYwFme8PL2NP71RVk-mR_O28ew
  client: ty_E1YweeYX5DKk--_ovE2DBagQew8-jWvZyB0ZwTPxAEk
  ada: ty_65feb8fbe7fa2d09_pdP861QzM3xHgIHlE_gHDbGu_0G8ZZUP1tavKLvXPmE
  narrow: ty_03910823185acc22_frugER9gV9cRZ1fQgIOKtZpSsaFPRzu4nVZocYmEwnI
  service: ty_dc60d9e901155a81_o1BkHJpbffY2l1HnKb_0fEkZp3Ph4fAryw52nWRJmxU
  revoked: ty_c903508ad092b66d_0O3_JxijQjK_Y5vN2wzakIlHVOt7-BpZeYr4KR88wik
  node: ty_node_cbAIuYLKvSOUYNvZ3-ddJVJvX0t8mBIJ3sSbyvFi7Oc
cookie: toolyard_session=yOodKOElR0Tf6uLFbK8NN6lX5TH1lMI7tN4A39aU5_s
session: 94af4c51-2155-4255-9ade-97255ff7959d
conversation: 16ea25ed0370ebf7eb75268b
jobs:
  finished: 38077a499ce3ff4bbc491da0
  waiting: c4129e847bcc62829b320333
approvals:
  denied: 99edf6b0bd85d9a8
  pending: 9d093f9b64b9863a
