"""What callers get back. States are plain strings, and unknown fields are kept: later releases may add both."""

from datetime import date, datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, with_config
from typing_extensions import TypedDict  # Pydantic refuses that of Python 3.11

from duework_core.domain import receipts, states
from duework_core.domain.times import stamp

T = TypeVar("T")

Time = Annotated[datetime, PlainSerializer(stamp, when_used="json")]


def extensible(*values: str) -> Any:
    """Document the values of a string that this release gives. A later one may add more."""
    return Field(json_schema_extra={"x-extensible-enum": list(values)})


ReminderState = Annotated[str, extensible(*states.UNRESOLVED, *states.RESOLVED)]
Channel = Annotated[str, extensible("webhook", "eventbridge", "sqs", "email", "sms")]
TimerState = Annotated[str, extensible(*states.OF_A_TIMER)]
LEFT_OUT_IF_EMPTY = "It is left out if there are none."
TROUBLES = ("late", "unknown", "failing", "retrying", "paused", "failed", "throttled", "slow")  # worst first
WarningsIfAny = Annotated[list[str], Field(exclude_if=lambda warnings: not warnings, description=LEFT_OUT_IF_EMPTY)]
Actions = Annotated[dict[str, str], Field(description="The actions that apply now, each with what it would do.")]


class Shape(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)


class ProblemDetails(Shape):
    type: str
    title: str
    status: int
    code: str
    detail: str


class Page(Shape, Generic[T]):
    items: list[T]
    next_cursor: str | None = None
    warnings: WarningsIfAny = []


class Destination(Shape):
    name: str
    channel: Channel
    url: str | None
    sender: str | None
    reply_to: str | None = None
    queue_url: str | None = None
    header_names: list[str] = []
    rate_per_second: int
    on_unknown: str
    pages: bool = True
    reports: dict[str, Any] | None = None
    window: dict[str, str] | None = None
    paused: bool
    created_at: Time
    updated_at: Time


class SavedDestination(Destination):
    secret: str | None = Field(
        default=None, exclude_if=lambda secret: secret is None, description="Only in the reply that creates a webhook."
    )


class NewSecret(Shape):
    secret: str


class Stored(Shape):
    id: str
    state: str
    subject: str | None
    recipient: str | None
    message: dict[str, str | None] | None
    payload: dict[str, Any] | None
    fallback: dict[str, Any] | None = None
    window: dict[str, str] | None = None
    created_at: Time
    updated_at: Time
    ended_at: Time | None
    erased_at: Time | None


class Record(Stored):
    destination: str


class Attempt(Shape):
    number: int
    started_at: Time
    outcome: Annotated[str, extensible("delivered", "retryable", "throttled", "permanent", "unknown")] | None = Field(
        description="Null while it is in flight."
    )
    reason: str | None
    detail: str | None = Field(description="An excerpt of a refusal, or the provider's message id.")


class Retry(Shape):
    at: Time
    by: str


class Resolution(Shape):
    at: Time
    by: str | None
    state: str
    note: str | None


class EmailReceipt(Shape):
    status: Annotated[str, extensible(*receipts.MOST_SEVERE_FIRST)]
    at: Time


class Reminder(Record):
    state: ReminderState
    key: str
    type: Annotated[str, extensible(states.DUE, states.TIMER_DUE, states.EXPIRING, *states.NOTICES, *states.REPORTS)]
    event_type: str | None = Field(default=None, description="What its receiver is told in place of `type`.")
    reservation_id: str | None
    rule_id: str | None
    timer_name: str | None = None
    trace_id: str | None = Field(default=None, description="From the `traceparent` of the request that made it.")
    timer_step: str | None = None
    timer_at: Time | None = Field(default=None, description="The timer's time, as this reminder names it.")
    window_in_force: dict[str, str] | None = Field(
        default=None, description="While it is open, its own window or else its destination's, with its timezone."
    )
    actions: Actions = {}
    earlier_resolutions: list[Resolution] = Field(default=[], description="Those that a retry has since undone.")
    report_keys: list[str] = Field(default=[], description="Of the reports of its endings.")
    reason: str | None
    due_at: Time
    deliver_by: Time | None
    next_attempt_at: Time | None
    attempt_count: int
    attempts: list[Attempt]
    retries: list[Retry] = Field(default=[], description="Each time that an operator retried it.")
    possible_duplicate: bool
    maybe_sent: bool = Field(description="An attempt's outcome was unknown.")
    cancel_requested: bool
    can_retry: bool | None = Field(default=None, description="Whether an operator's retry would be taken now.")
    ended_by: str | None = Field(default=None, description="The caller or operator who ended it, if one did.")
    note: str | None = Field(default=None, description="What the operator who resolved it wrote.")
    fallback_key: str | None = Field(default=None, description="Once its fallback has been made.")
    fallback_for: dict[str, str] | None = None
    replay_of: dict[str, str] | None = Field(default=None, description="If it is a replay, the first one's id and key.")
    report_of: dict[str, Any] | None = Field(default=None, description="If it is a report, the ending that it tells.")
    receipt: EmailReceipt | None = Field(
        default=None, description="What SES has said of an email since. An SMS has none."
    )
    why: str


