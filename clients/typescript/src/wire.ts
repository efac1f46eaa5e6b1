// How values and times are written on spans.

import { diag, SpanStatusCode, type Attributes, type HrTime, type Span } from "@opentelemetry/api";

export const scope = "collector-evaluator-client";
export const conversationKey = "conversation_id";
export const batchKey = "conversation_batch_id";

/** Replaces lone surrogates, which are not UTF-8. */
export function text(value: unknown): string {
  return String(value).toWellFormed();
}

/** Returns an attribute that holds a string as it is, and another value as JSON. */
export function data(key: string, value: unknown): Attributes {
  if (value === undefined || value === null) return {};
  if (typeof value === "string") return { [key]: text(value) };
  try {
    return { [key]: JSON.stringify(value, (_, part: unknown) => (typeof part === "bigint" ? String(part) : part)) };
  } catch (error) {
    // Recording must not fail the application.
    diag.warn(`${scope}: ${key} is left out`, error);
    return {};
  }
}

let lastMicrosecond = 0;

/** Returns a time later than any before it: turns and tool calls are ordered by start, and the SDK's clock ties. */
export function tick(): HrTime {
  lastMicrosecond = Math.max(Date.now() * 1000, lastMicrosecond + 1);
  return [Math.floor(lastMicrosecond / 1e6), (lastMicrosecond % 1e6) * 1000];
}

export function fail(span: Span, error: unknown): void {
  const message = error instanceof Error ? error.message || error.name : data("message", error).message;
  span.setStatus({ code: SpanStatusCode.ERROR, message: text(message ?? "error") });
}
