"""Puts events on the stack's own event bus. An event's detail is the same as a webhook's body."""

from functools import partial
from typing import TYPE_CHECKING

from duework_core.channels import provider
from duework_core.channels.channel import Channel, Outgoing, Send
from duework_core.domain import numbers
from duework_core.domain.outcomes import Outcome, Result

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime

CODES: dict[str, Outcome] = {
    "AccessDeniedException": "retryable",
    "NotAuthorizedForSourceException": "retryable",
    "NotAuthorizedForDetailTypeException": "retryable",
    "InvalidArgument": "permanent",
    "MalformedDetail": "permanent",
    "ValidationException": "permanent",
}


def _within_64_bits(digits: str) -> int | str:
    """Parse an integer. One that is too large for EventBridge becomes a string, which keeps every digit."""
    return int(digits) if -(2**63) <= int(digits) < 2**63 else digits


class EventBridge(Channel):
    name = "eventbridge"

    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send:
        events = provider.client(runtime, "events", outgoing)
        detail = numbers.dumps(numbers.loads(outgoing.body, parse_int=_within_64_bits))
        event = {"Source": "duework", "DetailType": outgoing.type, "Detail": detail}

        def put_event() -> Result:
            [entry] = events.put_events(Entries=[event | {"EventBusName": runtime.settings.event_bus}])["Entries"]
            if code := entry.get("ErrorCode"):  # a failed entry comes with HTTP 200
                status = 500 if code.startswith("Internal") else 400
                return provider.classify(code, entry.get("ErrorMessage", ""), status, outgoing, CODES)
            return Result("delivered", detail=entry["EventId"])

        return partial(provider.call, put_event, outgoing, CODES)
