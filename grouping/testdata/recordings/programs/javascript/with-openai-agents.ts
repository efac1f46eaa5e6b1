// The OpenAI Agents SDK, traced by OpenInference.

import { setSession } from "@arizeai/openinference-core";
import { OpenAIAgentsInstrumentation } from "@arizeai/openinference-instrumentation-openai-agents";
import * as agents from "@openai/agents";
import { context } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import OpenAI from "openai";
import { z } from "zod";
import * as scenario from "./scenario.ts";

const resource = resourceFromAttributes({ "service.name": "tarn" });
const provider = new NodeTracerProvider({ resource, spanProcessors: [scenario.exportAsProtobuf()] });
provider.register();
// This replaces the SDK's own exporter.
new OpenAIAgentsInstrumentation({ tracerProvider: provider }).manuallyInstrument(agents, { exclusiveProcessor: true });
const model = new agents.OpenAIChatCompletionsModel(new OpenAI({ maxRetries: 1 }), scenario.modelName);

const titler = new agents.Agent({ name: "titler", instructions: scenario.prompts.title, model });
const specialist = new agents.Agent({ name: "specialist", instructions: scenario.prompts.specialist, model });
const tools = [
  agents.tool({ name: "stock_level", description: "Count an item.", parameters: z.object({ item: z.string() }), execute: scenario.stockLevel }),
  agents.tool({ name: "opening_hours", description: "Give hours.", parameters: z.object({ branch: z.string() }), execute: scenario.openingHours }),
  specialist.asTool({
    toolName: "ask_specialist",
    toolDescription: "Ask about repairs.",
    parameters: z.object({ question: z.string() }),
    inputBuilder: ({ params }) => params.question,
  }),
];
const assistant = new agents.Agent({ name: "assistant", instructions: scenario.prompts.assistant, model, tools });

await scenario.play((sessionId) => {
  const runner = new agents.Runner({ groupId: sessionId });
  const session = new agents.MemorySession({ sessionId });
  async function answer(turn: scenario.Turn): Promise<string> {
    if (!turn.stream) return (await runner.run(assistant, turn.user, { session })).finalOutput ?? "";
    const result = await runner.run(assistant, turn.user, { session, stream: true });
    for await (const _ of result);
    await result.completed;
    return result.finalOutput ?? "";
  }
  return (turn) =>
    context.with(setSession(context.active(), { sessionId }), async () => {
      const reply = await answer(turn);
      if (turn.title) await runner.run(titler, turn.user);
      return reply;
    });
});
await provider.shutdown();