class BatchResult(Shape):
    """`status`, and beside it the fields of what was saved, or of the problem."""

    status: int
    key: str | None = None
    name: str | None = Field(default=None, exclude_if=lambda name: name is None, description="Of a timer or a pool.")
    code: str | None = None
    detail: str | None = None


class BatchResults(Shape):
    items: list[BatchResult]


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
    reminders: list[str]
    items: list[HeldItem] = []
    notify_on: list[str] = []
    ended_by: str | None = Field(default=None, description="Who confirmed, cancelled or released it.")
    actions: Actions = {}


class Pool(Shape):
    name: str
    capacity: int
    held: int
    confirmed: int
    available: int
    created_at: Time


class PoolCheck(Pool):
    counted_held: int
    counted_confirmed: int
    agrees: bool | None = Field(description="Null until the last page.")
    changed_meanwhile: bool
    next_cursor: str | None


class StepTime(Shape):
    name: str
    due_at: Time
    key: str | None = Field(description="Its reminder's. Null if it was skipped, or waits for a resume.")


class Step(StepTime):
    offset_seconds: int
    if_past: Annotated[str, extensible("skip", "send")] = "skip"
    destination: str
    recipient: str | None
    message: dict[str, str | None] | None
    state: Annotated[str, extensible(*states.UNRESOLVED, *states.RESOLVED, "skipped", "purged", "paused")]
    reason: str | None = Field(default=None, description="Its reminder's, or `already_past` if it was skipped.")
    receipt: EmailReceipt | None = None
    fallback_key: str | None = None


class Timer(Stored):
    state: TimerState
    name: str
    destination: str | None = Field(description="Null, like `at`, if it was cancelled before it was ever set.")
    event_type: str | None = None
    at: Time | None = Field(description="While it is paused, the time that it would have if it were resumed now.")
    started_at: Time | None = None
    pauses: list[dict[str, Time | None]] = Field(default=[], description="Each has `from`, and `to` once it is over.")
    remaining_seconds: float | None = Field(
        default=None, description="The open, unpaused time until `at`. It is negative once that has passed."
    )
    revision: int
    sequence: int | None
    max_lateness_seconds: int | None
    calendar: str | None
    steps: list[Step]
    ended_by: str | None = Field(default=None, description="Who cancelled it.")
    actions: Actions = {}


class SavedTimer(Timer):
    result: Annotated[str, extensible("created", "moved", "changed", "paused", "resumed", "cancelled", "unchanged")]
    warnings: list[str] = Field(default=[], description="What was accepted, but may not be what the caller meant.")


class TimerRevision(Shape):
    revision: int
    revised_at: Time
    revised_by: str
    state: TimerState
    changed: list[str]
    at: Time | None = None
    sequence: int | None = None
    steps: list[StepTime]


class Skipped(Shape):
    first_at: Time
    last_at: Time
    count: int


class Rule(Record):
    state: Annotated[str, extensible(states.ACTIVE, states.PAUSED, states.RUN_OUT, states.DELETED, states.UNREADABLE)]
    event_type: str | None = None
    schedule: dict[str, Any]
    description: str
    catch_up: str
    revision: int
    revised_at: Time
    revised_by: str
    next_at: Time | None
    skipped_count: int
    skipped_capped: bool = Field(default=False, description="It is a lower bound: a pause counts up to 1,000.")
    last_skipped: Skipped | None
    skips: list[Time] = Field(default=[], description="Coming occurrences that will be dropped.")
    max_lateness_seconds: int | None = None
    warnings: list[str] = []
    ended_by: str | None = Field(default=None, description="Who deleted it.")
    open_reminders: list[str] = Field(description="At most 100.")


class Revision(Shape):
    revision: int
    revised_at: Time
    revised_by: str
    destination: str
    subject: str | None = None
    event_type: str | None = None
    schedule: dict[str, Any]
    catch_up: str


class Occurrence(Shape):
    at: Time
    key: str
    revision: int
    finding: str
    moved_to: Time | None = Field(default=None, description="If its calendar is closed then, when it runs instead.")
    state: ReminderState | None = Field(description="The reminder's, if there is one.")
    why: str


