import { context, createContextKey, propagation, trace, TraceFlags } from "@opentelemetry/api";
import type { Attributes, Context, Span, SpanOptions, TracerProvider } from "@opentelemetry/api";
import { ScoresApi } from "./api.js";
import { flush } from "./flush.js";
import { EvaluatorError, type Score } from "./results.js";
import { Turn } from "./turn.js";
import { batchKey, conversationKey, data, fail, scope, text, tick } from "./wire.js";

export interface Options {
  /** What the user wants, for the goal metrics. */
  goal?: string;
  /** Replaces the fresh id of `conversation`, or the absent one of `resume`. */
  batchId?: string;
  /** Defaults to the global one. */
  tracerProvider?: TracerProvider;
  /** The server's web address. Defaults to $EVALUATOR_URL, then http://127.0.0.1:4380. */
  url?: string;
  /** Sent to the API as a bearer token. Defaults to $EVALUATOR_TOKEN. */
  token?: string;
}

/** Begins a recording with a fresh batch id, whose turns are scored together when `run` settles or `end` is called. */
export function conversation(conversationId: string, options: Options = {}): Recording {
  const batchId = options.batchId?.trim() || crypto.randomUUID().replaceAll("-", "");
  return new Recording(conversationId, { ...options, batchId }, false);
}

/** Adds to a conversation that outlives this request, and may be its first. Only `end` ends it. */
export function resume(conversationId: string, options: Options = {}): Recording {
  return new Recording(conversationId, options, true);
}

const insideTurn = createContextKey(`${scope} inside a turn`);

/** One run of a conversation's turns. */
export class Recording {
  /** Undefined if `resume` was given none. */
  readonly batchId: string | undefined;
  readonly #id: string;
  readonly #ids: Record<string, string>;
  /** It stays out of baggage, which is sent to every service that the application calls. */
  readonly #goal: Attributes;
  readonly #options: Options;
  readonly #provider: TracerProvider;
  readonly #resumed: boolean;
  #turns = 0;
  #ended = false;

  /** @internal */
  constructor(conversationId: string, options: Options, resumed: boolean) {
    this.#id = text(conversationId ?? "");
    if (!this.#id.trim()) throw new TypeError("the conversation id is blank");
    this.batchId = text(options.batchId ?? "").trim() || undefined;
    this.#ids = { [conversationKey]: this.#id, ...(this.batchId && { [batchKey]: this.batchId }) };
    this.#goal = options.goal ? { conversation_goal: text(options.goal) } : {};
    this.#options = options;
    this.#provider = options.tracerProvider ?? trace.getTracerProvider();
    this.#resumed = resumed;
  }

  /**
   * Calls `body` in a context whose spans belong to the conversation, and returns its result. A recording from
   * `conversation` then ends, as failed if `body` threw.
   */
  async run<T>(body: () => T | PromiseLike<T>): Promise<T> {
    let failed = true;
    try {
      const result = await context.with(this.#context(context.active()), body);
      failed = false;
      return result;
    } finally {
      if (!this.#resumed && !this.#ended) this.end({ failed });
    }
  }

  /** Records the user's input and the reply, and returns what `answer` returns. If that throws, the turn has failed. */
  async turn<T>(input: string, answer: (turn: Turn) => T | PromiseLike<T>): Promise<T> {
    const outer = this.#context(context.active());
    // The server takes whatever is below a turn for part of it.
    const enclosing = outer.getValue(insideTurn) ? trace.getSpanContext(outer) : undefined;
    const attributes = { ...this.#goal, ...data("input.value", input), "input.mime_type": "text/plain" };
    const span = this.#start("conversation.turn", outer, {
      attributes,
      ...(enclosing && { root: true, links: [{ context: enclosing }] }),
    });
    if (span.spanContext().traceFlags & Number(TraceFlags.SAMPLED)) this.#turns++;

    const inner = trace.setSpan(outer, span).setValue(insideTurn, true);
    const turn = new Turn((name, attributes) => this.#start(name, inner, { attributes }));
    try {
      const result = await context.with(inner, () => answer(turn));
      if (typeof result === "string") turn.output ??= result;
      return result;
    } catch (error) {
      fail(span, error);
      throw error;
    } finally {
      span.setAttributes(turn.attributes()).end(tick());
    }
  }

  /**
   * Emits the end signal, without waiting for export or scoring. A failed batch keeps its turns' scores and gets no
   * conversation scores. The server waits for `turnCount` turns; a recording from `conversation` counts its own.
   */
  end(ending: { failed?: boolean; turnCount?: number } = {}): void {
    this.#ended = true;
    const count = ending.turnCount || (this.#resumed ? 0 : this.#turns);
    const attributes = {
      ...this.#goal,
      conversation_end: ending.failed ? "error" : "ok",
      ...(count > 0 && { conversation_turn_count: count }),
    };
    // Below another conversation's turn, the signal would end that one.
    this.#start("conversation.end", this.#context(context.active()), { attributes, root: true }).end(tick());
  }

  /**
   * Flushes spans, and waits up to `timeoutMs` (30,000) until every score of the batch is stored; without a batch id,
   * every score of the conversation. Rejects with IncompleteError when time runs out, and otherwise EvaluatorError.
   */
  async results(options: { timeoutMs?: number } = {}): Promise<Score[]> {
    if (!this.#resumed && !this.#ended) {
      throw new EvaluatorError("the recording has not ended; call results() after run() or end()");
    }
    const deadline = performance.now() + (options.timeoutMs ?? 30_000);
    const api = new ScoresApi(this.#options, this.#id, this.batchId, deadline);
    try {
      await flush(this.#provider);
    } catch (cause) {
      throw new EvaluatorError(`spans could not be flushed: ${String(cause)}`, { cause });
    }
    return api.scores();
  }

  /** Returns a context with the recording's ids in place of any others. */
  #context(base: Context): Context {
    let baggage = (propagation.getBaggage(base) ?? propagation.createBaggage()).removeEntry(batchKey);
    for (const [key, value] of Object.entries(this.#ids)) baggage = baggage.setEntry(key, { value });
    return propagation.setBaggage(base, baggage);
  }

  #start(name: string, parent: Context, options: SpanOptions): Span {
    const attributes = { ...this.#ids, ...options.attributes };
    return this.#provider.getTracer(scope).startSpan(name, { ...options, attributes, startTime: tick() }, parent);
  }
}
