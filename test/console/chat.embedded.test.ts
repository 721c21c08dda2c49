import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { call, serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { scratch } from "../fixtures/scratch.mjs";
import { signedIn } from "./console-harness.ts";

test("a conversation has its own tools and shows each call, and a model without tools has no selector", async () => {
  const models = await serveChatModels();
  const servers = {
    plain: fixture("plain"),
    showy: fixture("hostile-content", { args: [scratch()("cancelled")] }),
  };
  const page = await signedIn(await toolyard({ servers, settings: { providers: models.providers } }));
  async function send(text, ...replies) {
    models.will(...replies);
    await page.getByLabel("Message").fill(text);
    await page.keyboard.press("Enter");
  }
  await page.go("Chat");
  await page.press("None");
  await page.getByLabel("echo", { exact: true }).check();
  await send("Echo", [call("plain__echo", { text: "hi" })], 'It said <img src=x onerror="top.pwned=1">');
  await page.sees('"text": "hi"', page.getByRole("article", { name: "plain/echo" }).getByRole("region"));
  await page.sees("It said <img");
  expect([models.asked[0].tools, await page.locator("main img").count()]).toEqual([["plain__echo"], 0]);
  expect(await page.accessibilityViolations()).toEqual([]);

  await page.press("All");
  await send("Wait", [call("showy__slow")]);
  await page.sees("A quarter done");
  await page.press("Stop");
  await page.sees("You stopped the answer.");
  expect(models.asked[2].outputs).toEqual(['{"text":"hi"}']);

  await page.getByLabel("Model").selectOption("bare");
  expect(await page.getByLabel("echo", { exact: true }).isDisabled()).toBe(true);
  await page.press("New conversation");
  await send("Anew", "Hello.");
  await page.sees("Hello.");
  expect(models.asked[3].body.messages).toHaveLength(1);
});
