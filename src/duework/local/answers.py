"""Scripted answers of the email and SMS providers, so that users can test a send that fails."""

import json
from collections import defaultdict, deque
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Outcome = Literal["retryable", "throttled", "permanent", "unknown", "bounced", "complained"]
REFUSALS = ("retryable", "throttled", "permanent")

_CODES = {
    "ses": {
        "retryable": "SendingPausedException",
        "throttled": "TooManyRequestsException",
        "permanent": "BadRequestException",
    },
    "sns": {"retryable": "AuthorizationError", "throttled": "Throttling", "permanent": "InvalidParameter"},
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


def receipts(id: str, outcome: Outcome | None, at: str) -> list[str]:
    """Return the queue messages that the template's ReceiptRule would make of SES's events for one email.

    An unknown outcome has no receipts, so it stays unknown.
    """
    delivery = ("Delivery", "//")
    events = {
        "bounced": [("Bounce", "Permanent/General/failed")],
        "complained": [delivery, ("Complaint", "//")],
        "unknown": [],
    }
    shared = {"format": 1, "kind": "receipt", "id": id, "complaint": "", "at": at}
    return [
        json.dumps(shared | {"event": each, "bounce": bounce}) for each, bounce in events.get(outcome or "", [delivery])
    ]


def refusal(service: str, outcome: Outcome) -> tuple[int, dict[str, str], bytes]:
    """Return the error reply for a scripted outcome, in the provider's own protocol."""
    code = _CODES[service][outcome]
    message = f"Scripted to be {outcome}"
    if service == "ses":
        return 400, {"x-amzn-errortype": code}, json.dumps({"message": message}).encode()
    error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return 400, {}, f"<ErrorResponse>{error}</ErrorResponse>".encode()
