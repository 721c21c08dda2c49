import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { toolyard } from "../e2e/harness.ts";
import { addNode } from "../e2e/hub-harness.ts";
import { devBox } from "../e2e/node-harness.ts";
import { ADMIN_TOKEN } from "../support/api-client.mjs";
import { ROOT, TOOLYARD } from "../support/home.mjs";
import { start, until } from "../support/processes.mjs";
import { freePort } from "../support/redis.mjs";
import { background, succeed } from "./local-runtime.mjs";
import { tool } from "./set-up.mjs";

test("the systemd unit's command dials a hub through the nginx recipe, over TLS", async () => {
  const running = await toolyard();
  const box = devBox();
  const [port, certificate] = [await freePort(), box.at("fullchain.pem")];
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  await succeed("openssl", [
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    ...subject,
    "-keyout",
    box.at("privkey.pem"),
    "-out",
    certificate,
  ]);
  const recipe = readFileSync(join(ROOT, "deploy/nginx.conf"), "utf8")
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace("http://127.0.0.1:8090", running.url)
    .replaceAll("/etc/ssl/toolyard", box.dir);
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${box.at("private")};`,
  );
  writeFileSync(
    box.at("nginx.conf"),
    `user nobody nogroup; daemon off; master_process off; pid ${box.at("pid")}; events {} http { access_log off; ${folders.join(" ")}\n${recipe} }`,
  );
  const nginx = background(tool("nginx"), ["-e", "stderr", "-c", box.at("nginx.conf")]);

  await until(() => nginx.hasExited || existsSync(box.at("pid")));
  const unit = readFileSync(join(ROOT, "deploy/toolyard-node.service"), "utf8").replaceAll("%h", box.dir);
  const setting = (name) => new RegExp(`^${name}=(.*)$`, "m").exec(unit)[1];
  const [variable, tokenFile] = setting("Environment").split("=");
  writeFileSync(tokenFile, `${(await addNode(running, { id: "box" })).token}\n`);
  for (const folder of ["code", "bin"]) mkdirSync(box.at(folder));
  symlinkSync(TOOLYARD, box.at("bin/toolyard"));
  const url = `https://127.0.0.1:${port}`;
  const env = {
    HOME: box.dir,
    PATH: `${box.at("bin")}:${process.env.PATH}`,
    NODE_EXTRA_CA_CERTS: certificate,
  };
  const [command, ...args] = setting("ExecStart").split(" ");
  const node = start(command, args, {
    env: { ...env, [variable]: tokenFile, TOOLYARD_HUB_URL: url, TOOLYARD_HUB_NODE_ID: "box" },
  });
  onTestFinished(() => node.stop());
  await node.printed(/connected to the hub as/);

  const call = [
    "mcp",
    "run",
    "box",
    "write_file",
    "path=a.txt",
    "content=hi",
    "--url",
    url,
    "--token",
    ADMIN_TOKEN,
  ];
  expect(await box.run(call, { env }), nginx.stderr).toMatchObject({ code: 0, stderr: "" });
  expect(readFileSync(box.at("code/a.txt"), "utf8")).toBe("hi");
});
