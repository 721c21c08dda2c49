apiVersion: v2
name: toolyard
description: One URL for all of a team's MCP servers and dev boxes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
