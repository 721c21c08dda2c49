version: 0.1.0
writtenAt: 2026-12-31T15:25:43.503Z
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
  admin: ty_sGETqDc7oihvY8vUlcP_egB0HMJccGc1r1hzV0efCJg
  client: ty_6hvX-08T7Ydbuz9LkGIGRFglAUMd-jotpoLabbqqeD8
  ada: ty_c738e10f58a2d4c3_M_v8cC92Y0qMs93rZmKJ76mMauvAaD451Yn8YhYd854
  narrow: ty_8c78c1e8e8d31d5d_pfV__ONru3HMJMncMJoKEN7XmimKb0isT_fKT12jTKI
  service: ty_3673448635c5596e_fdB54aMDhO9eok_1UMFiq7Hi5Sn8M6vk7JzqV4eLyhA
  revoked: ty_3d1cb5ceb7ac7f80_Njf1cjOX_rayLUxwpS7an16a2L8Tjn9Zc94qQnHx99k
  node: ty_node_b09dQ5KeBoax5-E4BVgu6Don4HrpA5DCGosRkRqQojA
cookie: toolyard_session=e8rVCozrbq_nIJ4-d1yuNgGRlHOJap5O-PI7p5Fjf74
session: 66c5619c-f7aa-4d7f-97bb-e5f446822300.v1.wj5rxOc6fUZy0NX_07ZD7fl-JkTG7cV6a7TtkwLRozG_s4Qe0-T1EHs
connectedClient:
  client_id: nfmE6jBFCe78OvYFqGFFU8geKfoXkSC5moWr_GcoOT1
  client_secret: B9KYC7QUW01ahp1J_SPAAEgLgLU2pRwvEKSSD1Zo8uHQy1elcvbZpPskfB6PgmIc6KsxDuuyk2wDoX1Sx0jUtg
  access_token: IGSq9p1BaWxGW9iJFxCn5kdtY7lJx0ieD2sGKqntywX
  refresh_token: Zj76L34s8it6fmIPeB8TkMIFP4U7EBHmlIc0C4yaDrx
conversation: 39782d129bfbea4626e31d9a
jobs:
  finished: 64f302295fc4113f8d6262c7
  waiting: 776ee8674ec0f859819b2831
approvals:
  denied: 39662b6783de9d13
  pending: 5f849309ab2ef3b2
