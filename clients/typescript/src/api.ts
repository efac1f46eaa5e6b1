import { EvaluatorError, IncompleteError, type Score } from "./results.js";

/** Keeps one request within the idle limit of common proxies. */
const longestWaitMs = 25_000;
/** What the server gets beyond the wait that it was asked for. */
const answerTimeMs = 10_000;
const retryPauseMs = 500;

type Row = Omit<Score, "batchId" | "links"> & { batch_id: string; links: { trace_id: string; span_id: string }[] };

interface Page {
  complete: boolean;
  pending: { kind: string; metric?: string }[];
  scores: Row[];
  next_cursor: string | null;
}

type Answer = Partial<Page> & { error?: { message?: string } };

/** Reads one recording's scores. */
export class ScoresApi {
  readonly #url: URL;
  readonly #headers: Record<string, string>;
  readonly #deadline: number;

  constructor(server: { url?: string; token?: string }, id: string, batchId: string | undefined, deadline: number) {
    const env = (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env;
    const base = (server.url || env?.EVALUATOR_URL || "http://127.0.0.1:4380").trim();
    if (!/^https?:\/\/[^/@]+(\/|$)/i.test(base) || !URL.canParse(base)) {
      throw new EvaluatorError("the url option or EVALUATOR_URL must look like http://host:port");
    }
    // The id goes in the query, since a path cannot hold "..".
    this.#url = new URL("api/v1/conversations/-/scores", base.endsWith("/") ? base : `${base}/`);
    this.#url.search = new URLSearchParams({ conversation_id: id, batch_id: batchId ?? "" }).toString();
    const token = (server.token || env?.EVALUATOR_TOKEN)?.trim();
    if (token && /[^!-~]/.test(token)) {
      throw new EvaluatorError("the token option or EVALUATOR_TOKEN must be ASCII without spaces");
    }
    this.#headers = token ? { authorization: `Bearer ${token}` } : {};
    this.#deadline = deadline;
  }

  async scores(): Promise<Score[]> {
    let page = await this.#page();
    while (!page.complete && this.#timeLeft() > 0) page = await this.#page();
    const pages = [page];
    while (page.next_cursor) pages.push((page = await this.#page(page.next_cursor)));

    const scores = pages.flatMap((page) => page.scores.map(toScore));
    if (pages.every((page) => page.complete)) return scores;
    const pending = new Set(pages.flatMap((page) => page.pending.map(describe)));
    throw new IncompleteError(`results are incomplete; waiting for ${[...pending].join(", ")}`, scores);
  }

  #timeLeft(): number {
    return Math.max(this.#deadline - performance.now(), 0);
  }

  /** Asks again while the server is unavailable and there is time. */
  async #page(cursor = ""): Promise<Page> {
    let [status, answer] = await this.#get(cursor);
    while ([502, 503, 504].includes(status) && this.#timeLeft() > retryPauseMs) {
      await new Promise((resolve) => setTimeout(resolve, retryPauseMs));
      [status, answer] = await this.#get(cursor);
    }
    if (status === 200 && answer?.scores) return answer as Page;
    const cause = answer?.error?.message ?? "not an answer of the API, which is on the server's web port";
    throw new EvaluatorError(`${this.#url.host} answered ${status}: ${cause}`);
  }

  async #get(cursor: string): Promise<[number, Answer | null]> {
    // With no wait at all, a conversation that has yet to arrive would be a 404.
    const wait = Math.floor(Math.min(this.#timeLeft(), longestWaitMs)) + 1;
    this.#url.searchParams.set("wait", `${wait}ms`);
    this.#url.searchParams.set("cursor", cursor);
    try {
      const signal = AbortSignal.timeout(wait + answerTimeMs);
      const response = await fetch(this.#url, { headers: this.#headers, signal, cache: "no-store" });
      return [response.status, parse(await response.text())];
    } catch (cause) {
      const reason = cause instanceof Error && cause.cause instanceof Error ? cause.cause : cause;
      throw new EvaluatorError(`${this.#url.host} did not answer: ${String(reason)}`, { cause });
    }
  }
}

function parse(body: string): Answer | null {
  try {
    return JSON.parse(body) as Answer | null;
  } catch {
    return null;
  }
}

function toScore(row: Row): Score {
  const { batch_id: batchId, metric, name, scope, turn, status, score, category, passed, reason, details } = row;
  const links = row.links.map((link) => ({ traceId: link.trace_id, spanId: link.span_id }));
  return { batchId, metric, name, scope, turn, status, score, category, passed, reason, details, links };
}

function describe({ kind, metric }: Page["pending"][number]): string {
  if (kind !== "arrival") return `${kind} ${metric ?? ""}`.trim();
  return "arrival (no turn has reached the server: check the tracer provider, its exporter and its span processors)";
}
