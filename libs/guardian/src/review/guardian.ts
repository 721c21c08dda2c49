import { Failure } from "@toolyard/base";
import { ConfigError, type Env, readNamedFile, type Settings } from "@toolyard/config";
import { type Model, NO_STORAGE, openLanguageModel } from "@toolyard/models";
import type { Counter, Metrics } from "@toolyard/telemetry";
import { generateText, type LanguageModel, NoObjectGeneratedError, Output } from "ai";
import { z } from "zod";
import type { Action } from "../action.ts";
import { DEFAULT_POLICY } from "./policy.ts";
import { promptFor, type ReviewContext } from "./prompt.ts";

const MAX_REASON = 1000;
const MAX_RETRIES = 2;

// Below both of these, nothing can have been cut. Whatever the caller wrote, so few bytes fit in 4,096
// tokens, and a model whose context of 2,048 was full counts more tokens than this.
const SHORT_PROMPT = { bytes: 5000, tokens: 1800 };

// The reason comes first, so that a model has written it before it decides. The codes come last, since
// a server can also drop the start of the prompt while the model is writing.
const ModelVerdict = z.object({
  reason: z.string(),
  risk: z.enum(["low", "medium", "high"]),
  decision: z.enum(["approve", "deny"]),
  // Strict providers want every field required, and none with a default.
  codes: z.string().catch("").meta({ default: undefined }),
});

export interface Verdict {
  approved: boolean;
  reason: string;
}

/** A model that judges one action at a time against a policy. */
export class Guardian {
  readonly #model: Model<LanguageModel>;
  readonly #policy: string;
  readonly #timeoutSeconds: number;
  readonly #verdicts: Counter<"verdict"> | undefined;

  /** Throws a `ConfigError` unless there is a provider, a model, its key and a policy. */
  constructor(
    { guardian, models }: Pick<Settings, "guardian" | "models">,
    env: Env,
    { defaultPolicy = DEFAULT_POLICY, metrics }: { defaultPolicy?: string; metrics?: Metrics } = {},
  ) {
    const { policyPath } = guardian;
    this.#model = openLanguageModel(models, guardian, "guardian", env);
    this.#policy = policyPath ? readNamedFile(policyPath, "guardian.policy_path").trim() : defaultPolicy;
    if (this.#policy === "") throw new ConfigError(`The guardian's policy ${policyPath} is empty.`);
    this.#timeoutSeconds = guardian.timeoutSeconds;
    this.#verdicts = metrics?.counter("guardian_verdicts_total", "Reviews by the guardian.", ["verdict"]);
    for (const verdict of ["approve", "deny", "none"]) this.#verdicts?.inc({ verdict }, 0);
  }

  get name(): string {
    return this.#model.name;
  }

  /** Rejects with a `Failure` if the model gives no usable verdict. */
  async review(action: Action, context: ReviewContext, signal: AbortSignal): Promise<Verdict> {
    const verdict = await this.#ask(action, context, signal).catch((error) => {
      if (!signal.aborted) this.#verdicts?.inc({ verdict: "none" });
      throw error;
    });
    this.#verdicts?.inc({ verdict: verdict.approved ? "approve" : "deny" });
    return verdict;
  }

  async #ask(action: Action, context: ReviewContext, signal: AbortSignal): Promise<Verdict> {
    const timeout = AbortSignal.timeout(Math.ceil(this.#timeoutSeconds * 1000));
    const { system, prompt, codes } = promptFor(this.#policy, action, context);
    let answer: z.infer<typeof ModelVerdict>;
    let tokens: number;
    try {
      const reply = await generateText({
        model: this.#model.client,
        system,
        prompt,
        output: Output.object({ schema: ModelVerdict, name: "verdict" }),
        providerOptions: NO_STORAGE,
        maxRetries: MAX_RETRIES,
        abortSignal: AbortSignal.any([signal, timeout]),
      });
      answer = reply.output;
      tokens = reply.usage.totalTokens ?? 0;
    } catch (error) {
      signal.throwIfAborted();
      if (timeout.aborted) throw noVerdict(`did not answer within ${this.#timeoutSeconds} s`);
      if (NoObjectGeneratedError.isInstance(error)) throw noVerdict("gave a malformed verdict");
      throw noVerdict(`failed (${this.#model.explain(error)})`);
    }
    const reason = answer.reason.trim().slice(0, MAX_REASON);
    const approved = answer.decision === "approve";
    if (reason === "") throw noVerdict("gave a malformed verdict, with no reason");
    if (approved && answer.risk === "high") throw noVerdict("contradicted itself, approving a high risk");
    const mayBeCut = Buffer.byteLength(system + prompt) > SHORT_PROMPT.bytes || tokens > SHORT_PROMPT.tokens;
    if (approved && mayBeCut && !codes.every((code) => answer.codes.includes(code))) {
      throw noVerdict(
        "did not show that it had read its whole prompt (its context may be too small; for Ollama, raise OLLAMA_CONTEXT_LENGTH)",
      );
    }
    return { approved, reason };
  }
}

function noVerdict(what: string): Failure {
  return new Failure("unavailable", `The guardian ${what}, so nothing was done. You may try again.`);
}
