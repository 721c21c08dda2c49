import { createServer } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { readSettings } from "@toolyard/config";
import { openNode } from "@toolyard/node";
import { createLogger, Metrics } from "@toolyard/telemetry";
import { keepDialling } from "@toolyard/tunnel";

// Many real nodes in one process, each with its own state and tunnel, and one stand-in that floods.
const { url, dir, nodes, flooder } = JSON.parse(process.env.NODES_CONFIG);
const { settings } = await readSettings(join(dir, "none.yaml"), {});
const opened = [];
for (const { id, token } of nodes) {
  opened.push(
    await openNode({
      identity: { name: "toolyard", version: "0" },
      settings,
      env: {},
      cwd: dir,
      dataDir: join(dir, id),
      tools: ["read_file", "write_file", "edit_file", "glob", "grep"],
      editFormat: "edit_file",
      host: "127.0.0.1",
      allowedHosts: [],
      hub: { token, address: { url, nodeId: id } },
      rules: {
        directories: [{ path: dir, access: "read" }],
        shellPatterns: [],
        ownFolders: [],
        ownFiles: [],
      },
      approval: "prompt",
      log: createLogger("silent", false),
      metrics: new Metrics(),
    }),
  );
}

function* flood() {
  for (let made = 0; made < 100e6; made += 50_000) yield Buffer.alloc(50_000);
}
const server = createServer(({ url: path }, outgoing) => {
  if (path === "/flood") Readable.from(flood(), { objectMode: false }).pipe(outgoing);
  else outgoing.writeHead(path === "/small" ? 200 : 404).end("small");
});
const onStream = (stream) => server.emit("connection", stream);
keepDialling({
  url: `${flooder.url}/tunnel/${flooder.id}`,
  token: flooder.token,
  onStream,
  onReady() {},
  onFailure() {},
});

console.log("dialling");
await Promise.all(opened.map((node) => node.dial()));
