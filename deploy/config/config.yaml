# yaml-language-server: $schema=../../schema/config.schema.json
# This folder is part of the clone, so write secrets as ${VAR}.

# A server's first start downloads it.
discovery_timeout: 120

nodes:
  # Offline unless the Compose profile "node" is on.
  sandbox:
    token: ${SANDBOX_TOKEN}
