import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { conversation, resume, type Options, type Turn } from "../src/index.js";
import { coherence, inMemory, say, serve } from "./support.js";

const vectors = JSON.parse(readFileSync(new URL("../../vectors.json", import.meta.url), "utf8"));
const { live, headers } = await serve();

/** Runs a block whose body throws the error if there is one, and expects it to come through. */
async function failing(message: string | undefined, block: (raise: () => void) => Promise<unknown>) {
  const done = block(() => {
    if (message) throw new Error(message);
  });
  await (message ? assert.rejects(done, { message }) : done);
}

async function play({ recording: given, steps }, options: Options) {
  const begin = given.resume ? resume : conversation;
  const recording = begin(given.id, { ...options, goal: given.goal, batchId: given.batch_id });
  const tracer = (options.tracerProvider ?? trace).getTracer("app");

  async function take(steps = [], turn?: Turn) {
    for (const step of steps) {
      if (step.turn) {
        await failing(step.error, (raise) =>
          recording.turn(step.turn, async (turn) => {
            Object.assign(turn.metadata, step.metadata);
            await take(step.steps, turn);
            turn.output = step.output;
            raise();
          }),
        );
      } else if (step.span) {
        await tracer.startActiveSpan(step.span, { attributes: step.attributes }, async (span) => {
          await take(step.steps, turn);
          span.end();
        });
      } else if (step.tool) {
        turn.addToolCall({ ...step, name: step.tool });
      } else if (step.end) {
        recording.end({ failed: step.end === "error", turnCount: step.turn_count });
      } else {
        turn.addContext(...step.context);
      }
    }
  }
  await failing(given.error, (raise) => recording.run(() => take(steps).then(raise)));
  return recording;
}

/** Returns the parts of got that want names. */
function only(got, want) {
  if (Array.isArray(want)) return got.map((item, i) => only(item, want[i]));
  if (typeof want !== "object" || want === null) return got;
  return Object.fromEntries(Object.keys(want).map((key) => [key, only(got[key], want[key])]));
}

for (const vector of vectors.cases) {
  test(`wire: ${vector.name}`, async () => {
    const { tracerProvider, spans } = inMemory();
    const recording = await play(vector, { tracerProvider });
    const ids = spans().map((span) => span.spanContext().spanId);
    assert.deepEqual(
      spans().map(({ name, attributes, parentSpanContext, status }) => ({
        name,
        attributes: { ...attributes },
        ...(parentSpanContext && { parent: ids.indexOf(parentSpanContext.spanId) }),
        ...(status.code === SpanStatusCode.ERROR && { error: status.message }),
      })),
      JSON.parse(JSON.stringify(vector.spans).replaceAll("$batch", recording.batchId)),
    );
  });

  if (!vector.stored) continue;
  test(`stored: ${vector.name}`, async () => {
    await coherence(await play(vector, live));
    const response = await fetch(`${live.url}/api/v1/conversations/${vector.recording.id}`, { headers });
    assert.deepEqual(only((await response.json()).batches, [vector.stored]), [vector.stored]);
  });
}

for (const id of [...vectors.ids, "broken \ud83d"]) {
  test(`id ${JSON.stringify(id)}`, async () => {
    const recording = conversation(id, live);
    assert.equal(await recording.run(() => say(recording, id)), `Noted: ${id}`);
    assert.equal((await coherence(recording)).links.length, 1);
  });
}
