"""Finds the caller's trace in OpenTelemetry, which the client does not depend on."""

import sys


def active_traceparent() -> str | None:
    """Return the `traceparent` header for OpenTelemetry's current span, or None if there is no span."""
    # A program that has not imported OpenTelemetry has no span, and should not pay for the import.
    current_span = getattr(sys.modules.get("opentelemetry.trace"), "get_current_span", None)
    if current_span is None or not (span := current_span().get_span_context()).is_valid:
        return None
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}"
