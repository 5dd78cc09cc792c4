"""A reservation and its transitions. Each commits the hold and the reminders that it makes together."""

from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from pynamodb.attributes import UnicodeAttribute
from pynamodb.expressions.condition import And, Condition

from duework_core.domain import content, keys, states
from duework_core.domain.errors import Conflict
from duework_core.domain.times import after, stamp
from duework_core.runtime.services import Runtime
from duework_core.store import lanes, reminders, table
from duework_core.store.attributes import Count, Instant, Json
from duework_core.store.items import MAIN
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Change, Waker
from duework_core.store.reminder import Reminder
from duework_core.store.table import LostRace

MOST_REMINDERS = 1000
MOST_AT_A_TIME = 5


class Reservation(Waker):
    KIND = "reservation"
    NAMED_IN = "reservation_id"
    LANE = "_expiries"
    WORKS_AHEAD = False

    expires_at = Instant(attr_name="xa")
    public_version = Count(attr_name="hv")
    expiry_destination = UnicodeAttribute(attr_name="xd")
    remind_before_seconds = Json(attr_name="rb")
    reminder_count = Count(attr_name="n")

    @classmethod
    def condition(cls, reminder: Reminder, now: datetime) -> Condition | None:
        if reminder.is_notice:
            return None
        return And(cls.state == states.HELD, cls.expires_at == reminder.expires_at)

    @classmethod
    def refusal(cls, owner: Self | None, reminder: Reminder, now: datetime) -> str | None:
        if owner is None or owner.state != states.HELD:
            return "reservation_not_held"
        return "reservation_extended" if owner.expires_at != reminder.expires_at else None

    @classmethod
    def in_event(cls, reminder: Reminder) -> dict[str, Any]:
        id, version = reminder.reservation_id, reminder.reservation_version
        return {"id": id, "expires_at": stamp(reminder.expires_at), "version": version}

    @property
    def is_open(self) -> bool:
        return self.state == states.HELD

    @property
    def due_at(self) -> datetime | None:
        return self.expires_at if self.is_open else None

    @property
    def owed_key(self) -> str:
        return keys.notice_key(self.id)

    @property
    def made_keys(self) -> list[str]:
        made = [keys.hold_reminder_key(self.id, n + 1) for n in range(self.reminder_count)]
        return [*made, keys.notice_key(self.id)] if self.state == states.EXPIRED else made

    def wake(self, runtime: Runtime, *, most: int, now: datetime) -> Change[Self]:
        """The expiry and its notice are one transaction."""
        expired = self.ended(states.EXPIRED, now)
        text = keys.compact(content.for_notice(content.decode(table.content(self))))
        known = lanes.read(runtime, [self.expiry_destination])
        notice = _reminder(expired, keys.notice_key(self.id), states.NOTICE, self.expires_at, text, known, now)
        return Change(table.commit(runtime, expired, notice), [notice])

    def current(self, runtime: Runtime, *, now: datetime) -> Change[Self]:
        """Whoever first meets an overdue hold expires it, so that nobody sees `expired` turn into `confirmed`."""
        return self.wake(runtime, most=1, now=now) if self.is_ripe(runtime, now) else Change(self)

    def end(self, runtime: Runtime, actor: str, *, now: datetime) -> Change[Self]:
        return Change(table.commit(runtime, self.ended(states.CANCELLED, now)))

    def ended(self, state: str, now: datetime) -> Self:
        return self.changed(state=state, public_version=self.public_version + 1, updated_at=now, ended_at=now)

    def archived(self) -> dict[str, Any]:
        return super().archived() | {"expires_at": self.expires_at}


def create(
    runtime: Runtime, id: str, known: Lanes, *, expires_at: datetime, now: datetime, **fields: Any
) -> Change[Reservation]:
    hold = Reservation(
        Reservation.pk_of(id),
        MAIN,
        state=states.HELD,
        expires_at=expires_at,
        wake_at=expires_at,
        public_version=1,
        reminder_count=0,
        created_at=now,
        updated_at=now,
        **known.place(Reservation.LANE, id),
        **fields,
    )
    made = _warnings(hold, hold.content, known, now)
    return Change(table.commit(runtime, hold.changed(reminder_count=len(made)), *made), made)


def _warnings(hold: Reservation, text: str | None, known: Lanes, now: datetime) -> list[Reminder]:
    times = sorted({after(hold.expires_at, -seconds) for seconds in hold.remind_before_seconds})
    return [
        _reminder(hold, keys.hold_reminder_key(hold.id, number), states.EXPIRING, at, text, known, now)
        for number, at in enumerate((at for at in times if at >= now), start=hold.reminder_count + 1)
    ]


def _reminder(
    hold: Reservation, key: str, type: str, due_at: datetime, text: str | None, known: Lanes, now: datetime
) -> Reminder:
    return Reminder.new(
        key,
        known,
        type=type,
        destination=hold.destination if type == states.EXPIRING else hold.expiry_destination,
        due_at=due_at,
        content=text,
        reservation_id=hold.id,
        reservation_version=hold.public_version,
        expires_at=hold.expires_at,
        now=now,
        **(hold.passed_on() if type == states.EXPIRING else {"subject": hold.subject}),
    )


def _require_held(hold: Reservation, expected_version: int | None) -> None:
    if hold.state != states.HELD:
        raise Conflict("reservation_not_held", f"The reservation is {hold.state}.", state=hold.state)
    if expected_version not in (None, hold.public_version):
        detail = f"The reservation is at version {hold.public_version}, not {expected_version}. Read it again."
        raise Conflict("version_conflict", detail, version=hold.public_version)


def settle(
    runtime: Runtime, hold: Reservation, state: str, expected_version: int | None, *, now: datetime
) -> Change[Reservation]:
    """Confirm or cancel a hold that is current for the same `now`."""
    if hold.state == state:
        return Change(hold)
    _require_held(hold, expected_version)
    return Change(table.commit(runtime, hold.ended(state, now)))


def extend(
    runtime: Runtime, hold: Reservation, expires_at: datetime, expected_version: int | None, *, now: datetime
) -> Change[Reservation]:
    if hold.state == states.HELD and expires_at == hold.expires_at:
        return Change(hold)
    _require_held(hold, expected_version)
    if expires_at < hold.expires_at:
        raise Conflict("cannot_shorten", f"expires_at must be no earlier than {stamp(hold.expires_at)}.")
    version = hold.public_version + 1
    extended = hold.changed(expires_at=expires_at, wake_at=expires_at, public_version=version, updated_at=now)
    made = _warnings(extended, table.content(hold), lanes.read(runtime, [hold.destination]), now)
    if hold.reminder_count + len(made) > MOST_REMINDERS:
        raise Conflict("limit_reached", f"A reservation makes at most {MOST_REMINDERS} reminders in its life.")
    return Change(table.commit(runtime, extended.changed(reminder_count=hold.reminder_count + len(made)), *made), made)


def suppress_stale(runtime: Runtime, hold: Reservation, known: Lanes, actor: str, *, now: datetime) -> list[Reminder]:
    """Shows at once what `start` would find later. It is `start` that guarantees it."""
    suppressed = []
    for reminder in reminders.by_keys(runtime, hold.made_keys[-2 * MOST_AT_A_TIME :]):
        waiting = reminder.state in (states.PENDING, states.QUEUED) and not reminder.attempt_open
        if waiting and not reminder.is_notice and (reason := Reservation.refusal(hold, reminder, now)):
            with suppress(LostRace):
                suppressed.append(reminders.suppress(runtime, reminder, reason, known, actor, now=now))
    return suppressed
