import type { TracerProvider } from "@opentelemetry/api";

/** The global provider is a proxy that cannot flush, for one that can. */
type Provider = TracerProvider & { getDelegate?(): Provider; forceFlush?(): Promise<void> };

const latest = new WeakMap<Provider, { begun: boolean; done: Promise<void> }>();

/**
 * Exports the spans that have ended. Callers share flushes, which run one at a time: each is a request of its own, and
 * the OTLP exporter drops the spans of any request beyond thirty at once.
 */
export function flush(given: Provider): Promise<void> {
  const provider = given.getDelegate?.() ?? given;
  const previous = latest.get(provider);
  if (previous && !previous.begun) return previous.done;
  const begin = () => {
    next.begun = true;
    return provider.forceFlush?.();
  };
  const next = { begun: false, done: Promise.resolve(previous?.done).then(begin, begin) };
  latest.set(provider, next);
  return next.done;
}
