// Finds the caller's trace in OpenTelemetry, which the client does not depend on.
// Every 1.x copy of @opentelemetry/api finds the others through these two symbols. So nothing is imported, and a bundler has nothing to resolve.

const API = Symbol.for("opentelemetry.js.api.1");
const SPAN = Symbol.for("OpenTelemetry Context Key SPAN");

interface Span {
  spanContext(): { traceId: string; spanId: string; traceFlags: number };
}

interface Registry {
  [API]?: { context?: { active(): { getValue(key: typeof SPAN): Span | undefined } } };
}

/** The `traceparent` header for OpenTelemetry's active span, if there is one. */
export function activeTraceparent(): string | undefined {
  const span = (globalThis as Registry)[API]?.context?.active().getValue(SPAN)?.spanContext();
  return span && `00-${span.traceId}-${span.spanId}-${span.traceFlags.toString(16).padStart(2, "0")}`;
}
