// A LangGraph agent, traced by OpenInference.

import { LangChainInstrumentation } from "@arizeai/openinference-instrumentation-langchain";
import * as callbacks from "@langchain/core/callbacks/manager";
import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { HumanMessage, SystemMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { z } from "zod";
import * as scenario from "./scenario.ts";

const provider = scenario.tracerProvider(scenario.exportAsProtobuf());
new LangChainInstrumentation({ tracerProvider: provider }).manuallyInstrument(callbacks);
const model = new ChatOpenAI({ model: scenario.modelName, maxRetries: 0 });

async function aside(prompt: scenario.Prompt, text: string, config?: RunnableConfig): Promise<string> {
  return (await model.invoke([new SystemMessage(scenario.prompts[prompt]), new HumanMessage(text)], config)).text;
}

const tools = [
  tool(scenario.stockLevel, { name: "stock_level", schema: z.object({ item: z.string() }) }),
  tool(scenario.openingHours, { name: "opening_hours", schema: z.object({ branch: z.string() }) }),
  tool(scenario.forecast, { name: "forecast", schema: z.object({ day: z.string() }) }),
  tool(({ question }) => aside("specialist", question), { name: "ask_specialist", schema: z.object({ question: z.string() }) }),
];

await scenario.play((id) => {
  let turn: scenario.Turn;
  async function agent({ messages }: typeof MessagesAnnotation.State): Promise<typeof MessagesAnnotation.Update> {
    if (turn.rewritten) await aside("rewrite", turn.user);
    const reply = await (turn.rounds ? model.bindTools(tools) : model).invoke([new SystemMessage(scenario.prompts.assistant), ...messages]);
    if (turn.title_inside) await aside("title", turn.user);
    return { messages: [reply] };
  }
  const retryPolicy = { maxAttempts: 2, initialInterval: 1, jitter: false, logWarning: false };
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("agent", agent, { retryPolicy })
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "agent")
    .addConditionalEdges("agent", toolsCondition)
    .addEdge("tools", "agent")
    .compile({ checkpointer: new MemorySaver() });
  const config = { configurable: { thread_id: id }, metadata: { thread_id: id } };

  return async (next) => {
    turn = next;
    const parts = [{ type: "image_url", image_url: { url: scenario.imageUrl } }, { type: "text", text: turn.user }];
    const input = { messages: [new HumanMessage({ content: turn.image ? parts : turn.user })] };
    if (turn.stream) for await (const _ of await graph.stream(input, config));
    else await graph.invoke(input, config);
    if (turn.title && !turn.title_inside) await aside("title", turn.user, config);
    return (await graph.getState(config)).values.messages.at(-1).text;
  };
});
await awaitAllCallbacks();
await provider.shutdown();
