// A chatbot on the calls that versions 5 and 7 of the Vercel AI SDK share.

import type * as ai from "ai";
import { z } from "zod";
import * as scenario from "./scenario.ts";

export type Sdk = Pick<typeof ai, "generateText" | "streamText" | "stepCountIs">;

/** settings gives a call its model and its telemetry options. */
export function assistant(id: string, sdk: Sdk, settings: (sessionId: string, functionId: string) => object): scenario.Send {
  const history: ai.ModelMessage[] = [];
  const options = (session: string, name: string): { model: ai.LanguageModel; maxRetries: number } => ({
    ...(settings(session, name) as { model: ai.LanguageModel }),
    maxRetries: 1,
  });
  const aside = async (name: scenario.Prompt, prompt: string, session: string = id): Promise<string> =>
    (await sdk.generateText({ ...options(session, name), system: scenario.prompts[name], prompt })).text;

  const tools: ai.ToolSet = {
    stock_level: { inputSchema: z.object({ item: z.string() }), execute: scenario.stockLevel },
    opening_hours: { inputSchema: z.object({ branch: z.string() }), execute: scenario.openingHours },
    forecast: { inputSchema: z.object({ day: z.string() }), execute: scenario.forecast },
    ask_specialist: {
      inputSchema: z.object({ question: z.string() }),
      execute: ({ question }: { question: string }) => aside("specialist", question, `${id}-specialist`),
    },
  };

  async function answer(turn: scenario.Turn): Promise<string> {
    if (turn.verdict) await aside("guard", turn.user);
    if (turn.rewritten) await aside("rewrite", scenario.rewriteRequest(history, turn));
    const [system, text] = scenario.promptsFor(turn);
    const image = { type: "image", image: scenario.imageUrl } as const;
    history.push({ role: "user", content: turn.image ? [image, { type: "text", text }] : text });
    const request = {
      ...options(id, "chat"),
      system,
      messages: [...history],
      tools: turn.rounds && tools,
      activeTools: turn.rounds?.flatMap((round) => round.tools),
      stopWhen: sdk.stepCountIs(5),
    };
    const result = turn.stream ? sdk.streamText(request) : await sdk.generateText(request);
    const reply = await result.text;
    history.push(...(await result.response).messages);
    if (turn.title_inside) await aside("title", turn.user);
    return reply;
  }

  return async (turn) => {
    // Only a turn of several SDK calls gets a request span, so that both shapes are recorded.
    const several = turn.rewritten || turn.verdict || turn.title_inside;
    const reply = await (several ? scenario.inServerSpan("POST /chat", () => answer(turn)) : answer(turn));
    if (turn.title && !turn.title_inside) await aside("title", turn.user);
    return reply;
  };
}
