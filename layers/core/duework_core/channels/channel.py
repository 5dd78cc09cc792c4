"""What every channel answers. The CLI imports this too, so it loads no AWS client."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from duework_core.domain import content
from duework_core.domain.content import Content, Times
from duework_core.domain.outcomes import Result

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime
    from duework_core.runtime.settings import Settings

EXCERPT_CHARACTERS = 200

# One attempt. Whatever could fail without sending has been done already.
Send = Callable[[], Result]


@dataclass(frozen=True)
class Outgoing:
    id: str
    type: str
    subject: str | None
    content: Content  # filled in
    body: str  # the whole event, the same on every attempt
    options: Mapping[str, Any]  # the destination's own fields, such as its url
    secrets: list[tuple[str, str | None]]  # each one's id, and its sealed form
    headers: tuple[str, str] | None  # likewise
    on_unknown: str

    def server_error(self, status: int, reason: str, detail: str | None) -> Result:
        """A gateway can answer 500, 502 or 504 after the service behind it has accepted."""
        doubtful = self.on_unknown == "hold" and status in (500, 502, 504)
        return Result("unknown" if doubtful else "retryable", reason, detail)


class Channel(ABC):
    name: str
    # A destination's defaults. A program can ignore a repeat, and a person cannot.
    rate_per_second = 50
    on_unknown = "retry"
    reaches_a_program = True
    may_bounce = False  # after it was delivered
    # The fields that only some channels have.
    needs: tuple[str, ...] = ()
    may_have: tuple[str, ...] = ()

    @property
    def fields(self) -> tuple[str, ...]:
        return self.needs + self.may_have

    @property
    def signs(self) -> bool:
        return "secret" in self.may_have

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:  # noqa: B027
        """ValueError names a field that this stack could not send with."""

    def render(self, stored: Content, times: Times) -> Content:
        """The content as this channel sends it. ValueError names a part that does not suit it."""
        return content.render(stored, times)

    def check_content(self, given: Content, times: Times) -> None:
        """At creation. It may ask more than `render`, which must go on taking all that was ever stored."""
        self.render(given, times)

    @abstractmethod
    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send | Result:
        """The send, or the reason that there cannot be one."""


class ToPeople(Channel):
    """A channel that needs a text, and a right that the stack has only if it was deployed so."""

    rate_per_second = 1
    on_unknown = "hold"
    reaches_a_program = False

    def check_destination(self, options: Mapping[str, Any], settings: "Settings") -> None:
        if not getattr(settings, f"{self.name}_enabled"):
            parameter = f"{self.name.title()}Enabled"
            raise ValueError(f"channel: this stack has no right to send {self.name}. Deploy it with {parameter}=true")

    @abstractmethod
    def address(self, text: str) -> str:
        """As the provider takes it. ValueError says what is wrong with it."""

    def render(self, stored: Content, times: Times) -> Content:
        rendered = super().render(stored, times)
        try:
            recipient = self.address(rendered["recipient"] or "")
        except ValueError as error:
            raise ValueError(f"recipient: {error}") from None
        if not (rendered["message"] and rendered["message"]["text"]):
            raise ValueError(f"message.text: an {self.name} destination needs one")
        return rendered | {"recipient": recipient}
