version: 0.1.0
writtenAt: 2026-12-31T07:26:48.322Z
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
  admin: ty_xv84w7wH9XY_dLWkvzTQmX7BxCgUF2LpYE-L_XbLSOk
  client: ty_QewLrCxpUYoMErY8zINCeLBOeM4dEtXn-9GB2GZiAeY
  ada: ty_18caf487b0c7ce6b_rATURNTK45TCzmGAIC6v-b6hlGSN5NxGimsOBVWTYPU
  narrow: ty_416fc6bc3afe63e4_CwMW6MzQ4vKOKffDlh8VZLNS75MNJYIH9osTSpIg4TY
  service: ty_a0d97a37593691c4_93zrj_nTml7adiFOJHPQgt-RCH1jQZOwnCgP0BaldGA
  revoked: ty_768cdaecc81ddd9c_6iZiAJPQk4IkuZB7sn07MdXRFFjLhGTWkGGX4DwGyoo
  node: ty_node_aS79JHLt_db88o3hYL1yOyytdjBoSyP5CbbhgTgAXLA
cookie: toolyard_session=VAwbilG4jTdpF4syesDnu9zA8tVGleDfotl00BQ8eu4
session: 2586cb20-b3d9-4f57-8f26-91328be11e77
conversation: ebf8475e0b15b226527af335
jobs:
  finished: 189fe0babafa6c536b080c35
approvals:
  denied: 1ca923a05f3c74bb
