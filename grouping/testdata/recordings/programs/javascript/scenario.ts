// Plays the scripted user against an application, and checks what that user sees.

import { readFileSync } from "node:fs";
import { SpanKind, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider, type SpanProcessor } from "@opentelemetry/sdk-trace-node";

export interface Turn {
  user: string;
  reply?: string;
  rounds?: { tools: string[] }[];
  stream?: boolean;
  image?: boolean;
  passages?: string[];
  rewritten?: string;
  template?: string;
  title?: string;
  title_inside?: boolean;
  prompts?: Partial<Record<Prompt, string>>;
  verdict?: string;
  forget?: boolean;
  responses_api?: boolean;
  earlier_turns?: number;
}
export type Send = (turn: Turn) => Promise<string>;
export type Prompt = "assistant" | "specialist" | "rewrite" | "title" | "guard";

const plan: {
  prompts: Record<Prompt, string>;
  conversations: { id: string; scenario: string; turns: Turn[] }[];
} = JSON.parse(readFileSync(0, "utf8"));

Error.stackTraceLimit = 3; // stack traces would be most of a recording

export const prompts = { ...plan.prompts }; // a turn may reword some
export const serverUrl = process.env.SERVER_URL;
export const modelName = "gpt-4o-mini";
export const imageUrl =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

export const stockLevel = async ({ item }: { item: string }): Promise<object> => ({ item, left: 4 });
export const openingHours = async ({ branch }: { branch: string }): Promise<string> => `${branch}: 09:00 to 18:00`;
export async function forecast(): Promise<string> {
  throw new Error("the forecast service did not answer");
}

/** The system and user prompts, one of which holds the passages. */
export function promptsFor(turn: Turn): [string, string] {
  const notes = (turn.passages ?? []).join("\n");
  return turn.template
    ? [prompts.assistant, turn.template.replace("{notes}", notes).replace("{question}", turn.user)]
    : [`${prompts.assistant}\n${notes}`.trim(), turn.user];
}

export function rewriteRequest(history: { role: string; content?: unknown }[], turn: Turn): string {
  const text = (content: unknown): string => (typeof content === "string" ? content : JSON.stringify(content));
  return [...history.map(({ role, content }) => `${role}: ${text(content)}`), `user: ${turn.user}`].join("\n");
}

export function tracerProvider(...spanProcessors: SpanProcessor[]): NodeTracerProvider {
  const provider = new NodeTracerProvider({ spanProcessors });
  provider.register();
  return provider;
}

export const exportAsProtobuf = (): SpanProcessor => new BatchSpanProcessor(new OTLPTraceExporter());

export function inServerSpan<T>(name: string, work: () => Promise<T>): Promise<T> {
  return trace.getTracer("tarn").startActiveSpan(name, { kind: SpanKind.SERVER }, (span) => work().finally(() => span.end()));
}

/** Calls start once for each conversation, and its result once for each turn. */
export async function play(start: (conversationId: string) => Send): Promise<void> {
  for (const { id, scenario, turns } of plan.conversations) {
    const send = start(id);
    const talk = async (): Promise<void> => {
      for (const turn of turns) {
        Object.assign(prompts, plan.prompts, turn.prompts);
        await fetch(`${serverUrl}/turn`, { method: "POST", body: JSON.stringify(turn) });
        const seen = await send(turn).catch((error: unknown) => {
          if (!String(error).includes("overloaded")) throw error;
        });
        if (seen !== turn.reply) throw new Error(`${id}: the user saw ${seen}, not ${turn.reply}`);
      }
    };
    await (scenario.startsWith("socket") ? inServerSpan("WS /chat", talk) : talk());
  }
}
