import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import {
  BatchSpanProcessor,
  NodeTracerProvider,
  type NodeTracerConfig,
  type Span,
} from "@opentelemetry/sdk-trace-node";
import { ConversationSpanProcessor, type Recording } from "../src/index.js";

export const patience = { timeoutMs: 90_000 };
export const token = "a-token-for-the-tests";

for (const name of Object.keys(process.env)) if (/^(EVALUATOR|OTEL)_/.test(name)) delete process.env[name];

/** Returns a provider, and its finished spans in order of start. */
export function inMemory(config: NodeTracerConfig = {}) {
  const started: Span[] = [];
  const keeper = Object.assign(new ConversationSpanProcessor(), { onStart: (span: Span) => started.push(span) });
  const tracerProvider = new NodeTracerProvider({
    ...config,
    spanProcessors: [new ConversationSpanProcessor(), keeper],
  });
  return { tracerProvider, spans: () => started.filter((span) => span.ended) };
}

/** Runs the real program on free ports until the file's tests end, and points the global provider at it. */
export async function serve() {
  const folder = await mkdtemp(join(tmpdir(), "evaluator-"));
  await chmod(folder, 0o755); // under root, Postgres runs as another user
  await writeFile(`${folder}/config.yaml`, `tokens: [{token: ${token}, rights: [ingest, read]}]`);
  const binary = process.env.BINARY || join(import.meta.dirname, "../../../bin/collector-evaluator");
  const flags = [`--config=${folder}/config.yaml`, `--data-dir=${folder}/data`, "--settle=50ms", "--log-format=json"];
  const child = spawn(binary, ["serve", ...flags, ...["grpc", "http", "web"].map((port) => `--${port}=127.0.0.1:0`)]);
  const closed = once(child, "close");
  const { http, web } = await new Promise<{ http: string; web: string }>((resolve, reject) => {
    const log: string[] = [];
    createInterface(child.stderr).on("line", (line) =>
      line.includes('"msg":"ready"') ? resolve(JSON.parse(line)) : log.push(line),
    );
    closed.then(() => reject(new Error(log.join("\n"))), reject);
  });

  const headers = { authorization: `Bearer ${token}` };
  const exporter = new OTLPTraceExporter({ url: `http://${http}/v1/traces`, headers });
  const provider = new NodeTracerProvider({
    spanProcessors: [new ConversationSpanProcessor(), new BatchSpanProcessor(exporter)],
  });
  provider.register();
  after(async () => {
    try {
      await provider.shutdown();
    } finally {
      child.kill();
      await closed;
      await rm(folder, { recursive: true });
    }
  });
  return { http, web, headers, live: { url: `http://${web}`, token } };
}

export const say = (recording: Recording, message: string) => recording.turn(message, () => `Noted: ${message}`);

/** Returns the one result of a conversation metric. */
export async function coherence(recording: Recording) {
  const scores = (await recording.results(patience)).filter((score) => score.metric === "coherence");
  assert.equal(scores.length, 1);
  return scores[0];
}
