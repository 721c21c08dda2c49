import fc from "fast-check";
import { expect, it } from "vitest";
import { StoreError } from "../store-error.ts";
import { createSealer, deriveKey } from "./sealer.ts";

const sealer = createSealer(deriveKey("secret", "test"));

it("opens what it sealed", () => {
  const text = fc.string({ unit: "binary" });
  fc.assert(
    fc.property(text, text, (plain, context) => {
      const sealed = sealer.seal(plain, context);
      expect(sealed).toMatch(/^v1\.[\w-]+$/);
      expect(sealer.open(sealed, context)).toBe(plain);
    }),
  );
});

it("never seals the same way twice", () => {
  expect(sealer.seal("text", "here")).not.toBe(sealer.seal("text", "here"));
});

it("refuses another context, secret or purpose", () => {
  const sealed = sealer.seal("text", "here");
  expect(createSealer(deriveKey("secret", "test")).open(sealed, "here")).toBe("text");
  expect(sealer.open(sealed, "there")).toBeUndefined();
  expect(createSealer(deriveKey("other", "test")).open(sealed, "here")).toBeUndefined();
  expect(createSealer(deriveKey("secret", "other")).open(sealed, "here")).toBeUndefined();
});

it.each(["", "a", "ab"])(
  "refuses every truncation, insertion and changed character of a sealed %j",
  (text) => {
    const sealed = sealer.seal(text, "here");
    const variants = new Set<string>();
    for (let index = 0; index <= sealed.length; index++) {
      const head = sealed.slice(0, index);
      variants.add(head);
      for (const character of "ABQRgh01-_+/=. \n\0é") {
        variants.add(head + character + sealed.slice(index));
        variants.add(head + character + sealed.slice(index + 1));
      }
    }
    expect([...variants].filter((variant) => sealer.open(variant, "here") !== undefined)).toEqual([sealed]);
  },
);

it("refuses a key of the wrong length", () => {
  expect(() => createSealer(Buffer.alloc(16))).toThrow(StoreError);
});
