export { type Embed, openEmbeddingModel } from "./embeddings.ts";
export { type Model, NO_STORAGE, openImageModel, openLanguageModel } from "./models.ts";
export { type Step, type StepResult, takeStep } from "./step.ts";
export type { AssistantMessage, CompletedCall, Message, ModelTool, ToolCall, ToolSet } from "./transcript.ts";
