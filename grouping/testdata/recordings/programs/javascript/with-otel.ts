// The official OpenAI instrumentation, with content in log records and the id on the request span.

import { createRequire } from "node:module";
import { metrics, trace } from "@opentelemetry/api";
import { OTLPLogExporter } from "@opentelemetry/exporter-logs-otlp-proto";
import { OpenAIInstrumentation } from "@opentelemetry/instrumentation-openai";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import { type Hooks, assistant } from "./assistant.ts";
import { exportAsProtobuf, inServerSpan, play, tracerProvider } from "./scenario.ts";

const provider = tracerProvider(exportAsProtobuf());
const processor = new BatchLogRecordProcessor({ exporter: new OTLPLogExporter(), maxExportBatchSize: 25 });
const logs = new LoggerProvider({ processors: [processor] });
const instrumentation = new OpenAIInstrumentation({ captureMessageContent: true });
instrumentation.setLoggerProvider(logs);
instrumentation.setMeterProvider(metrics.getMeterProvider());
// The instrumentation hooks require, not import.
const { OpenAI }: typeof import("openai") = createRequire(import.meta.url)("openai");

const hooks: Hooks = {
  session(id, work) {
    const named = (): ReturnType<typeof work> => {
      if (!id.endsWith("-specialist")) trace.getActiveSpan()?.setAttribute("gen_ai.conversation.id", id);
      return work();
    };
    return trace.getActiveSpan() ? named() : inServerSpan("POST /chat", named);
  },
  span: (_kind, _name, input, work) => work(input),
};
await play((id) => assistant(id, new OpenAI({ maxRetries: 0 }), hooks));
await Promise.all([provider.shutdown(), logs.shutdown()]);
