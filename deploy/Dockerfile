# Targets: gateway, worker and node. Build from the repository's root:
#   docker build --file deploy/Dockerfile --target gateway --tag toolyard-gateway .
ARG BASE=node:24-bookworm-slim
ARG UV_IMAGE=astral/uv:0.12

FROM ${UV_IMAGE} AS uv

FROM ${BASE} AS build
WORKDIR /src
COPY . .
# The first install builds the bundle. The second keeps only what cannot be bundled.
RUN npm ci --omit=dev \
  && npm ci --omit=dev --workspaces=false --ignore-scripts \
  && mkdir /opt/toolyard \
  && mv dist node_modules package.json LICENSE /opt/toolyard/

FROM ${BASE} AS runtime
RUN apt-get update \
  && apt-get install --yes --no-install-recommends tini \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --user-group --create-home toolyard \
  && install -d -o toolyard -g toolyard /var/lib/toolyard /workspace \
  && ln -s /opt/toolyard/dist/toolyard.js /usr/local/bin/toolyard
COPY --from=build /opt/toolyard /opt/toolyard
ENV HOME=/home/toolyard TOOLYARD_HOST=0.0.0.0 TOOLYARD_DATA_DIR=/var/lib/toolyard
WORKDIR /home/toolyard
ENTRYPOINT ["tini", "--", "toolyard"]

# What stdio servers and shell commands expect to find.
FROM runtime AS tools
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git openssh-client python3 \
  && rm -rf /var/lib/apt/lists/*
COPY --from=uv /uv /uvx /usr/local/bin/

FROM tools AS worker
USER 10001:10001
CMD ["worker"]

FROM tools AS node
USER 10001:10001
CMD ["serve", "mcp", "--tools", "read_file,write_file,edit_file,glob,grep,shell", "--write-dir", "/workspace"]

FROM runtime AS gateway
USER 10001:10001
EXPOSE 8090
CMD ["serve"]
