version: 0.1.0
writtenAt: 2026-12-26T12:48:01.755Z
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
  admin: ty_R__vvzUKS2MGzgxbj59iCOFR9L6JitJD_pXq7pOcUX8
  client: ty_5ahJ9fy0TO251P6ffBaSmazH-LmlWPoqaCY2mrBEQz8
  ada: ty_0e2a6b38842565c6_wjz5OK2zBl0f_W4707FEbGOaKJ4raxJWkjj1Pid447I
  narrow: ty_37ce0844a3490ae6_6QSj4OxgnheLX-dAFUE-_DRiRHDNN4WFRm9p32gpnUY
  service: ty_5b8d36edf9f9fde1_fVf4RG5PM-bfB3yaZzGx5HItaTdYkL-NuB6YXrMyiu4
  revoked: ty_1e5db036da0764a0_8scG1lJMGREHvQLzO7u6zdZZOO2Avo6rRP3LbGRSo9Q
  node: ty_node_qeX4_ut_Es8s7q06c_A2pykE-9HtiIMhKi1WM7utQiw
cookie: toolyard_session=D5aFjxW-xvfd5DfHucwJYyrZTKb1LmCuEA-cCchGIkk
session: 74051c95-3f23-4ec3-b48d-37be8503b037
conversation: e047a4f8c7eb52d762a5133c
jobs:
  finished: 357742342589e64f9e7923fd
  waiting: fe5cfae82fd932d44bb169d5
approvals:
  denied: 28b8fc71f2e83214
  pending: 990583e2668c4dfc
