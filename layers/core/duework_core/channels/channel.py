"""The interface that every channel implements. The CLI imports this module too, so it must load no AWS client."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from duework_core.domain import content
from duework_core.domain.content import Content, Times
from duework_core.domain.outcomes import Result

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime
    from duework_core.runtime.settings import Settings

EXCERPT_CHARACTERS = 200
# The invisible characters that Unicode does not class as formatting: variation selectors, fillers and a blank.
_FILLERS = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0]")

# Makes one delivery attempt. Every step that could fail before sending has already been done by `prepare`.
Send = Callable[[], Result]


@dataclass(frozen=True, repr=False)  # it holds content and secrets
class Outgoing:
    """Everything that a channel needs to send one reminder."""

    id: str
    event_id: str  # by which a receiver recognises a repeat. It differs from `id` if an event goes again.
    type: str
    subject: str | None
    traceparent: str | None
    content: Content  # with its placeholders filled in
    body: str  # the whole event. An erasure or a change of its timer can alter it between attempts.
    options: Mapping[str, Any]  # the destination's own fields, such as its url
    secrets: list[str]  # that sign it
    headers: dict[str, str]  # the destination's own
    on_unknown: str
    cutoff_at: datetime | None = None  # from when it is of no use

    def server_error(self, status: int, reason: str, detail: str | None) -> Result:
        """Classify an error response as retryable, or as unknown if the destination holds unknown outcomes.

        A gateway can answer 500, 502 or 504 after the service behind it has accepted the request.
        """
        is_unknown = self.on_unknown == "hold" and status in (500, 502, 504)
        return Result("unknown" if is_unknown else "retryable", reason, detail)


class Channel(ABC):
    """One way to deliver. A subclass sets `name`, overrides the defaults that differ, and implements `prepare`."""

    name: str
    # A destination's defaults. An unknown outcome is retried, because a program can ignore a duplicate.
    rate_per_second = 50
    on_unknown = "retry"
    reaches_a_program = True
    fallback_after_seconds: int | None = None  # None leaves it to the retry ceiling
    # The destination's fields that are specific to this channel: the required ones, and the optional ones.
    required_fields: tuple[str, ...] = ()
    optional_fields: tuple[str, ...] = ()

    @property
    def fields(self) -> tuple[str, ...]:
        return self.required_fields + self.optional_fields

    @property
    def signs(self) -> bool:
        return "secret" in self.optional_fields

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:  # noqa: B027
        """Validate a destination. Raise a ValueError that names any field that this stack could not send with."""

    def render(self, stored: Content, times: Times) -> Content:
        """Return the content as this channel sends it. Raise a ValueError that names any part that it can't send."""
        return content.render(stored, times)

    def check_content(self, given: Content, times: Times) -> None:
        """Validate the content of a new reminder.

        This may be stricter than `render`, which must go on accepting everything that was ever stored.
        """
        self.render(given, times)

    @abstractmethod
    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send | Result:
        """Return a function that makes the attempt, or a Result that says why no attempt can be made."""


def without_invisibles(address: str) -> str:
    """Remove what has no width and comes along when an address is pasted, such as U+200B or a mark of direction."""
    return "".join(each for each in _FILLERS.sub("", address) if unicodedata.category(each) != "Cf")


class HumanChannel(Channel):
    """A channel whose messages a person reads. It needs a text, and a permission that is granted at deployment.

    A person cannot ignore a duplicate, so by default an unknown outcome is held and not retried.
    """

    rate_per_second = 1
    on_unknown = "hold"
    reaches_a_program = False
    fallback_after_seconds = 600

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:
        if not getattr(settings, f"{self.name}_enabled"):
            parameter = f"{self.name.title()}Enabled"
            raise ValueError(f"channel: this stack has no right to send {self.name}. Deploy it with {parameter}=true")

    @abstractmethod
    def address(self, text: str) -> str:
        """Return a new address in the provider's format. Raise a ValueError that says what is wrong with it."""

    @abstractmethod
    def stored_address(self, text: str) -> str:
        """Return a stored address in the provider's format, even one that only an earlier release would accept."""

    def render(self, stored: Content, times: Times) -> Content:
        return self._render(stored, times, self.stored_address)

    def check_content(self, given: Content, times: Times) -> None:
        self._render(given, times, self.address)

    def _render(self, parts: Content, times: Times, address: Callable[[str], str]) -> Content:
        rendered = content.render(parts, times)
        try:
            recipient = address(rendered["recipient"] or "")
        except ValueError as error:
            raise ValueError(f"recipient: {error}") from None
        if not (rendered["message"] and rendered["message"]["text"]):
            raise ValueError(f"message.text: an {self.name} destination needs one")
        return rendered | {"recipient": recipient}
