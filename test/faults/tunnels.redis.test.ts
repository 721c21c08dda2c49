import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { Readable } from "node:stream";
import { expect, onTestFinished } from "vitest";
import { keepDialling } from "../../libs/tunnel/src/index.ts";
import { residentMebibytes } from "../bench/usage.mjs";
import { cluster, redisTest } from "../e2e/cluster-harness.ts";
import { ADMIN_TOKEN, client, textOf, until } from "../e2e/harness.ts";
import { addNode, mount } from "../e2e/hub-harness.ts";
import { gated } from "../e2e/jobs-harness.ts";

const holderIn = ({ gateways }) =>
  until(() => gateways.find(({ stderr }) => stderr.includes("is connected")));
const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };

redisTest(
  "a node on one gateway serves the other's client, and moves when its gateway stops or is killed",
  async () => {
    const running = await cluster({}, { workers: 0 });
    const node = await mount(running, "box", { args: ["--yolo"] });
    const first = await holderIn(running);
    const second = running.gateways.find((gateway) => gateway !== first);
    const sdk = await client("SDK 2 modern", `${second.url}/mcp`);
    await sdk.callTool({ name: "box__write_file", arguments: { path: "a.txt", content: "across" } });
    expect(readFileSync(node.box.at("work/a.txt"), "utf8")).toBe("across");
    expect(textOf(await sdk.callTool({ name: "box__shell", arguments: { command: "cat a.txt" } }))).toContain(
      "across",
    );

    const relayed = (gateway, { started, gate }) =>
      gateway.call("box__shell", {
        command: `echo $$ >> ${started}; until test -e ${gate}; do sleep 0.05; done`,
      });
    const drained = gated();
    const finishing = relayed(second, drained.args);
    await drained.started();
    const stopping = running.remove(first, "SIGTERM");
    await node.connected(2);
    drained.open();
    expect([(await finishing).isError, await stopping]).toEqual([false, 0]);

    const third = await running.addGateway();
    await third.settled();
    const lost = gated();
    const losing = relayed(third, lost.args);
    await lost.started();
    await running.remove(second, "SIGKILL");
    expect((await losing).code).toBe("outcome_unknown");
    await node.connected(3);
    expect(textOf(await third.call("box__read_file", { path: "a.txt" }))).toContain("across");
    expect(lost.runs()).toHaveLength(1);

    const forged = { ...headers, connection: "upgrade", upgrade: "toolyard-relay" };
    const refusal = await new Promise((resolve) =>
      request(`${third.url}/tunnel`, { headers: forged }, resolve).end(),
    );
    expect(refusal.resume().statusCode).toBe(401);
  },
);

redisTest(
  "100 MB to a stalled reader stay at their source, while other requests cross the same tunnel",
  async () => {
    const running = await cluster({}, { workers: 0 });
    const { token } = await addNode(running, { id: "box" });
    let made = 0;
    function* flood() {
      for (; made < 100e6; made += 50_000) yield Buffer.alloc(50_000);
    }
    // No tool of a real node returns a result this large.
    const server = createServer(({ url }, outgoing) => {
      if (url === "/flood") Readable.from(flood(), { objectMode: false }).pipe(outgoing);
      else outgoing.writeHead(url === "/small" ? 200 : 404).end("small");
    });
    const onStream = (stream) => server.emit("connection", stream);
    const dialling = keepDialling({
      url: `${running.url}/tunnel/box`,
      token,
      onStream,
      onReady() {},
      onFailure() {},
    });
    onTestFinished(dialling.close);
    const holder = await holderIn(running);
    const other = running.gateways.find((gateway) => gateway !== holder);
    const small = async () => (await fetch(`${other.url}/node/box/small`, { headers })).text();
    const memory = () => residentMebibytes([holder.pid, other.pid]);
    expect(await small()).toBe("small");

    const before = memory();
    const stalled = await new Promise((resolve) =>
      request(`${other.url}/node/box/flood`, { headers }, resolve).end(),
    );
    // Waits until the source has sent nothing during twenty requests.
    for (let [still, last] = [0, 0]; still < 20; [still, last] = [made === last ? still + 1 : 0, made]) {
      expect(await small()).toBe("small");
    }
    // The bytes that the source has sent lie in the kernel's buffers, on three hops.
    expect(made).toBeLessThan(40e6);
    expect(memory() - before).toBeLessThan(60);
    let read = 0;
    for await (const chunk of stalled) read += chunk.length;
    expect(read).toBe(100e6);
  },
);
