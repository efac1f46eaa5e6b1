import type { Attributes, Span } from "@opentelemetry/api";
import { data, fail, text, tick } from "./wire.js";

/** A finished call. Its arguments and result are strings, or values that encode as JSON. */
export interface ToolCall {
  name: string;
  arguments?: unknown;
  result?: unknown;
  error?: unknown;
}

type StartStep = (name: string, attributes: Attributes) => Span;

/** Takes the details of one turn while it runs. */
export class Turn {
  /**
   * The reply. It defaults to the string that the callback returns. Without either, the server takes that of an
   * instrumented model call inside the turn.
   */
  output: string | undefined;
  /** What judges see beside the turn. */
  metadata: Record<string, unknown> = {};
  readonly #startStep: StartStep;

  /** @internal */
  constructor(startStep: StartStep) {
    this.#startStep = startStep;
  }

  /** Records retrieved passages that the reply should rest on. */
  addContext(...passages: string[]): void {
    if (passages.some((passage) => typeof passage !== "string")) {
      throw new TypeError("addContext takes each passage as a string; spread an array with ...");
    }
    if (passages.length === 0) return;
    const documents = passages.map((passage) => ({ content: text(passage) }));
    const attributes = { "gen_ai.operation.name": "retrieval", ...data("gen_ai.retrieval.documents", documents) };
    this.#startStep("retrieval", attributes).end(tick());
  }

  /** Records a tool call that no instrumentation records. */
  addToolCall(call: ToolCall): void {
    const span = this.#startStep(`execute_tool ${text(call.name)}`, {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": text(call.name),
      ...data("gen_ai.tool.call.arguments", call.arguments),
      ...data("gen_ai.tool.call.result", call.result),
    });
    if (call.error) fail(span, call.error);
    span.end(tick());
  }

  /** @internal */
  attributes(): Attributes {
    return {
      ...(Object.keys(this.metadata ?? {}).length > 0 && data("conversation_metadata", this.metadata)),
      ...(this.output && { ...data("output.value", this.output), "output.mime_type": "text/plain" }),
    };
  }
}
