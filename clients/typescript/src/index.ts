export { ConversationSpanProcessor } from "./processor.js";
export { conversation, resume, type Options, type Recording } from "./recording.js";
export { EvaluatorError, IncompleteError, type Score } from "./results.js";
export type { ToolCall, Turn } from "./turn.js";
