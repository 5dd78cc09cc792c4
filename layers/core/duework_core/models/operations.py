"""What operators use: the status, the switches, the audit trail, the sweep and a restore's finish."""

from typing import Annotated, Any

from pydantic import Field

from duework_core.models.common import Page, Request, Shape
from duework_core.models.destinations import Channel
from duework_core.models.fields import Actions, Name, Rate, Time, extensible


class Scope(Request):
    destination: Name | None = Field(default=None, description="Every destination if left out.")


class SetRate(Scope):
    rate_per_second: Rate
    cursor: str | None = Field(default=None, max_length=4096)


class Sweep(Request):
    cursor: str | None = Field(default=None, max_length=4096)


TROUBLES = ("late", "unknown", "failing", "retrying", "paused", "failed", "throttled", "slow")  # worst first


class Age(Shape):
    paused: bool
    last_pass_at: Time | None
    oldest_due_age_seconds: float
    oldest_due_key: str | None


class DestinationStatus(Age):
    name: str
    channel: Channel
    troubles: list[Annotated[str, extensible(*TROUBLES)]] = Field(description="What is wrong, worst first.")
    actions: Actions
    causes: dict[str, str] = Field(description="For `failed` and `unknown`, the reasons of the oldest such reminder.")
    paused_by: str | None = Field(description="Who paused it by name.")
    rate_per_second: int
    backlog: int = Field(description="Its open reminders whose time has come.")
    backlog_capped: bool = Field(description="A count stops at 1,000 for each shard.")
    failed: int
    failed_capped: bool
    last_failed_at: Time | None = Field(description="When one of its reminders last failed for good.")
    unknown: int
    unknown_capped: bool
    drain_seconds: int = Field(description="Any throttle, then the backlog at the full rate: a lower bound.")
    throttled_until: Time | None
    slow: bool
    pages: bool
    shadow: bool = Field(description="Its reminders are scheduled as usual, and not sent.")
    health: Annotated[str, extensible("healthy", "slow", "failing")]
    health_since: Time | None
    last_answer: str | None
    next_try_at: Time | None = Field(description="While it is failing, about when.")
    throttled_last_hour: int
    rejected_last_hour: int
    unanswered_last_hour: int = Field(description="Attempts that timed out or lost their connection.")
    last_trouble: str | None = Field(description="The reason of the latest in those three counts.")
    has_own_pause: bool = Field(description="It was paused by name, and not only with all the others.")


class CalendarEdit(Shape):
    calendar: str
    edited_at: Time
    moved_count: int = Field(description="Of the timers and reminders that it has moved so far.")


class Status(Age):
    version: str = Field(description="Of the release that is deployed.")
    restoring: bool = Field(description="Nothing is sent or expires until the restore is finished.")
    now: Time
    allowed_lateness_seconds: int
    overdue_reservations: int
    overdue_rules: int
    destinations: list[DestinationStatus]
    destination_count: int | None
    destinations_capped: bool = Field(description="Only the worst off are listed, at most 100.")
    troubled_left_out: int = Field(description="How many that are in trouble, or may be, are not listed.")
    losing_work: list[str] = Field(
        description="The destinations that page, and are failing or have had a reminder fail in the last hour."
    )
    calendar_edits: list[CalendarEdit] = Field(description="Those that are still being applied to open work.")
    own_pauses: dict[str, str | None] = Field(
        description="The destinations that were paused by name, and by whom. Resuming all lifts these too."
    )


class Switch(Shape):
    destination: str | None
    paused: bool


class Settled(Shape):
    """What finishing a restore does to one reminder, hold or rule."""

    kind: str
    id: str
    key: str
    destination: str
    action: Annotated[str, extensible("send", "resend", "park", "drop", "cancel", "expire", "skip", "catch_up")] = (
        Field(description="`resend` and `park` are for a reminder that the old stack may have sent.")
    )


class RestoreFinish(Page[Settled]):
    restoring: bool = Field(description="It becomes false with the last page.")
    ran_until: Time | None


class AuditEntry(Shape):
    at: Time
    actor: str
    action: str
    details: dict[str, Any]
