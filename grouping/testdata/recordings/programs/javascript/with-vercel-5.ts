// Vercel AI SDK 5, exported as JSON.

import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor } from "@opentelemetry/sdk-trace-node";
import * as ai from "ai-5";
import { openai } from "ai-5-openai";
import { type Sdk, assistant } from "./vercel.ts";
import { modelName, play, tracerProvider } from "./scenario.ts";

const provider = tracerProvider(new BatchSpanProcessor(new OTLPTraceExporter()));
const settings = (sessionId: string, functionId: string): object => ({
  model: openai.chat(modelName),
  experimental_telemetry: { isEnabled: true, functionId, metadata: { sessionId } },
});

await play((id) => assistant(id, ai as unknown as Sdk, settings));
await provider.shutdown();
