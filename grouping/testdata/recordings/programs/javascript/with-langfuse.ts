// Langfuse's observe wrapper and OpenAI integration.

import { observeOpenAI } from "@langfuse/openai";
import { LangfuseSpanProcessor } from "@langfuse/otel";
import { observe, propagateAttributes } from "@langfuse/tracing";
import OpenAI from "openai";
import { type Hooks, assistant } from "./assistant.ts";
import { play, serverUrl, tracerProvider } from "./scenario.ts";

const provider = tracerProvider(new LangfuseSpanProcessor({ publicKey: "pk", secretKey: "sk", baseUrl: serverUrl, flushAt: 12 }));

const hooks: Hooks = {
  session: (sessionId, work) => propagateAttributes({ sessionId }, work),
  span: (kind, name, input, work) => observe(work, { name, asType: kind === "turn" ? "span" : kind })(input),
};
await play((id) => assistant(id, observeOpenAI(new OpenAI({ maxRetries: 0 })), hooks));
await provider.shutdown();
