"""Reservations, which the code calls holds."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator, with_config
from typing_extensions import TypedDict  # Pydantic refuses that of Python 3.11

from duework_core.domain import states
from duework_core.domain.content import Content
from duework_core.domain.states import MAX_STOCK
from duework_core.models.common import Effects, MayBeDry, Message, Record, Request, WithZone
from duework_core.models.fields import Actions, Flag, Name, Payload, Seconds, Text, Time, TimeIn, Zone, extensible


class Item(Request):
    pool: Name
    quantity: int = Field(strict=True, ge=1, le=MAX_STOCK)


def _once_each(items: list[Item]) -> list[Item]:
    names = [item.pool for item in items]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the pool {twice[0]} is named twice. Add its quantities up")
    return items


Items = Annotated[list[Item], Field(max_length=20), AfterValidator(_once_each)]


class NewReservation(WithZone):
    id: Name
    expires_at: TimeIn | None = None
    hold_seconds: Seconds | None = Field(default=None, description="1800 if neither this nor expires_at is given.")
    remind_before_seconds: list[Seconds] = Field(
        default=[600], max_length=5, description="When to warn of the expiry. A time that has passed gets no reminder."
    )
    expiry_destination: Name | None = Field(
        default=None, description="Where its notices go. The default is `destination`."
    )
    items: Items = Field(default=[], description="Taken from their pools, all or nothing.")
    notify_on: list[Literal["confirmed", "cancelled", "released", "changed"]] = Field(
        default=[], max_length=4, description="What gets a notice, besides an expiry."
    )

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        if self.expires_at:
            self._one_of("expires_at", "hold_seconds")
        return self


class Transition(Request):
    expected_version: int | None = Field(default=None, strict=True, ge=1)


class Extend(Transition):
    expires_at: TimeIn


class Release(Transition, MayBeDry):
    pass


class Cancel(Transition, MayBeDry):
    notify: Flag = Field(default=False, description="Send a reservation.cancelled notice.")


class Update(Transition, MayBeDry):
    """What is left out stays. Null removes a recipient, message or payload."""

    expires_at: TimeIn | None = None
    items: Items | None = None
    remind_before_seconds: list[Seconds] | None = Field(default=None, max_length=5)
    timezone: Zone | None = None
    recipient: Text | None = None
    message: Message | None = None
    payload: Payload | None = None

    @model_validator(mode="after")
    def _removes_only_content(self) -> Self:
        for name in ("expires_at", "items", "remind_before_seconds", "timezone"):
            if name in self.model_fields_set and getattr(self, name) is None:
                raise ValueError(f"{name}: cannot be null. Leave it out to keep it")
        return self

    def parts(self) -> Content:
        message = self.message and self.message.model_dump(exclude_none=True)
        given = {"recipient": self.recipient, "message": message, "payload": self.payload}
        return {name: part for name, part in given.items() if name in self.model_fields_set}


@with_config(extra="allow")
class HeldItem(TypedDict):
    pool: str
    quantity: int


class Reservation(Record):
    state: Annotated[str, extensible(*states.OF_A_RESERVATION)]
    version: int
    expires_at: Time
    expiry_destination: str
    remind_before_seconds: list[int]
    reminders: list[str] = Field(
        description="The keys of its warnings: reservation-<id>-reminder, then that with /2 and so on. Its expiry "
        "notice has reservation-<id>-expiry. Its other notices' keys end in -confirmed, -cancelled, "
        "-released or -changed-<version>, with a suffix if you have used that key."
    )
    items: list[HeldItem]
    notify_on: list[str]
    ended_by: str | None = Field(description="Who confirmed, cancelled or released it.")
    actions: Actions
    effects: Effects = None
