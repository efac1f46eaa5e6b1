// A VoltAgent agent with memory, tools and a retriever, traced by VoltAgent itself.

import { createOpenAI } from "@ai-sdk/openai";
import type { OperationContext, RetrieveOptions } from "@voltagent/core";
import { z } from "zod";
import * as scenario from "./scenario.ts";

process.env.NODE_ENV = "production"; // otherwise importing VoltAgent downloads a list of models
const { Agent, BaseRetriever, createTool, VoltAgent, VoltAgentObservability } = await import("@voltagent/core");

const observability = new VoltAgentObservability({
  serviceName: "tarn",
  spanProcessors: [scenario.exportAsProtobuf()],
  voltOpsSync: { sampling: { strategy: "never" } },
});
const model = createOpenAI({ baseURL: `${scenario.serverUrl}/v1` }).chat(scenario.modelName);
let turn: scenario.Turn;

const rewriter = new Agent({ name: "rewriter", instructions: scenario.prompts.rewrite, model, memory: false });
class Notes extends BaseRetriever {
  async retrieve(_: unknown, options: RetrieveOptions): Promise<string> {
    if (turn.rewritten) await rewriter.generateText(turn.user, { parentOperationContext: options as OperationContext });
    return (turn.passages ?? []).join("\n");
  }
}

const specialist = new Agent({ name: "specialist", instructions: scenario.prompts.specialist, model, memory: false });
const tools = [
  createTool({ name: "stock_level", description: "Count an item.", parameters: z.object({ item: z.string() }), execute: scenario.stockLevel }),
  createTool({ name: "opening_hours", description: "Give hours.", parameters: z.object({ branch: z.string() }), execute: scenario.openingHours }),
  createTool({
    name: "ask_specialist",
    description: "Ask about repairs.",
    parameters: z.object({ question: z.string() }),
    execute: async ({ question }, options) => (await specialist.generateText(question, { parentOperationContext: options })).text,
  }),
];
const assistant = new Agent({ name: "assistant", instructions: scenario.prompts.assistant, model, tools, maxRetries: 1 });
const librarian = new Agent({ name: "librarian", instructions: scenario.prompts.assistant, model, retriever: new Notes() });
new VoltAgent({ agents: { assistant, librarian, rewriter, specialist }, observability, checkDependencies: false });

await scenario.play((conversationId) => async (next) => {
  turn = next;
  const agent = turn.passages ? librarian : assistant;
  const options = { memory: { userId: "customer", conversationId } };
  if (!turn.stream) return (await agent.generateText(turn.user, options)).text;
  const result = await agent.streamText(turn.user, options);
  for await (const _ of result.textStream);
  return result.text;
});
await observability.shutdown();
process.exit(); // VoltAgent's timers would keep the process alive
