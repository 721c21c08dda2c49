import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, reference, toolyard } from "../e2e/harness.ts";
import { mount } from "../e2e/hub-harness.ts";
import { call, serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { scratch } from "../fixtures/scratch.mjs";
import { freePort } from "../support/redis.mjs";
import { signedIn } from "./console-harness.ts";

async function chatPage(servers, args) {
  const models = await serveChatModels();
  const running = await toolyard({ servers, args, settings: { providers: models.providers } });
  const page = await signedIn(running);
  await page.go("Chat");
  async function send(text, ...replies) {
    models.will(...replies);
    await page.getByRole("button", { name: "Send", exact: true }).waitFor();
    await page.getByLabel("Message", { exact: true }).fill(text);
    await page.press("Send");
  }
  return { running, models, page, send, log: page.getByRole("log") };
}

test("a conversation has its own tools, which a new one keeps, and a model without tools has no selector", async () => {
  const showy = fixture("hostile-content", { args: [scratch()("cancelled")] });
  const { models, page, send } = await chatPage({ plain: fixture("plain"), showy });
  await page.press("None");
  await page.getByLabel("echo", { exact: true }).check();
  await send("Echo", [call("plain__echo", { text: "hi" })], "Done.");
  await page.sees('{"text":"hi"}', page.getByRole("article", { name: "plain/echo" }).getByRole("region"));
  await page.sees("Done.");
  expect(models.asked[0].tools).toEqual(["plain__echo", "tool_script"]);

  await page.press("All");
  await send("Wait", [call("showy__slow")]);
  await page.sees("A quarter done");
  await page.press("Stop");
  await page.sees("You stopped the answer.");
  await page.sees("It may have had an effect.");
  expect(models.asked[2].outputs).toEqual(['{"text":"hi"}']);

  await page.press("None");
  await page.press("New conversation");
  await send("Anew", "Hello.");
  await page.sees("Hello.");
  expect([models.asked[3].tools, models.asked[3].body.messages.length]).toEqual([[], 1]);
  await page.getByLabel("Model").selectOption("bare");
  expect(await page.getByLabel("echo", { exact: true }).isDisabled()).toBe(true);
});

test("an answer is formatted safely, a failed one can be sent again, and both outlast a restart", async () => {
  const args = ["--port", String(await freePort())];
  const { running, page, send, log, models } = await chatPage({}, args);
  const answer = [
    "# A heading\n\n| a | b |\n| - | - |\n| 1 | 2 |\n\n```js\nif (a < b) go();\n```",
    '<img src=x onerror="top.pwned=1"> ![leak](https://example.com/?secret) [click](javascript:top.pwned=1)',
  ].join("\n\n");

  await send("Format this", answer);
  await log.getByRole("heading", { name: "A heading" }).waitFor();
  await page.sees("(example.com)");
  expect(await log.locator("td, pre").allTextContents()).toEqual(["1", "2", "if (a < b) go();"]);
  expect([await log.locator("img").count(), await log.locator("a").allTextContents()]).toEqual([0, ["leak"]]);
  expect(await page.accessibilityViolations()).toEqual([]);

  await send("And again", 500, 500, 500);
  await page.sees(/That message has no answer.*HTTP 500/);
  models.will("");
  await page.press("Try again");
  await page.sees("The model answered with nothing.");

  await page.getByLabel("Message", { exact: true }).fill("Not sent yet");
  await page.go("Jobs");
  await page.go("Chat");
  expect(await page.getByLabel("Message", { exact: true }).inputValue()).toBe("Not sent yet");
  await running.stop();
  await page.sees("The gateway cannot be reached");
  await toolyard({ home: running.home, args });
  await page.goto(running.url);
  await page.go("Chat");
  await page.getByRole("link", { name: "Format this" }).click();
  models.will("At last.");
  await page.press("Try again");
  await page.sees("At last.");
  expect(await log.getByText("And again").count()).toBe(1);
  expect(models.asked.at(-1).body.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);

  await page.press("Delete");
  await page.press("Delete", page.dialog);
  await page.sees("Yours will be listed here.");
});

test("approvals and a server's questions are answered in place, and a call waits through a reload", async () => {
  const gate = scratch()("gate");
  const { running, page, send, log } = await chatPage({
    all: reference("everything", { includeTools: ["trigger-elicitation-request"] }),
  });
  const node = await mount(running, "box");
  const long = Array.from({ length: 60 }, (_, line) => `Line ${line}.`).join("\n\n");

  await send("Ask me", [call("all__trigger-elicitation-request")], long);
  await log
    .getByRole("group", { name: "The server's question" })
    .getByRole("textbox")
    .first()
    .fill("Ada Lovelace");
  await page.press("Answer");
  await page.sees("Ada Lovelace", log.getByRole("region"));
  await page.sees("Line 59.");

  await send(
    "Run it",
    [call("box__shell", { command: `until [ -e ${gate} ]; do sleep 0.05; done` })],
    "It ran.",
  );
  await page.sees("Waiting for approval", log);
  await page.go("Approvals");
  await page.goBack();
  await page.reload();
  await page.sees("Waiting for approval", log);
  // The view has followed the long answer, and Stop is still in sight.
  const isInSight = (locator) =>
    locator.evaluate((element) => element.getBoundingClientRect().bottom <= innerHeight);
  for (const name of ["Approve", "Stop"])
    await expect.poll(() => isInSight(page.getByRole("button", { name, exact: true }))).toBe(true);
  await page.press("Approve", log);
  await log.getByText("Running", { exact: true }).waitFor();
  writeFileSync(gate, "");
  await page.sees("It ran.");

  await send("Another", [call("box__shell", node.risky("never"))]);
  await page.sees("Waiting for approval", log);
  await page.press("Stop");
  await page.sees("It had not been approved, and was not run.");
  expect(node.runs()).toEqual([]);
});

test("the transcript stays at its end as its content changes, unless the reader has scrolled up", async () => {
  const { page, send, log } = await chatPage({});
  const lines = (word) => Array.from({ length: 60 }, (_, line) => `${word} ${line}.`).join("\n\n");
  const topOf = async (text) => (await log.getByText(text, { exact: true }).boundingBox()).y;
  const distanceToEnd = () =>
    log.evaluate(
      (element) => element.firstChild.getBoundingClientRect().bottom - element.getBoundingClientRect().bottom,
    );

  await send("Short", "Brief.");
  await page.sees("Brief.", log);
  expect((await topOf("Short")) - (await log.boundingBox()).y).toBeLessThan(20);

  await send("Long", lines("First"));
  await log.getByText("First 59.", { exact: true }).waitFor();
  await expect.poll(distanceToEnd).toBeCloseTo(0, -1);

  // On a reload, text can shrink into Markdown in the same frame as a card loads below it.
  await log.evaluate(async ({ firstChild: content }) => {
    content.lastChild.hidden = true;
    content.getBoundingClientRect();
    content.style.paddingBottom = "1000px";
    await new Promise(requestAnimationFrame);
    content.lastChild.hidden = false;
    content.style.paddingBottom = "";
  });
  await expect.poll(distanceToEnd).toBeCloseTo(0, -1);

  await log.getByText("First 5.", { exact: true }).scrollIntoViewIfNeeded();
  const before = await topOf("First 5.");
  await send("More", lines("Second"));
  await log.getByText("Second 59.", { exact: true }).waitFor();
  expect(await topOf("First 5.")).toBeCloseTo(before, -1);
});
