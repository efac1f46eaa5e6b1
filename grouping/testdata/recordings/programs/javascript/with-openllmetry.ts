// OpenLLMetry's workflow, agent, tool and vector database wrappers.

import * as traceloop from "@traceloop/node-server-sdk";
import OpenAI from "openai";
import { type Hooks, assistant } from "./assistant.ts";
import { play, serverUrl } from "./scenario.ts";

traceloop.initialize({
  appName: "tarn",
  baseUrl: serverUrl,
  instrumentModules: { openAI: OpenAI as never }, // its types are those of the CommonJS build
  traceloopSyncEnabled: false,
});

const wrappers = { turn: traceloop.withWorkflow, agent: traceloop.withAgent, tool: traceloop.withTool };
const hooks: Hooks = {
  session: (id, work) => traceloop.withConversation(id, work),
  span(kind, name, input, work) {
    if (kind !== "retriever") return wrappers[kind]({ name }, work, input);
    return traceloop.withVectorDBCall({ vendor: "notes", type: "query" }, async ({ span }) => {
      const passages = await work(input);
      span.reportResults({ results: (passages as string[]).map((documents) => ({ documents })) });
      return passages;
    });
  },
};
await play((id) => assistant(id, new OpenAI({ maxRetries: 0 }), hooks));
await traceloop.forceFlush();
