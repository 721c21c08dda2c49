export { type Model, openImageModel, openLanguageModel } from "./models.ts";
export { type Step, type StepResult, takeStep } from "./step.ts";
export type { CompletedCall, Message, ModelTool, ToolCall, ToolSet } from "./transcript.ts";
