// A Vercel AI SDK app that is scored with no client of ours. With `collector-evaluator serve --idle 10s` running, in
// this folder:
//
//   npm ci && npm start

import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { generateText, stepCountIs, tool, type ModelMessage } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { z } from "zod";

const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
provider.register();

// The SDK's mock model, so that the example needs no key. Put yours in its place.
const script = [
  { type: "tool-call", toolCallId: "call-1", toolName: "find_order", input: '{"order":4711}' },
  { type: "text", text: "Your order 4711 was lost on its way." },
  { type: "text", text: "I have refunded your order in full." },
] as const;
const model = new MockLanguageModelV3({
  doGenerate: script.map((part) => ({
    content: [part],
    finishReason: { unified: part.type === "text" ? "stop" : "tool-calls", raw: undefined },
    usage: {
      inputTokens: { total: 20, noCache: 20, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: 10, text: 10, reasoning: 0 },
    },
    warnings: [],
  })),
});

const messages: ModelMessage[] = [];
for (const message of ["Where is my order 4711?", "Then I want a refund for the order."]) {
  messages.push({ role: "user", content: message });
  const { text, response } = await generateText({
    model,
    messages,
    tools: { find_order: tool({ inputSchema: z.object({ order: z.number() }), execute: () => "lost" }) },
    stopWhen: stepCountIs(3),
    experimental_telemetry: { isEnabled: true, metadata: { sessionId: "example-vercel-ai" } },
  });
  messages.push(...response.messages);
  console.log(message, "->", text);
}
await provider.shutdown();
