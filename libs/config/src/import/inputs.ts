import { objectOf, stringOf } from "@toolyard/base";
import { literal } from "../dialects/clients/variables.ts";
import { type Entry, mapTexts, textsOf } from "../dialects/entry-texts.ts";
import { isSecretName } from "../secrets/secret-name.ts";

const INPUT = /\$\{input:([^}]{1,200})\}/g;

/** A value that VS Code asks for when it starts a server. */
export interface Input {
  id: string;
  description: string;
  isSecret: boolean;
  fallback?: string;
  /** The personal secret or the variable that stands for it when nobody gives its value. */
  name: string;
  /** Whether it is used only where a personal secret works. */
  canBePersonal: boolean;
}

/** The inputs that an entry uses, as the config declares them. */
export function inputsOf(server: string, entry: Entry, config: Entry): Input[] {
  const lists = [config, config.mcp, objectOf(config.settings).mcp].map((part) => objectOf(part).inputs);
  const declared = lists.flatMap((list) => (Array.isArray(list) ? list.map(objectOf) : []));
  const uses = textsOf(entry).flatMap(({ text, path }) =>
    [...text.matchAll(INPUT)].map(([, id = ""]) => ({ id, key: path[0] })),
  );
  return [...new Set(uses.map(({ id }) => id))].map((id) => {
    const places = uses.filter((use) => use.id === id);
    const { description, password, default: fallback } = declared.find((input) => input.id === id) ?? {};
    return {
      id,
      description: stringOf(description) || id,
      isSecret: password === true || isSecretName(id),
      ...(typeof fallback === "string" && { fallback }),
      name: nameOf(server, id),
      canBePersonal: places.every(({ key }) => key === "env" || key === "headers"),
    };
  });
}

/** Puts in each input's answer or default. One with neither becomes a personal secret, or else a variable. */
export function fillInputs(entry: Entry, inputs: Input[], answers = new Map<string, string>()): Entry {
  const textFor = ({ id, name, fallback, canBePersonal, isSecret }: Input): string => {
    const value = answers.get(id) ?? (isSecret ? fallback || undefined : fallback);
    if (value !== undefined) return literal(value);
    return canBePersonal ? `\${user:${name}}` : `\${${name}}`;
  };
  const texts = new Map(inputs.map((input) => [input.id, textFor(input)]));
  return mapTexts(entry, (text) => text.replace(INPUT, (source, id) => texts.get(id) ?? source));
}

/** What is left to do for an input that got no answer. */
export function adviceFor({ id, name, fallback, canBePersonal, isSecret }: Input): string[] {
  if (isSecret ? fallback : fallback !== undefined) return [];
  const input = `the input ${JSON.stringify(id)}`;
  return canBePersonal
    ? [`${input} is a personal secret now; each person sets it with: toolyard secret set ${name}`]
    : [`${input} is a variable now; set ${name} in Toolyard's environment`];
}

/** The name has the server's in it, since two configs may each call their own key "token". */
function nameOf(server: string, id: string): string {
  const wordsOf = (text: string): string =>
    (
      text
        .replace(/([a-z0-9])([A-Z])/g, "$1 $2")
        .toUpperCase()
        .match(/[A-Z0-9]+/g) ?? []
    ).join("_");
  const [prefix, own] = [wordsOf(server), wordsOf(id)];
  const name = `${own}_`.startsWith(`${prefix}_`) ? own : `${prefix}_${own}`;
  return name.replace(/^(?=\d)/, "_");
}
