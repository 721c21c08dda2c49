// Fills a store with users, tokens, jobs and approvals, through the gateway's own collections.
import { hash } from "node:crypto";
import { openLocalStore, openRedisStore, StorageQuota, sealerOf } from "@toolyard/store";
import { tokensIn } from "../../../services/gateway/src/core/identity/tokens.ts";
import { usersIn } from "../../../services/gateway/src/core/identity/users.ts";
import { approvalsIn } from "../../../services/gateway/src/features/approvals/collections.ts";
import { JobRecords } from "../../../services/gateway/src/features/jobs/lifecycle/records.ts";

const { dataDir, redisUrl, secretKey, counts, memberSecret } = JSON.parse(process.env.FILL_CONFIG);
const { store, sealer } = redisUrl
  ? {
      store: await openRedisStore({ url: redisUrl, prefix: "toolyard" }, console.error),
      sealer: sealerOf(secretKey),
    }
  : openLocalStore(dataDir, undefined, console.error);
const now = Date.now();

async function fill(collection, count, make) {
  for (let from = 0; from < count; from += 500) {
    const numbers = Array.from({ length: Math.min(500, count - from) }, (_, at) => from + at);
    await Promise.all(
      numbers.map((number) => collection.add({ createdAt: now - count + number, ...make(number) })),
    );
  }
}

// The member u0 has the 100 oldest records of each kind, and those are also the only ones that failed. A
// list that scanned from the newest would therefore read the whole store to fill their page.
const isOld = (number) => number < 100;
const ownerOf = (number) => (isOld(number) ? "u0" : `u${1 + (number % (counts.users - 1))}`);
const accountOf = (number) => ({ id: ownerOf(number), name: ownerOf(number), credential: "token:other" });
const idOf = (number) => number.toString(16).padStart(16, "0");

await fill(usersIn(store), counts.users, (number) => ({
  id: `u${number}`,
  name: `u${number}`,
  role: "member",
  profiles: ["default"],
  source: "api",
}));
await fill(tokensIn(store), counts.tokens, (number) => ({
  id: idOf(number),
  owner: ownerOf(number),
  scopes: ["call", "approve"],
  digest: hash("sha256", number === 0 ? memberSecret : idOf(number), "hex"),
}));
await fill(
  new JobRecords(store, sealer, new StorageQuota(store), 86_400_000).jobs,
  counts.jobs,
  (number) => ({
    id: idOf(number),
    owner: accountOf(number),
    tool: "plain__echo",
    server: "plain",
    originalName: "echo",
    status: isOld(number) ? "failed" : "succeeded",
    endedAt: now,
  }),
);
await fill(approvalsIn(store, sealer), counts.approvals, (number) => ({
  id: idOf(number),
  caller: accountOf(number),
  server: "plain",
  tool: "echo",
  arguments: { text: "hello" },
  why: "the caller's profile asks for it",
  status: isOld(number) ? "denied" : "approved",
  expiresAt: now,
  endedAt: now,
}));
await store.close();
