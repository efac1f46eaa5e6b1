import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { test, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { trace } from "@opentelemetry/api";
import { conversation, IncompleteError, resume } from "../src/index.js";
import { coherence, patience, say, serve, token } from "./support.js";

const { live, http, web } = await serve();

/** Stands for a proxy in front of the server, and returns its URL. */
async function gateway(t: TestContext, listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("interleaved recordings without explicit turns", async () => {
  async function chat(turns: number) {
    const roots: string[] = [];
    const recording = conversation("shared", live);
    await recording.run(async () => {
      for (let n = 0; n < turns; n++) {
        const span = trace.getTracer("framework").startSpan("agent");
        await setTimeout(5); // the SDK's start times are whole milliseconds
        span.setAttributes({ "input.value": `Question ${n}?`, "output.value": `Answer ${n}.` }).end();
        roots.push(span.spanContext().spanId);
      }
    });
    const { batchId, scope, status, score, links } = await coherence(recording);
    assert.deepEqual(
      [batchId, scope, status, typeof score, links.map((link) => link.spanId)],
      [recording.batchId, "conversation", "ok", "number", roots],
    );
  }
  await Promise.all([chat(3), chat(4)]);
});

test("quick turns keep their order, with more scores than a page holds", async () => {
  const recording = conversation("long", live);
  const roots: string[] = [];
  for (let n = 0; n < 1001; n++) {
    await recording.turn(`Message ${n}`, () => `Reply ${roots.push(trace.getActiveSpan().spanContext().spanId)}`);
  }
  recording.end();
  const scores = await recording.results(patience);
  const batches = new Set(scores.map((score) => score.batchId)); // where the limit on turns cuts depends on arrival
  assert.equal(scores.length, 1001 + 4 * batches.size);
  assert.deepEqual(
    scores.filter((score) => score.metric === "coherence").flatMap((score) => score.links.map((link) => link.spanId)),
    roots,
  );
});

test("a request for each turn", { timeout: patience.timeoutMs }, async (t) => {
  await say(resume("requests"), "One");
  await say(resume("requests"), "Two");
  let error;
  do {
    error = await resume("requests", live)
      .results({ timeoutMs: 100 })
      .catch((error) => error);
    assert.ok(error instanceof IncompleteError);
  } while (error.scores.length < 2 && !t.signal.aborted);
  assert.match(error.message, /close/);
  resume("requests").end();
  assert.equal((await coherence(resume("requests", live))).links.length, 2);
});

test("more calls of results at once than the exporter takes requests", async () => {
  const scored = Array.from({ length: 50 }, async (_, i) => {
    const recording = conversation(`crowd-${i}`, live);
    await say(recording, "One");
    for (let pause = 0; pause < i * 10; pause++) await Promise.resolve(); // so that each has spans of its own to flush
    recording.end();
    return (await coherence(recording)).links.length;
  });
  assert.deepEqual(await Promise.all(scored), Array(50).fill(1));
});

test("settings from the environment", async () => {
  Object.assign(process.env, { EVALUATOR_URL: `${live.url}/`, EVALUATOR_TOKEN: `${token}\n` });
  await assert.rejects(resume("silent").results({ timeoutMs: 0 }), /no turn has reached the server/);
  await assert.rejects(resume("silent", { token: "the-option-wins" }).results(), /answered 401/);
});

test("mistakes are named", async () => {
  await assert.rejects(resume("c", { url: `http://${http}`, token }).results(), /web port/);
  for (const url of [web, `http://user:secret@${web}`]) {
    await assert.rejects(resume("c", { url }).results(), /http:\/\/host:port/);
  }
  await assert.rejects(resume("c", { token: "two words" }).results(), /ASCII without spaces/);
  await assert.rejects(conversation("c", live).results(), /has not ended/);
});

test("asks again while unavailable or incomplete", async (t) => {
  const answers = ["busy", '{"complete": false, "scores": []}', '{"complete": true, "scores": []}'];
  const url = await gateway(t, (request, response) => {
    const status = answers.length === 3 ? 503 : 200;
    response.writeHead(request.url.startsWith("/prefix/api/v1/") ? status : 404).end(answers.shift());
  });
  assert.deepEqual(await resume("c", { url: `${url}/prefix` }).results(patience), []);
  assert.deepEqual(answers, []);
});

test("a dropped connection", async (t) => {
  const url = await gateway(t, (request) => request.socket.destroy());
  await assert.rejects(resume("c", { url }).results(patience), { name: "EvaluatorError", message: /did not answer/ });
});
