"""Sends signed webhooks, as Standard Webhooks 1.0 specifies, and classifies the responses."""

import base64
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import standardwebhooks

from duework_core.channels import addresses
from duework_core.channels.channel import EXCERPT_CHARACTERS, Channel, Outgoing, Send
from duework_core.domain.outcomes import Result
from duework_core.domain.times import seconds_between

if TYPE_CHECKING:
    from duework_core.channels.http import Answer
    from duework_core.runtime.services import Runtime
    from duework_core.runtime.settings import Settings

_RETRYABLE_4XX = (401, 403, 404, 408, 409, 425)
_BUSY = (502, 503, 504)
_MIN_SECRET_CHARACTERS = 8
_RESERVED_HEADERS = re.compile(
    "host|user-agent|idempotency-key|webhook-.*|content-(type|length|encoding)|(accept|transfer)-encoding"
    "|connection|expect|upgrade|te|trailer",
    re.IGNORECASE,
)
MAX_HEADER_BYTES = 4096


class Webhook(Channel):
    name = "webhook"
    required_fields = ("url",)
    optional_fields = ("secret", "headers")

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:
        """Refuse a URL that is sure to be blocked.

        This is only an early warning. The real guard checks each address as it is dialled.
        """
        parts = urlsplit(options["url"])
        tls = parts.scheme == "https"
        host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname or ""
        try:
            allowed = addresses.is_allowed(host, tls=tls, private_ranges=settings.private_ranges)
        except ValueError:  # the host is a name, not an IP address
            allowed = tls or addresses.PLAIN_HTTP in settings.private_ranges
        if not allowed:
            raise ValueError("url: must be https, and public or within the stack's PrivateRanges parameter")

    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send | Result:
        from duework_core.channels import http  # every function loads the channels, and only deliver needs h11

        url = outgoing.options["url"]
        body = outgoing.body.encode()
        settings = runtime.settings
        headers = outgoing.headers | _standard_headers(outgoing.event_id, body, outgoing.secrets)
        if outgoing.traceparent and "traceparent" not in map(str.lower, headers):  # two of them would void both
            headers["traceparent"] = outgoing.traceparent

        def post() -> Result:
            try:
                answer = http.post(
                    url,
                    headers,
                    body,
                    deadline_seconds=settings.attempt_deadline_seconds,
                    private_ranges=settings.private_ranges,
                )
            except http.NotSent as error:
                return Result("retryable", error.args[0])
            except http.NoAnswer as error:
                return Result("unknown", error.args[0])
            return classify(_redacted(outgoing.headers, answer), outgoing, now=runtime.now())

        return post


def check_headers(headers: dict[str, str]) -> dict[str, str]:
    """Validate a destination's custom headers, and return them trimmed. No error quotes a value: it may be a secret."""
    if sum(len(name) + len(value) for name, value in headers.items()) > MAX_HEADER_BYTES:
        raise ValueError(f"must come to at most {MAX_HEADER_BYTES} bytes")
    if len({name.lower() for name in headers}) < len(headers):
        raise ValueError("two have the same name")
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
            raise ValueError("a name must be letters, digits and hyphens, as in X-Api-Key")
        if _RESERVED_HEADERS.fullmatch(name):
            raise ValueError(f"duework sets {name} itself")
        if not re.fullmatch(r"[ -~]+", value.strip()):
            raise ValueError(f"the value of {name} must be printable ASCII, on one line")
    return {name: value.strip() for name, value in headers.items()}


def _redacted(headers: dict[str, str], answer: "Answer") -> "Answer":
    """Return the response with any Location added to its text, and with the custom headers' values hidden.

    An error response may quote the key that it rejects, and every viewer can read the stored response.
    """
    text = f"Location: {answer.location} {answer.text}".strip() if answer.location else answer.text
    for word in " ".join(headers.values()).split():
        if len(word) >= _MIN_SECRET_CHARACTERS:
            text = text.replace(word, "[hidden]")
    return replace(answer, text=text)


def make_secret() -> str:
    return "whsec_" + base64.b64encode(os.urandom(32)).decode()


def _standard_headers(id: str, body: bytes, secrets: list[str]) -> dict[str, str]:
    now = datetime.now(UTC)  # not the runtime's clock: verifiers refuse a time that is not the real one
    return {
        "Content-Type": "application/json",
        "User-Agent": "duework",
        "Idempotency-Key": id,
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(standardwebhooks.Webhook(secret).sign(id, now, body) for secret in secrets),
    }


def classify(answer: "Answer", outgoing: Outgoing, *, now: datetime) -> Result:
    """Return the outcome that an HTTP response stands for."""
    status = answer.status
    reason = f"http_{status}"
    detail = answer.text[:EXCERPT_CHARACTERS]
    if 200 <= status < 300:
        return Result("delivered")
    is_unknown = outgoing.server_error(status, reason, detail).outcome == "unknown"
    if status == 429 or (status in _BUSY and answer.retry_after and not is_unknown):
        return Result("throttled", reason, detail, _retry_after_seconds(answer.retry_after or "", now))
    if status == 410:
        return Result("permanent", reason, detail, is_gone=True)
    if status < 200:
        return Result("unknown", reason)
    if status >= 500:
        return outgoing.server_error(status, reason, detail)
    is_retryable = status < 400 or status in _RETRYABLE_4XX
    return Result("retryable" if is_retryable else "permanent", reason, detail)


def _retry_after_seconds(retry_after: str, now: datetime) -> float:
    """Parse a Retry-After header, which holds seconds or a date. Return 0 if it is neither."""
    text = retry_after.strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text)
    try:
        at = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return 0
    return max(0, seconds_between(now, at if at.tzinfo else at.replace(tzinfo=UTC)))
