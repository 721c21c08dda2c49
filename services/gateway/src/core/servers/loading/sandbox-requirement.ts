import type { SandboxPolicy } from "@toolyard/upstream";
import { OPERATOR } from "../../identity/authenticator.ts";
import type { Principal } from "../../identity/principal.ts";
import type { ServerLoader } from "./server-loader.ts";

/** Stdio servers need a sandbox while anyone but the operator can call them. This keeps the policy in step with that. */
export class SandboxRequirement {
  readonly #policy: Pick<SandboxPolicy, "hasOtherUsers">;
  readonly #loader: Pick<ServerLoader, "reapply">;
  #applying: Promise<void> | undefined;
  #admissions = 0;

  constructor(policy: Pick<SandboxPolicy, "hasOtherUsers">, loader: Pick<ServerLoader, "reapply">) {
    this.#policy = policy;
    this.#loader = loader;
  }

  /** A new user's first request can come before `update` has noticed them, so it waits for the change itself. */
  admit({ person }: Principal): Promise<void> | undefined {
    if (person === OPERATOR) return undefined;
    this.#admissions += 1;
    return this.#set(true);
  }

  async update(hasOtherUsers: () => Promise<boolean>): Promise<void> {
    const admissions = this.#admissions;
    const isRequired = await hasOtherUsers();
    // If someone was admitted meanwhile, an answer of "no" is already out of date.
    if (isRequired || admissions === this.#admissions) await this.#set(isRequired);
  }

  #set(hasOtherUsers: boolean): Promise<void> | undefined {
    if (this.#policy.hasOtherUsers === hasOtherUsers) return this.#applying;
    this.#policy.hasOtherUsers = hasOtherUsers;
    const applying = this.#loader.reapply().finally(() => {
      if (this.#applying === applying) this.#applying = undefined;
    });
    this.#applying = applying;
    return applying;
  }
}
