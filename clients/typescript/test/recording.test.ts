import assert from "node:assert/strict";
import { test } from "node:test";
import { context, propagation, ProxyTracerProvider, ROOT_CONTEXT } from "@opentelemetry/api";
import { AlwaysOffSampler, AlwaysOnSampler, ParentBasedSampler } from "@opentelemetry/sdk-trace-node";
import { conversation, resume } from "../src/index.js";
import { inMemory, say } from "./support.js";

inMemory().tracerProvider.register();

test("misuse is refused", async () => {
  for (const id of ["", " \n", undefined]) assert.throws(() => conversation(id), /blank/);
  await assert.rejects(
    resume("c").turn("Hi", (turn) => turn.addContext(["a list"] as never)),
    /spread/,
  );
});

test("the app runs with tracing off", async () => {
  const recording = conversation("c", { tracerProvider: new ProxyTracerProvider() });
  assert.equal(await recording.run(() => say(recording, "Hi")), "Noted: Hi");
});

test("output beats what the callback returns", async () => {
  const { tracerProvider, spans } = inMemory();
  await resume("c", { tracerProvider }).turn("Hi", (turn) => {
    turn.output = "Hello";
    return "<p>Hello</p>";
  });
  assert.equal(spans()[0].attributes["output.value"], "Hello");
});

test("an inner recording takes no outer batch", async () => {
  const { tracerProvider, spans } = inMemory();
  const work = () => tracerProvider.getTracer("app").startSpan("work").end();
  const outer = conversation("outer", { tracerProvider });
  await outer.run(() => resume("inner").run(work).then(work));
  assert.deepEqual(spans()[0].attributes, { conversation_id: "inner" });
  assert.deepEqual(spans()[1].attributes, { conversation_id: "outer", conversation_batch_id: outer.batchId });
});

test("a downstream service", async () => {
  const recording = conversation("顧客 1,a=b", { goal: "private" });
  const headers = { baggage: "" };
  await recording.run(() => propagation.inject(context.active(), headers));
  headers.baggage += ",other=1";
  const { tracerProvider, spans } = inMemory();
  tracerProvider.getTracer("app").startSpan("work", {}, propagation.extract(ROOT_CONTEXT, headers)).end();
  assert.deepEqual(spans()[0].attributes, { conversation_id: "顧客 1,a=b", conversation_batch_id: recording.batchId });
  assert.doesNotMatch(headers.baggage, /private/);
});

test("unsampled turns are not counted", async () => {
  const sampler = new ParentBasedSampler({ root: new AlwaysOnSampler(), localParentSampled: new AlwaysOffSampler() });
  const { tracerProvider, spans } = inMemory({ sampler });
  const recording = conversation("c", { tracerProvider });
  await say(recording, "kept");
  await tracerProvider.getTracer("app").startActiveSpan("request", () => say(recording, "dropped"));
  recording.end();
  assert.equal(spans().at(-1).attributes.conversation_turn_count, 1);
});

test("values without JSON", async () => {
  const { tracerProvider, spans } = inMemory();
  const cycle = [];
  cycle.push(cycle);
  await resume("c", { tracerProvider }).turn("Hi", (turn) =>
    turn.addToolCall({ name: "find", arguments: { id: 7n }, result: cycle }),
  );
  assert.equal(spans()[1].attributes["gen_ai.tool.call.arguments"], '{"id":"7"}');
  assert.equal(spans()[1].attributes["gen_ai.tool.call.result"], undefined);
});

test("an input or a reply that is no string is kept as JSON", async () => {
  const { tracerProvider, spans } = inMemory();
  await resume("c", { tracerProvider }).turn([{ text: "Hi" }] as never, (turn) => {
    turn.output = { text: "Hello" } as never;
  });
  assert.equal(spans()[0].attributes["input.value"], '[{"text":"Hi"}]');
  assert.equal(spans()[0].attributes["output.value"], '{"text":"Hello"}');
});
