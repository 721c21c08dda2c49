import { basename, sep } from "node:path";
import { ConfigError } from "../errors/config-error.ts";
import { homeFolder } from "./default-paths.ts";
import { type Env, readVariable } from "./env.ts";
import { type Reference, replaceReferences, type Syntax } from "./references.ts";

export const USER_DIR = "TOOLYARD_USER_DIR";

export interface Variables {
  env: Env;
  cwd: string;
  workspace: string;
  /** The caller's own folder for this server. */
  userDir?: string;
}

const TOOLYARD_SECRET =
  /^TOOLYARD_(?:TOKEN|CLIENT_TOKEN|SECRET_KEY|WORKER_KEY|REDIS_URL|AUDIT_URL|HUB_TOKEN)/i;
/** These hold the credentials with which Toolyard sends traces. */
const COLLECTOR_HEADERS = /^OTEL_EXPORTER_OTLP_(?:TRACES_)?HEADERS$/i;

export function isToolyardSecret(name: string): boolean {
  return TOOLYARD_SECRET.test(name) || COLLECTOR_HEADERS.test(name);
}

/** Fills in the variables of one server's entry, and records which ones it used or lacked. */
export class Expansion {
  /** The values that were filled in, by variable. A personal secret's name gets the suffix `_SECRET`. */
  readonly used = new Map<string, string>();
  /** The part of `used` that came from the environment, and so belongs to the team. */
  readonly shared = new Map<string, string>();
  readonly #missing = new Set<string>();
  readonly #refused = new Set<string>();
  readonly #variables: Variables;
  readonly #secrets: Map<string, string>;

  /** `secrets` are the values of the caller's `${user:NAME}` references. */
  constructor(variables: Variables, secrets: Record<string, string> = {}) {
    this.#variables = variables;
    this.#secrets = new Map(Object.entries(secrets));
  }

  /** The values of the caller's own secrets. */
  get personal(): string[] {
    return [...this.#secrets.values()];
  }

  expand(text: string, syntax: Syntax): string {
    return replaceReferences(text, syntax, (reference) => this.#valueOf(reference));
  }

  /** Throws one error for all the variables that could not be given a value. */
  finish(): void {
    const faults = [];
    if (this.#refused.size > 0) {
      const names = [...this.#refused].join(", ");
      faults.push(`Toolyard's own secrets are never passed to a server (${names}); use another variable`);
    }
    if (this.#missing.size > 0) {
      const names = [...this.#missing].join(", ");
      const [noun, pronoun] = this.#missing.size === 1 ? ["variable", "it"] : ["variables", "them"];
      faults.push(
        `missing ${noun} ${names}; set ${pronoun} in Toolyard's environment, or give a default with \${NAME:-default}`,
      );
    }
    if (faults.length > 0) throw new ConfigError(faults.join("; "));
  }

  #valueOf({ name, isPersonal, fallback, source }: Reference): string {
    if (isPersonal) {
      const secret = this.#secrets.get(name);
      if (secret !== undefined) this.used.set(`${name}_SECRET`, secret);
      else if (fallback === undefined) this.#missing.add(source);
      return secret ?? fallback ?? "";
    }
    if (isToolyardSecret(name)) {
      this.#refused.add(name);
      return "";
    }
    const builtIn = builtInValue(name, this.#variables);
    if (builtIn !== undefined) return builtIn;

    // As in a shell, `:-` also stands in for a variable that is set but empty.
    const found = readVariable(this.#variables.env, name);
    const value = found || (fallback ?? found);
    if (value === undefined) this.#missing.add(name);
    if (found) {
      this.used.set(name, found);
      this.shared.set(name, found);
    }
    return value ?? "";
  }
}

function builtInValue(name: string, { env, cwd, workspace, userDir }: Variables): string | undefined {
  if (name === "PWD" || name === "workspaceFolder") return cwd;
  if (name === "workspaceFolderBasename") return basename(cwd);
  if (name === "TOOLYARD_WORKSPACE") return workspace;
  if (name === USER_DIR) return userDir;
  if (name === "$") return "$";
  if (name === "userHome") return homeFolder(env);
  return name === "pathSeparator" || name === "/" ? sep : undefined;
}
