import { parseJson, stringifyJson } from "@toolyard/base";
import { expect, test } from "vitest";
import { MessageTexts } from "./message-texts.ts";

test("a message's keywords, state and binary data are not text, and its numbers keep their spelling", async () => {
  const written = (text) =>
    `{"content":[{"type":"image","data":"QUJD"},{"type":"resource","resource":{"blob":"/w=="}},{"type":"text","text":"${text}"}],"requestState":"s","structuredContent":{"type":"${text}","n":1.0}}`;
  const message = parseJson(written("old"));
  const parts = new MessageTexts(message);

  expect(parts.texts).toEqual(["old", '{"type":"old","n":1.0}']);
  expect(await parts.with(new Map())).toBe(message);
  const replaced = new Map(parts.texts.map((text, index) => [index, text.replace("old", "new")]));
  expect(stringifyJson(await parts.with(replaced))).toBe(written("new"));
});
