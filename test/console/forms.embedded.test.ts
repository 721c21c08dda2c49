import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pathOf } from "../../services/console/src/schema-form/to-json.ts";
import { fixture, toolyard } from "../e2e/harness.ts";
import { filledForm } from "../fixtures/form-values.mjs";
import { scratch } from "../fixtures/scratch.mjs";
import { signedIn } from "./console-harness.ts";

/** The Tools page, for a server with these input schemas. */
async function withForms(schemas) {
  const file = scratch()("schemas.json");
  writeFileSync(file, JSON.stringify(schemas));
  const page = await signedIn(await toolyard({ servers: { s: fixture("forms", { args: [file] }) } }));
  await page.go("Tools");
  const result = page.getByRole("region", { name: "Result" });
  return Object.assign(page, {
    result,
    field: (...steps) => page.locator(`[id="${steps.reduce(pathOf, "argument")}"]`),
    /** Executes, and waits until the server has said that it got this. */
    async sends(json) {
      await page.press("Execute");
      await expect.poll(() => result.locator("pre").first().textContent()).toBe(json);
    },
  });
}

const object = (properties, required = []) => ({ type: "object", properties, required });

async function enter(page, steps, { action }, isOpen = true) {
  const field = page.field(...steps);
  const addButton = (name) => field.locator(":scope > div > button", { hasText: name });
  if (action.keys) return field.pressSequentially(action.keys);
  if (action.option) return field.selectOption({ label: action.option });
  if (action.button)
    return page.press(action.button, field.locator("xpath=ancestor::*[contains(@class, 'Stack-root')][1]"));
  if (!isOpen) await addButton(/^Add /).click();
  for (const { name, value, use } of action.members ?? [])
    await enter(page, [...steps, name], value, use === "required");
  for (const [index, item] of (action.items ?? []).entries()) {
    if (index > 0 || isOpen) await addButton("Add an item").click();
    await enter(page, [...steps, index], item);
  }
}

test("generated values, typed key by key into the forms of generated schemas, reach the server exactly", {
  tags: ["extended"],
}, async () => {
  const forms = fc.sample(filledForm, { seed: 24, numRuns: 16 });
  const page = await withForms(
    Object.fromEntries(forms.map(({ schema }, index) => [`form${index}x`, schema])),
  );

  for (const [index, form] of forms.entries()) {
    await page.choose(`form${index}x`);
    await enter(page, [], form);
    await page.sends(form.json);
  }
});

test("a field keeps its text, and what cannot be converted is a message", async () => {
  const page = await withForms({
    numbers: object({
      n: { type: "number" },
      id: { type: "integer" },
      few: { type: "integer", maximum: 100 },
    }),
    texts: object({
      query: { type: "string" },
      edits: { type: "array", items: object({ newText: { type: "string" } }, ["newText"]) },
      at: { type: "string", format: "date-time" },
      mode: { oneOf: [{ const: "a" }, { const: "b" }], default: "a" },
      counts: { type: "object", additionalProperties: { type: "integer" } },
    }),
    loose: object({
      maybe: { anyOf: [{ type: "string" }, { type: "null" }] },
      free: { type: "object" },
      any: {},
    }),
  });
  async function retype(name, keys) {
    await page.field(name).press("Control+a");
    await page.field(name).press("Delete");
    await page.field(name).pressSequentially(keys);
  }

  await page.choose("numbers");
  await page.field("n").pressSequentially("-0.5");
  await page.field("id").pressSequentially("1234567890123456789");
  await page.field("few").pressSequentially("42");
  await page.sends('{"n":-0.5,"id":1234567890123456789,"few":42}');
  await retype("few", "7");
  await retype("id", "1e5");
  await page.sends('{"n":-0.5,"id":100000,"few":7}');
  await retype("few", "500");
  await page.press("Execute");
  await page.sees("This must be at most 100.");
  expect([await page.field("few").inputValue(), await page.evaluate("document.activeElement.id")]).toEqual([
    "500",
    "argument_few",
  ]);
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.getByText("JSON", { exact: true }).click();
  await page.getByLabel("Arguments as JSON").fill('{"id": 1234567890123456789, "n": 1.10}');
  await page.getByText("Form", { exact: true }).click();
  expect(await page.field("id").inputValue()).toBe("1234567890123456789");
  await page.sends('{"n":1.10,"id":1234567890123456789}');

  await page.choose("texts");
  await page.sends("{}");
  await page.field("query").fill("two\nlines");
  await page.press("Add edits");
  await page.field("edits", 0, "newText").fill("a\n  b");
  await page.field("at").pressSequentially("2026-03-01T10:30:00+02:00");
  await page.press("Add counts");
  await page.press("Add an entry");
  await page.press("Execute");
  await page.sees("Give it a name.");
  await page.getByLabel("Name 1").fill("red");
  await page.getByLabel("Value 1").fill("3");
  await page.sends(
    '{"query":"two\\nlines","edits":[{"newText":"a\\n  b"}],"at":"2026-03-01T10:30:00+02:00","counts":{"red":3}}',
  );
  expect(await page.accessibilityViolations()).toEqual([]);

  await page.choose("loose");
  expect(await page.locator("main :is(textarea, select):visible").count()).toBe(3);
  for (const [name, text] of [
    ["maybe", "word"],
    ["free", '{"a":[1]}'],
    ["any", "word"],
  ])
    await page.field(name).fill(text);
  await page.press("Execute");
  await page.sees("straight double quotes");
  await page.field("any").fill("1.0");
  await page.sends('{"maybe":"word","free":{"a":[1]},"any":1.0}');
});

test("a result is shown as it was sent, a file keeps its name, and a question is checked before it is answered", async () => {
  const size = { type: "string", enum: ["s", "l"], enumNames: ["Small", "Large"] };
  const page = await withForms({
    raw: object({ reply: { type: "string" } }),
    ask: object({}),
    question: object({ who: { type: "string" }, size, n: { type: "integer", default: 2 } }, ["who"]),
  });
  const text = '{"price":1.10,"big":1e400}';
  const resource = { uri: "file:///reports/Q1%20sales.pdf", mimeType: "application/pdf", blob: btoa("%PDF") };
  const content = JSON.stringify([
    { type: "text", text },
    { type: "resource", resource },
  ]);

  await page.choose("raw");
  await page.field("reply").fill(`{"content":${content},"structuredContent":${text}}`);
  await page.sends(text);
  await page.getByLabel("Indent").click();
  await page.getByText("Structured content").click();
  const indented = '{\n  "price": 1.10,\n  "big": 1e400\n}';
  expect(await page.result.locator("pre").allTextContents()).toEqual([indented, indented]);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download").click()]);
  expect(download.suggestedFilename()).toBe("Q1 sales.pdf");

  await page.choose("ask");
  await page.press("Execute");
  await page.press("Answer");
  await page.sees("This is required.");
  await page.getByLabel("who").fill("Ada");
  await page.getByLabel("size", { exact: true }).selectOption({ label: "Large" });
  await page.press("Answer");
  await page.sees('{"action":"accept","content":{"who":"Ada","size":"l","n":2}}', page.result);
});
