"""Standard Webhooks 1.0."""

import base64
import hmac
import os
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from duework_core.channels import addresses, http
from duework_core.channels.channel import EXCERPT_CHARACTERS, Channel, Outgoing, Send
from duework_core.domain.outcomes import Result
from duework_core.domain.times import seconds_between

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime
    from duework_core.runtime.settings import Settings

_MAY_MEND = (401, 403, 404, 408, 409, 425)


class Webhook(Channel):
    name = "webhook"
    needs = ("url",)
    may_have = ("secret",)

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:
        """Only an early warning. The guard that counts runs on each address as it is dialled."""
        parts = urlsplit(options["url"])
        tls = parts.scheme == "https"
        host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname or ""
        try:
            allowed = addresses.is_allowed(host, tls=tls, private_ranges=settings.private_ranges)
        except ValueError:  # a name, and no address
            allowed = tls
        if not allowed:
            raise ValueError("url: must be https, and public or within the stack's PrivateRanges parameter")

    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send | Result:
        try:
            secrets = [runtime.secrets.open(*each) for each in outgoing.secrets]
        except Exception as error:
            runtime.report("reading a secret failed", error, id=outgoing.id)
            return Result("retryable", "secret_unavailable")
        url, body, settings = outgoing.options["url"], outgoing.body.encode(), runtime.settings
        headers = _headers(outgoing.id, body, secrets)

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
            return classify(answer, outgoing, now=runtime.now())

        return post


def make_secret() -> str:
    return "whsec_" + base64.b64encode(os.urandom(32)).decode()


def _headers(id: str, body: bytes, secrets: list[str]) -> dict[str, str]:
    timestamp = str(int(time.time()))  # real time on any clock, or stock verifiers refuse it
    return {
        "Content-Type": "application/json",
        "User-Agent": "duework",
        "Idempotency-Key": id,
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(_sign(secret, f"{id}.{timestamp}.".encode() + body) for secret in secrets),
    }


def _sign(secret: str, signed: bytes) -> str:
    key = base64.b64decode(secret.removeprefix("whsec_"))
    return "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()


def classify(answer: http.Answer, outgoing: Outgoing, *, now: datetime) -> Result:
    status = answer.status
    reason, detail = f"http_{status}", answer.text[:EXCERPT_CHARACTERS]
    if 200 <= status < 300:
        return Result("delivered")
    if status == 429 or (status == 503 and answer.retry_after):
        return Result("throttled", reason, detail, _wait_seconds(answer.retry_after or "", now))
    if status < 200:
        return Result("unknown", reason)
    if status >= 500:
        return outgoing.server_error(status, reason, detail)
    return Result("retryable" if status < 400 or status in _MAY_MEND else "permanent", reason, detail)


def _wait_seconds(retry_after: str, now: datetime) -> float:
    text = retry_after.strip()
    if text.isascii() and text.isdigit():
        return float(text)
    try:
        at = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return 0
    return max(0, seconds_between(now, at if at.tzinfo else at.replace(tzinfo=UTC)))
