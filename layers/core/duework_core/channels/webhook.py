"""Standard Webhooks 1.0."""

import base64
import hmac
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from duework_core.channels import http
from duework_core.channels.outgoing import EXCERPT_CHARACTERS, Outgoing
from duework_core.domain.outcomes import Result
from duework_core.domain.times import seconds_between
from duework_core.settings import Settings

_MAY_MEND = (401, 403, 404, 408, 409, 425)


def send(outgoing: Outgoing, secrets: list[str], settings: Settings, *, now: datetime) -> Result:
    id, body = outgoing.reminder.id, outgoing.body().encode()
    timestamp = str(int(time.time()))  # real time on any clock, or stock verifiers refuse it
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "duework",
        "Idempotency-Key": id,
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(_sign(secret, f"{id}.{timestamp}.".encode() + body) for secret in secrets),
    }
    try:
        answer = http.post(
            outgoing.lane.url,
            headers,
            body,
            deadline_seconds=settings.attempt_deadline_seconds,
            private_ranges=settings.private_ranges,
        )
    except http.NotSent as error:
        return Result("retryable", error.args[0])
    except http.NoAnswer as error:
        return Result("unknown", error.args[0])
    return classify(answer, outgoing, now=now)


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
