// A Genkit flow with tools and a retriever, on the OpenAI-compatible plugin.

import { openAICompatible } from "@genkit-ai/compat-oai";
import { trace } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { Document, genkit, type MessageData, z } from "genkit";
import { disableGenkitOTelInitialization, disableOTelRootSpanDetection } from "genkit/tracing";
import * as scenario from "./scenario.ts";

disableGenkitOTelInitialization();
disableOTelRootSpanDetection(); // otherwise a flow leaves the trace of the span around it
const resource = resourceFromAttributes({ "service.name": "tarn" });
const provider = new NodeTracerProvider({ resource, spanProcessors: [scenario.exportAsProtobuf()] });
provider.register();
const plugin = openAICompatible({ name: "shop", apiKey: "none", baseURL: `${scenario.serverUrl}/v1`, maxRetries: 1 });
const ai = genkit({ plugins: [plugin], model: `shop/${scenario.modelName}` });
const histories = new Map<string, MessageData[]>();
let turn: scenario.Turn;

const aside = async (prompt: scenario.Prompt, text: string): Promise<string> =>
  (await ai.generate({ system: scenario.prompts[prompt], prompt: text })).text;
const specialist = ai.defineFlow("specialist", (question: string) => aside("specialist", question));
const notes = ai.defineRetriever({ name: "notes" }, async () => ({ documents: (turn.passages ?? []).map((text) => Document.fromText(text)) }));
const tools = [
  ai.defineTool({ name: "stock_level", description: "Count an item.", inputSchema: z.object({ item: z.string() }) }, scenario.stockLevel),
  ai.defineTool({ name: "opening_hours", description: "Give hours.", inputSchema: z.object({ branch: z.string() }) }, scenario.openingHours),
  ai.defineTool({ name: "ask_specialist", description: "Ask about repairs.", inputSchema: z.object({ question: z.string() }) }, ({ question }) => specialist(question)),
];

const inputSchema = z.object({ chatId: z.string(), message: z.string() });
const chat = ai.defineFlow({ name: "chat", inputSchema, outputSchema: z.string() }, async ({ chatId, message }, { sendChunk }) => {
  const messages = histories.get(chatId) ?? [];
  const earlier = messages.map(({ role, content }) => ({ role, content: content[0].text }));
  const query = turn.rewritten ? await aside("rewrite", scenario.rewriteRequest(earlier, turn)) : message;
  const response = await ai.generate({
    system: scenario.prompts.assistant,
    messages,
    prompt: message,
    docs: turn.passages && (await ai.retrieve({ retriever: notes, query })),
    tools: turn.rounds && tools,
    onChunk: turn.stream ? (chunk) => sendChunk(chunk.text) : undefined,
  });
  histories.set(chatId, response.messages.filter(({ role }) => role !== "system"));
  return response.text;
});

await scenario.play((chatId) => (next) =>
  trace.getTracer("tarn").startActiveSpan("turn", { attributes: { "session.id": chatId } }, async (span) => {
    turn = next;
    try {
      return await chat({ chatId, message: turn.user });
    } finally {
      span.end();
    }
  }),
);
await provider.shutdown();
