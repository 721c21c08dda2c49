import { serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { toolyard } from "./harness.ts";

/** A gateway whose providers are scripted. With `reasons`, it also has those whose models reason. */
export async function chatting(servers, settings = {}, { reasons = false } = {}) {
  const models = await serveChatModels();
  const providers = { ...models.providers, ...(reasons && models.reasoningProviders) };
  const running = await toolyard({ servers, settings: { providers, ...settings } });
  /** Has the model give these replies to one message. `asked` are the requests that it got. */
  async function say(request, replies = [], as = running) {
    models.will(...replies);
    const before = models.asked.length;
    const { status, body } = await as.api("POST", "/chat", { message: "Go", ...request });
    return { ...body, status, asked: models.asked.slice(before) };
  }
  return { running, models, say };
}
