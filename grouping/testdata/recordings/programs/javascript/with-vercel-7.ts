// Vercel AI SDK 7.

import { openai } from "@ai-sdk/openai";
import { OpenTelemetry } from "@ai-sdk/otel";
import * as ai from "ai";
import { assistant } from "./vercel.ts";
import { exportAsProtobuf, modelName, play, tracerProvider } from "./scenario.ts";

const provider = tracerProvider(exportAsProtobuf());
ai.registerTelemetry(new OpenTelemetry({ runtimeContext: true }));
const settings = (sessionId: string, functionId: string): object => ({
  model: openai.chat(modelName),
  runtimeContext: { sessionId },
  telemetry: { functionId, includeRuntimeContext: { sessionId: true } },
});

await play((id) => assistant(id, ai, settings));
await provider.shutdown();
