// A chatbot written directly on the OpenAI client, for libraries that wrap functions.

import type OpenAI from "openai";
import * as scenario from "./scenario.ts";

type Message = OpenAI.ChatCompletionMessageParam;
type Call = OpenAI.ChatCompletionMessageFunctionToolCall;
type Answer = { role: "assistant"; content: string | null; tool_calls?: Call[] };

export type Kind = "turn" | "agent" | "tool" | "retriever";
export interface Hooks {
  /** Names the conversation that work belongs to. */
  session<T>(id: string, work: () => Promise<T>): Promise<T>;
  /** Runs work(input), in a span if the library has one for this kind. */
  span<I, T>(kind: Kind, name: string, input: I, work: (input: I) => Promise<T>): Promise<T>;
}

async function complete(client: OpenAI, messages: Message[], turn?: scenario.Turn): Promise<Answer> {
  const names = turn?.rounds && [...new Set(turn.rounds.flatMap((round) => round.tools))].sort();
  const tools = names?.map((name) => ({ type: "function" as const, function: { name, parameters: { type: "object" } } }));
  const request = { model: scenario.modelName, messages, ...(tools && { tools }) };
  if (!turn?.stream) return (await client.chat.completions.create(request)).choices[0].message as Answer;

  const answer: Answer = { role: "assistant", content: "" };
  for await (const { choices } of await client.chat.completions.create({ ...request, stream: true })) {
    answer.content += choices[0]?.delta.content ?? "";
    for (const { index, ...call } of choices[0]?.delta.tool_calls ?? []) (answer.tool_calls ??= [])[index] = call as Call;
  }
  return answer;
}

export function assistant(id: string, client: OpenAI, { session, span }: Hooks): scenario.Send {
  const history: Message[] = [];
  const items: OpenAI.Responses.ResponseInput = [];

  async function aside(prompt: scenario.Prompt, content: string): Promise<string> {
    const answer = await complete(client, [{ role: "system", content: scenario.prompts[prompt] }, { role: "user", content }]);
    return answer.content ?? "";
  }

  const tools: Record<string, (input: never) => Promise<unknown>> = {
    stock_level: scenario.stockLevel,
    opening_hours: scenario.openingHours,
    forecast: scenario.forecast,
    ask_specialist: ({ question }: { question: string }) =>
      session(`${id}-specialist`, () => span("agent", "specialist", question, (text) => aside("specialist", text))),
  };

  const use = (call: { name: string; arguments: string }): Promise<string> =>
    span("tool", call.name, JSON.parse(call.arguments) as never, tools[call.name]).then(JSON.stringify, String);
  const runTool = async (call: Call): Promise<Message> => ({ role: "tool", tool_call_id: call.id, content: await use(call.function) });

  async function answerWithResponses({ user: text, image }: scenario.Turn): Promise<string> {
    const picture = { type: "input_image", image_url: scenario.imageUrl, detail: "auto" } as const;
    items.push({ role: "user", content: image ? [picture, { type: "input_text", text }] : text });
    for (;;) {
      const request = { model: scenario.modelName, instructions: scenario.prompts.assistant, input: [...items] };
      const { output, output_text } = await client.responses.create(request);
      items.push(...(output as OpenAI.Responses.ResponseInput));
      const calls = output.filter((item) => item.type === "function_call");
      if (calls.length === 0) return output_text;
      for (const call of calls) items.push({ type: "function_call_output", call_id: call.call_id, output: await use(call) });
    }
  }

  async function answer(turn: scenario.Turn): Promise<string> {
    if (turn.responses_api) return answerWithResponses(turn);
    if (turn.verdict) await aside("guard", turn.user);
    if (turn.forget) history.length = 0;
    if (turn.passages) {
      const query = turn.rewritten ? await aside("rewrite", scenario.rewriteRequest(history, turn)) : turn.user;
      await span("retriever", "search", query, async () => turn.passages);
    }
    for (let n = 0; n < (turn.earlier_turns ?? 0); n++) {
      history.push({ role: "user", content: `Mat ${n}?` }, { role: "assistant", content: `£${n}.` });
    }
    const [system, text] = scenario.promptsFor(turn);
    const image = { type: "image_url", image_url: { url: scenario.imageUrl } } as const;
    history.push({ role: "user", content: turn.image ? [image, { type: "text", text }] : text });
    for (;;) {
      const attempt = (): Promise<Answer> => complete(client, [{ role: "system", content: system }, ...history], turn);
      const message = await attempt().catch(attempt);
      history.push(message);
      if (!message.tool_calls) {
        if (turn.title_inside) await aside("title", turn.user);
        return message.content ?? "";
      }
      // Parallel calls start in any order; here the last one starts first.
      history.push(...(await Promise.all(message.tool_calls.toReversed().map(runTool))).toReversed());
    }
  }

  return (turn) =>
    session(id, async () => {
      const reply = await span("turn", "answer", turn.user, () => answer(turn));
      if (turn.title && !turn.title_inside) await aside("title", turn.user);
      return reply;
    });
}
