// OpenInference's OpenAI instrumentation, with no spans of the application's.

import { setSession } from "@arizeai/openinference-core";
import { OpenAIInstrumentation } from "@arizeai/openinference-instrumentation-openai";
import { context } from "@opentelemetry/api";
import OpenAI from "openai";
import { type Hooks, assistant } from "./assistant.ts";
import { exportAsProtobuf, play, tracerProvider } from "./scenario.ts";

const provider = tracerProvider(exportAsProtobuf());
new OpenAIInstrumentation({ tracerProvider: provider }).manuallyInstrument(OpenAI);

const hooks: Hooks = {
  session: (sessionId, work) => context.with(setSession(context.active(), { sessionId }), work),
  span: (_kind, _name, input, work) => work(input),
};
await play((id) => assistant(id, new OpenAI({ maxRetries: 0 }), hooks));
await provider.shutdown();
