# yaml-language-server: $schema=../../schema/config.schema.json
# Stdio servers can read this folder, so write secrets as ${VAR}.

# A server's first start downloads it.
discovery_timeout: 120

nodes:
  # Offline unless the Compose profile "node" is on.
  sandbox:
    token: ${SANDBOX_TOKEN}
