import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { SpanKind, trace } from "@opentelemetry/api";
import { generateText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { conversation, type Recording } from "../src/index.js";
import { coherence, serve } from "./support.js";

const { live, headers } = await serve();

async function ask(prompt: string) {
  const model = new MockLanguageModelV3({
    doGenerate: () =>
      setTimeout(5, {
        content: [{ type: "text", text: `You said: ${prompt}` }],
        finishReason: { unified: "stop", raw: undefined },
        usage: { inputTokens: { total: 20 }, outputTokens: { total: 10 } },
        warnings: [],
      }),
  });
  await generateText({ model, prompt, experimental_telemetry: { isEnabled: true } });
}

const messages = ["Where is my order?", "Where is my order?", "Then refund it."];
const ways = {
  "no explicit turns": (_: Recording, message: string) => ask(message),
  "explicit turns without a reply": (recording: Recording, message: string) =>
    recording.turn(message, () => ask(message)),
};

async function check(id: string, recording: Recording) {
  assert.equal((await coherence(recording)).links.length, messages.length);
  const { batches } = await (await fetch(`${live.url}/api/v1/conversations/${id}`, { headers })).json();
  assert.deepEqual(
    batches[0].turns.map((turn) => [turn.input, turn.output, turn.input_tokens]),
    messages.map((message) => [message, `You said: ${message}`, 20]),
  );
}

for (const [way, take] of Object.entries(ways)) {
  test(`around the Vercel AI SDK, with ${way}`, async () => {
    const recording = conversation(way, live);
    await recording.run(async () => {
      for (const message of messages) await take(recording, message);
    });
    await check(way, recording);
  });
}

test("explicit turns stay apart within one request", async () => {
  const recording = conversation("request", live);
  const request = { kind: SpanKind.SERVER, attributes: { "http.request.method": "POST" } };
  await trace.getTracer("app").startActiveSpan("POST /replay", request, async (span) => {
    for (const message of messages) await recording.turn(message, () => ask(message));
    span.end();
  });
  recording.end();
  await check("request", recording);
});
