/** One metric's result for a turn or for the conversation. */
export interface Score {
  batchId: string;
  metric: string;
  /** The metric's, unless it gives several results. */
  name: string;
  scope: "turn" | "conversation";
  /** The position in the batch, from 1; null for conversation scope. */
  turn: number | null;
  status: "ok" | "skipped" | "error";
  /** Null unless the status is "ok". */
  score: number | null;
  /** The class that a metric put it in. Then score may be null. */
  category?: string | null;
  passed: boolean | null;
  reason: string | null;
  details: Record<string, unknown> | null;
  /** The root spans that it was computed from, in turn order. */
  links: { traceId: string; spanId: string }[];
}

/** Scores could not be read. */
export class EvaluatorError extends Error {
  override name = "EvaluatorError";
}

/** The wait ran out. The message says what is pending. */
export class IncompleteError extends EvaluatorError {
  override name = "IncompleteError";
  /** Those that exist so far. */
  readonly scores: Score[];

  constructor(message: string, scores: Score[]) {
    super(message);
    this.scores = scores;
  }
}
