import { isSecretName } from "@toolyard/config";
import type { Variable } from "./entry.ts";
import type { Argument, Input } from "./server-json.ts";
import { suggestName } from "./suggest-name.ts";
import { UnusableError } from "./unusable-error.ts";

const PLACEHOLDER = /\{([\w.-]+)\}/g;
const REFERENCE = /\$\{(\w+)\}/g;
const MAX_TEXT_LENGTH = 2000;

/** Turns the inputs of one package or remote into text for `mcp.json`, and remembers their variables. */
export class Inputs {
  readonly #variables = new Map<string, Variable>();
  readonly #publisher: string;
  readonly #server: string;

  constructor(serverId: string) {
    // acme-api.com and api.acme.com have different owners, so a hyphen must not read as a dot.
    this.#publisher = serverId.replace(/\/.*/, "").split("-").map(toUpperSnakeCase).join("__");
    this.#server = toUpperSnakeCase(suggestName(serverId));
  }

  get variables(): Variable[] {
    return [...this.#variables.values()];
  }

  /** Undefined for an optional input that a person would have to fill in: the server has its own default. */
  textOf(label: string, input: Input): string | undefined {
    return isNeeded(input) ? this.requiredTextOf(label, input) : undefined;
  }

  requiredTextOf(label: string, input: Input): string {
    const isTemplate = placeholdersOf(input).length > 0;
    const text = isTemplate ? this.#fill(input) : (literalOf(input) ?? this.#require(label, input));
    return this.#checked(text);
  }

  /** An argument as words of a command line: none, a value, or a flag and its value. */
  wordsOf(argument: Argument, position: number): string[] {
    if (argument.type === "positional") {
      const text = this.textOf(argument.valueHint || `argument_${position + 1}`, argument);
      return text === undefined ? [] : [text];
    }
    // Some publishers leave out an option's dashes. With a fixed value, such a name may be a subcommand.
    const name = /^-/.test(argument.name) || argument.value ? argument.name : `--${argument.name}`;
    if (argument.format === "boolean" && !name.endsWith("="))
      return isOn(argument) ? [this.#checked(name)] : [];
    const text = this.textOf(name, argument);
    if (text === undefined) return [];
    return name.endsWith("=") ? [this.#checked(name + text)] : [this.#checked(name), text];
  }

  /** A header that is empty is not sent, so this makes one optional. */
  optionalReference(label: string, input: Input): string {
    return `\${${this.#nameFor(label, input)}:-}`;
  }

  /** Checks the finished text, since harmless pieces can join into a reference. */
  #checked(text: string): string {
    if (text.length > MAX_TEXT_LENGTH)
      throw new UnusableError(`a value is over ${MAX_TEXT_LENGTH} characters`);
    if (/(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/u.test(text)) {
      throw new UnusableError("a value has a control or invisible character");
    }
    const foreign = text.replace(REFERENCE, (whole, name: string) =>
      this.#variables.has(name) ? "-" : whole,
    );
    if (/\$\{|^\$[A-Z_]/.test(foreign))
      throw new UnusableError("it refers to a variable that is not its own");
    return text;
  }

  #fill(input: Input): string {
    const placeholders = new Map(placeholdersOf(input));
    return (input.value ?? "").replace(PLACEHOLDER, (whole, name: string) => {
      const variable = placeholders.get(name);
      if (!variable) return whole;
      return literalOf(variable) ?? this.#require(name, variable);
    });
  }

  #require(label: string, input: Input): string {
    const name = this.#nameFor(label, input);
    this.#variables.set(name, { name, ...(input.description && { description: input.description }) });
    return `\${${name}}`;
  }

  /**
   * An entry that could choose the whole name could ask for GITHUB_TOKEN, or for another publisher's
   * key. The publisher is the one part that a registry verifies, and no other part can hold `__`.
   */
  #nameFor(label: string, { isSecret }: Input): string {
    const own = toUpperSnakeCase(label) || "VALUE";
    const rest = own.startsWith(`${this.#server}_`) ? own : `${this.#server}_${own}`;
    // A variable's name decides whether its value is masked in logs.
    return `MCP_${this.#publisher}__${rest}${isSecret && !isSecretName(rest) ? "_SECRET" : ""}`;
  }
}

function isNeeded(input: Input): boolean {
  if (input.isRequired) return true;
  const variables = placeholdersOf(input).map(([, variable]) => variable);
  if (variables.length === 0) return Boolean(input.value) && !input.isSecret;
  return variables.some((one) => one.isRequired) || variables.every((one) => literalOf(one) !== undefined);
}

function isOn(flag: Input): boolean {
  const [[, input] = ["", flag]] = placeholdersOf(flag);
  return isNeeded(flag) && !/^(?:false|no|off|0)$/i.test(literalOf(input) ?? "");
}

/** A value such as `<user-name>` only says what belongs there. */
function literalOf(input: Input): string | undefined {
  const text = input.value || input.default || undefined;
  return input.isSecret || /^<[\w -]+>$/.test(text ?? "") ? undefined : text;
}

/** An undeclared `{name}` stays as it is, except in a secret, where it can only stand for the secret. */
function placeholdersOf({ value, variables, isSecret, description }: Input): [string, Input][] {
  return [...(value ?? "").matchAll(PLACEHOLDER)].flatMap(([, name = ""]): [string, Input][] => {
    const declared = variables && Object.hasOwn(variables, name) ? variables[name] : undefined;
    if (!declared && !isSecret) return [];
    return [[name, { description, ...declared, isSecret: declared?.isSecret ?? isSecret }]];
  });
}

function toUpperSnakeCase(text: string): string {
  const words = text.toUpperCase().split(/[^A-Z\d]+/);
  return words.filter(Boolean).join("_");
}
