"""The `traceparent` header of W3C Trace Context, by which a webhook joins the trace of the request that made it."""

import re

# A later version may add fields, and is then read as version 00.
_TRACEPARENT = re.compile(r"(?!ff)([0-9a-f]{2})-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})(-.*)?")


def parse(header: str | None) -> str | None:
    """Return the header as version 00 writes it, or None if it is missing or malformed."""
    found = _TRACEPARENT.fullmatch((header or "").partition(",")[0].strip())  # Node's tracing of fetch adds a second
    if found is None or (found[1] == "00" and found[5]):
        return None
    return f"00-{found[2]}-{found[3]}-{found[4]}"


def trace_id(traceparent: str | None) -> str | None:
    return traceparent[3:35] if traceparent else None