class Occurrences(Shape):
    description: str
    occurrences: list[Time]
    timezone: str = "UTC"
    local_times: list[str] = Field(default=[], description="The same occurrences, in that zone.")
    warnings: list[str] = []


class ClosedDay(Shape):
    date: date
    name: str


class Calendar(Shape):
    name: str
    timezone: str
    hours: list[dict[str, str]] | None
    holidays: str | None
    closed: list[date]
    open: list[date]
    special_hours: list[dict[str, str]] = Field(default=[], description="Each has `date`, `from` and `to`.")
    holiday_categories: list[str] = ["public"]
    created_at: Time
    updated_at: Time
    is_open: bool
    next_open_at: Time | None = Field(description="Now, if it is open.")
    closed_days: list[ClosedDay] = Field(description="Holidays and closed dates, by default in the coming year.")
    warnings: WarningsIfAny = []


class Age(Shape):
    paused: bool
    last_pass_at: Time | None
    oldest_due_age_seconds: float
    oldest_due_key: str | None


class DestinationStatus(Age):
    name: str
    channel: Channel
    troubles: list[Annotated[str, extensible(*TROUBLES)]] = Field(default=[], description="What is wrong, worst first.")
    actions: Actions = {}
    paused_by: str | None = Field(default=None, description="Who paused it by name.")
    rate_per_second: int
    backlog: int
    backlog_capped: bool
    failed: int
    failed_capped: bool
    last_failed_at: Time | None = Field(default=None, description="When one of its reminders last failed for good.")
    unknown: int
    unknown_capped: bool
    drain_seconds: int = Field(description="Any throttle, then the backlog at the full rate: a lower bound.")
    throttled_until: Time | None
    slow: bool
    pages: bool = True
    health: Annotated[str, extensible("healthy", "slow", "failing")] = "healthy"
    health_since: Time | None = None
    last_answer: str | None = None
    next_try_at: Time | None = Field(default=None, description="While it is failing, about when.")
    throttled_last_hour: int
    rejected_last_hour: int
    unanswered_last_hour: int = Field(default=0, description="Attempts that timed out or lost their connection.")
    last_trouble: str | None = Field(default=None, description="The reason of the latest in those three counts.")
    has_own_pause: bool = Field(default=False, description="It was paused by name, and not only with all the others.")


class Status(Age):
    version: str = Field(default="1.0.0", description="Of the release that is deployed.")
    restoring: bool = Field(default=False, description="Nothing is sent or expires until the restore is finished.")
    now: Time
    allowed_lateness_seconds: int
    overdue_reservations: int
    overdue_rules: int
    destinations: list[DestinationStatus]
    destination_count: int | None = None
    destinations_capped: bool = Field(default=False, description="Only the worst off are listed, at most 100.")
    troubled_left_out: int = Field(default=0, description="How many that are in trouble, or may be, are not listed.")
    losing_work: list[str] = Field(
        default=[],
        description="The destinations that page, and are failing or have had a reminder fail in the last hour.",
    )
    own_pauses: dict[str, str | None] = Field(
        default={}, description="The destinations that were paused by name, and by whom. Resuming all lifts these too."
    )


class Switch(Shape):
    destination: str | None
    paused: bool


class Touched(Shape):
    kind: str
    id: str
    key: str
    state: str
    in_flight: bool = Field(description="An attempt had started, and may still arrive.")


class Receipt(Page[Touched]):
    subject: str
    erased_at: Time | None
    not_reached: list[str]


class DestinationReceipt(Page[Touched]):
    destination: str
    erased_at: Time | None
    not_reached: list[str]


class Replayed(Shape):
    """A reminder that a replay sends again."""

    id: str
    key: str
    due_at: Time
    replay_key: str = Field(description="The key of the new reminder.")


class Replay(Page[Replayed]):
    left_out: dict[str, int] = Field(
        description="How many of this page's reminders are not sent again, by reason: "
        "not_delivered, purged, erased, is_replay, key_taken or unreadable."
    )


class Settled(Shape):
    """What finishing a restore does to one reminder, hold or rule."""

    kind: str
    id: str
    key: str
    destination: str
    action: Annotated[str, extensible("send", "resend", "park", "cancel", "expire", "skip")] = Field(
        description="`resend` and `park` are for a reminder that the old stack may have sent."
    )


class RestoreFinish(Page[Settled]):
    restoring: bool = Field(description="It becomes false with the last page.")
    ran_until: Time | None


class AuditEntry(Shape):
    at: Time
    actor: str
    action: str
    details: dict[str, Any]
