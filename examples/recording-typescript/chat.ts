// Records a chat with the TypeScript client and prints its scores. With collector-evaluator serving, in this folder:
//
//   npm ci && npm start

import { conversation, ConversationSpanProcessor, type Turn } from "@collector-evaluator/client";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

new NodeTracerProvider({
  spanProcessors: [new ConversationSpanProcessor(), new BatchSpanProcessor(new OTLPTraceExporter())],
}).register();

function reply(message: string, turn: Turn): string {
  if (message.includes("refund")) {
    turn.addContext("Lost orders are refunded in full.");
    return "I have refunded your order in full.";
  }
  turn.addToolCall({ name: "find_order", arguments: { order: 4711 }, result: "lost" });
  return "Your order 4711 was lost on its way.";
}

const recording = conversation("example-typescript", { goal: "get a refund" });
await recording.run(async () => {
  for (const message of ["Where is my order 4711?", "Then I want a refund for the order."]) {
    await recording.turn(message, (turn) => reply(message, turn));
  }
});

for (const { turn, scope, name, score, status } of await recording.results({ timeoutMs: 60_000 })) {
  console.log((turn ? `turn ${turn}` : scope).padEnd(13), name.padEnd(17), score?.toFixed(2) ?? status);
}
