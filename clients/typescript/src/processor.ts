import { propagation, type Context, type Span } from "@opentelemetry/api";
import { batchKey, conversationKey } from "./wire.js";

/**
 * Copies the conversation's ids from baggage onto each span. List it in the `spanProcessors` of your tracer provider,
 * and of each downstream service's: the SDK takes no processor later.
 */
export class ConversationSpanProcessor {
  onStart(span: Span, parent: Context): void {
    for (const key of [conversationKey, batchKey]) {
      const value = propagation.getBaggage(parent)?.getEntry(key)?.value;
      if (value) span.setAttribute(key, value);
    }
  }

  onEnd(): void {}

  async forceFlush(): Promise<void> {}

  async shutdown(): Promise<void> {}
}
