"""The stack's own event bus. An event's detail is the webhook body."""

from typing import Any

from duework_core.channels import provider
from duework_core.channels.outgoing import Outgoing
from duework_core.domain.outcomes import Outcome, Result

CODES: dict[str, Outcome] = {
    "AccessDeniedException": "retryable",
    "NotAuthorizedForSourceException": "retryable",
    "NotAuthorizedForDetailTypeException": "retryable",
    "InvalidArgument": "permanent",
    "MalformedDetail": "permanent",
    "ValidationException": "permanent",
}


def send(outgoing: Outgoing, events: Any, bus: str) -> Result:
    def put_event() -> Result:
        event = {"Source": "duework", "DetailType": outgoing.reminder.type, "Detail": outgoing.body()}
        [entry] = events.put_events(Entries=[event | {"EventBusName": bus}])["Entries"]
        if code := entry.get("ErrorCode"):  # a failed entry comes with HTTP 200
            status = 500 if code.startswith("Internal") else 400
            return provider.refusal(code, entry.get("ErrorMessage", ""), status, outgoing, CODES)
        return Result("delivered", detail=entry["EventId"])

    return provider.call(put_event, outgoing, CODES)
