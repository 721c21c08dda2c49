export { type Model, openImageModel, openLanguageModel } from "./models.ts";
export { type Step, type StepResult, takeStep } from "./step.ts";
export type { Call, Message, Offer, OfferedTool, Wish } from "./transcript.ts";
