"""Scripted answers of the email and SMS providers, so that users can test a send that fails."""

import json
from collections import defaultdict, deque
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Outcome = Literal["retryable", "throttled", "permanent", "opted_out", "unknown", "bounced", "complained"]
REFUSALS = ("retryable", "throttled", "permanent", "opted_out")

# Each refusal's code, and its reason.
_ERRORS: dict[str, dict[str, tuple[str, str | None]]] = {
    "ses": {
        "retryable": ("SendingPausedException", None),
        "throttled": ("TooManyRequestsException", None),
        "permanent": ("BadRequestException", None),
        "opted_out": ("MessageRejected", None),  # SES has no such answer
    },
    "sms-voice": {
        "retryable": ("ServiceQuotaExceededException", "MONTHLY_SPEND_LIMIT_REACHED_FOR_TEXT"),
        "throttled": ("ThrottlingException", None),
        "permanent": ("ValidationException", "INVALID_PARAMETER"),
        "opted_out": ("ConflictException", "DESTINATION_PHONE_NUMBER_OPTED_OUT"),
    },
}


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    recipient: str = Field(min_length=1, max_length=256)
    outcome: Outcome
    times: int = Field(default=1, ge=1, le=10_000)


class Script:
    """The outcomes that each recipient's next sends will have."""

    def __init__(self) -> None:
        self.pending: dict[str, deque[Outcome]] = defaultdict(deque)

    def add(self, answer: Answer) -> None:
        self.pending[answer.recipient].extend([answer.outcome] * answer.times)

    def take(self, recipient: str) -> Outcome | None:
        pending = self.pending.get(recipient)
        return pending.popleft() if pending else None


def receipts(request: dict[str, Any], outcome: Outcome | None, at: str) -> list[str]:
    """Return the queue messages that the template's rules would make of a provider's events for one message.

    An unknown outcome has no receipts, so it stays unknown.
    """
    if "ConfigurationSetName" not in request or outcome == "unknown":
        return []
    if "Context" in request:
        id = request["Context"]["duework-id"]
        events = [{"event": "TEXT_INVALID" if outcome == "bounced" else "TEXT_DELIVERED", "final": "true"}]
    else:
        id = next(tag["Value"] for tag in request["EmailTags"] if tag["Name"] == "duework-id")
        names = {"bounced": ["Bounce"], "complained": ["Delivery", "Complaint"]}.get(outcome or "", ["Delivery"])
        bounce = "Permanent/General/failed" if outcome == "bounced" else "//"
        events = [{"event": name, "bounce": bounce, "complaint": ""} for name in names]
    return [json.dumps({"format": 1, "kind": "receipt", "id": id, "bounce": "", "at": at} | each) for each in events]


def refusal(service: str, outcome: Outcome) -> tuple[int, dict[str, str], bytes]:
    """Return the error reply for a scripted outcome, in a form that both providers' protocols read."""
    code, reason = _ERRORS[service][outcome]
    body = {"__type": code, "message": f"Scripted to be {outcome}", "Reason": reason}
    return 400, {"x-amzn-errortype": code}, json.dumps(body).encode()
