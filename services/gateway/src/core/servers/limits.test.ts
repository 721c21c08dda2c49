import { parseServer } from "@toolyard/config";
import { expect, test } from "vitest";
import { scratchStore } from "../../../../../libs/store/src/scratch.fixture.ts";
import { many, namesOf } from "../../../../../test/fixtures/limits.mjs";
import { AcceptedDefinitions } from "./state/accepted-definitions.ts";
import { PersonalServers } from "./state/personal-servers.ts";

test("a gateway has 5,000 servers with personal credentials", async () => {
  const dispatcher = { whyCannotStart: () => undefined };
  const personalServers = new PersonalServers({
    dispatcher,
    store: scratchStore(),
    longLived: false,
    onChange() {},
  });
  const { config } = parseServer("s", { command: "server", env: { KEY: "${user:KEY}" } });
  const base = { entry: { name: "s", config } };
  const serverOf = (holder) =>
    personalServers.of(base, config, { holder, revision: holder, secrets: {} }).server;

  expect(new Set(many(5000, (holder) => serverOf(holder).state))).toEqual(new Set(["idle"]));
  expect(serverOf("another")).toMatchObject({
    state: "skipped",
    error: expect.stringContaining("5000 servers"),
  });
  expect(serverOf("old0").state).toBe("idle");
});

test("50 versions of a tool that differs by person stay accepted", async () => {
  const definitions = new AcceptedDefinitions(scratchStore());
  const server = parseServer("s", { command: "tool", pin_definitions: true }).config;
  async function heldAfterShowing(person) {
    await definitions.recordListed({ ...server, credentials: { holder: person } }, [
      { name: "t", description: person },
    ]);
    return (await definitions.heldOf(server)).map(({ id }) => id);
  }
  const accept = async (person) => definitions.accept(server, await heldAfterShowing(person));

  for (const person of namesOf(50)) await accept(person);
  expect(await heldAfterShowing("t0")).toEqual([]);

  await accept("t50");
  expect(await heldAfterShowing("t1")).toEqual([]);
  expect(await heldAfterShowing("t0")).toHaveLength(1);
});
