"""A reservation's transitions. Each commits the hold and the reminders that it makes together."""

from datetime import datetime
from typing import Any

from duework_core.domain import content, keys, states
from duework_core.domain.problems import conflict, not_found
from duework_core.domain.times import after, stamp
from duework_core.store import lanes, reminders
from duework_core.store.items import MAIN, Reminder, Reservation
from duework_core.store.lanes import Lanes
from duework_core.store.table import Conflict, Table, rereading

MOST_REMINDERS = 1000
MOST_AT_A_TIME = 5


def new(
    id: str, known: Lanes, *, expires_at: datetime, now: datetime, **fields: Any
) -> tuple[Reservation, list[Reminder]]:
    hold = Reservation(
        Reservation.pk_of(id),
        MAIN,
        state=states.HELD,
        shard=keys.shard_of(id, known.every.shards),
        expires_at=expires_at,
        wake_at=expires_at,
        public_version=1,
        reminder_count=0,
        created_at=now,
        updated_at=now,
        **fields,
    )
    made = _warnings(hold, hold.content, known, now)
    return hold.changed(reminder_count=len(made)), made


def _warnings(hold: Reservation, text: str | None, known: Lanes, now: datetime) -> list[Reminder]:
    times = sorted({after(hold.expires_at, -seconds) for seconds in hold.remind_before_seconds})
    return [
        _reminder(hold, keys.hold_reminder_key(hold.id, number), states.EXPIRING, at, text, known, now)
        for number, at in enumerate((at for at in times if at >= now), start=hold.reminder_count + 1)
    ]


def _reminder(
    hold: Reservation, key: str, type: str, due_at: datetime, text: str | None, known: Lanes, now: datetime
) -> Reminder:
    destination = hold.expiry_destination if type == states.NOTICE else hold.destination
    return reminders.new(
        key,
        type=type,
        destination=destination,
        shards=known.shards(destination),
        due_at=due_at,
        subject=hold.subject,
        content=text,
        reservation_id=hold.id,
        reservation_version=hold.public_version,
        expires_at=hold.expires_at,
        now=now,
    )


def is_overdue(hold: Reservation, now: datetime) -> bool:
    return hold.state == states.HELD and hold.expires_at <= now


def claim(table: Table, hold: Reservation) -> Reservation:
    return table.commit(hold.changed(wake_at=after(hold.expires_at, table.settings.lease_seconds)))


def _ended(hold: Reservation, state: str, now: datetime) -> Reservation:
    return hold.changed(state=state, public_version=hold.public_version + 1, updated_at=now, ended_at=now)


def expire(table: Table, hold: Reservation, known: Lanes, *, now: datetime) -> tuple[Reservation, Reminder]:
    """The expiry and its notice are one transaction."""
    expired = _ended(hold, states.EXPIRED, now)
    text = keys.compact(content.for_notice(content.decode(table.content(hold))))
    notice = _reminder(expired, keys.notice_key(hold.id), states.NOTICE, hold.expires_at, text, known, now)
    return table.commit(expired, notice), notice


@rereading
def current(table: Table, id: str, *, now: datetime) -> tuple[Reservation, Reminder | None]:
    """The hold, expired first if it is overdue, and the notice if this call made it."""
    hold = table.get(Reservation, id)
    if hold is None:
        raise not_found(f"reservation {id}")
    if is_overdue(hold, now):
        return expire(table, hold, lanes.read([hold.expiry_destination]), now=now)
    return hold, None


def _require_held(hold: Reservation, expected_version: int | None) -> None:
    if hold.state != states.HELD:
        raise conflict("reservation_not_held", f"The reservation is {hold.state}.", state=hold.state)
    if expected_version not in (None, hold.public_version):
        detail = f"The reservation is at version {hold.public_version}, not {expected_version}. Read it again."
        raise conflict("version_conflict", detail, version=hold.public_version)


def end(table: Table, hold: Reservation, state: str, expected_version: int | None, *, now: datetime) -> Reservation:
    """Confirm or cancel a hold that `current` returned for the same `now`."""
    if hold.state == state:
        return hold
    _require_held(hold, expected_version)
    return table.commit(_ended(hold, state, now))


def extend(
    table: Table, hold: Reservation, expires_at: datetime, expected_version: int | None, *, now: datetime
) -> tuple[Reservation, list[Reminder]]:
    if hold.state == states.HELD and expires_at == hold.expires_at:
        return hold, []
    _require_held(hold, expected_version)
    if expires_at < hold.expires_at:
        raise conflict("cannot_shorten", f"expires_at must be no earlier than {stamp(hold.expires_at)}.")
    version = hold.public_version + 1
    extended = hold.changed(expires_at=expires_at, wake_at=expires_at, public_version=version, updated_at=now)
    made = _warnings(extended, table.content(hold), lanes.read([hold.destination]), now)
    if hold.reminder_count + len(made) > MOST_REMINDERS:
        raise conflict("limit_reached", f"A reservation makes at most {MOST_REMINDERS} reminders in its life.")
    return table.commit(extended.changed(reminder_count=hold.reminder_count + len(made)), *made), made


def suppress_stale(table: Table, hold: Reservation, *, now: datetime) -> None:
    """Shows at once what `start` would find later. It is `start` that guarantees it."""
    for reminder in reminders.by_keys(table, hold.reminder_keys[-2 * MOST_AT_A_TIME :]):
        waiting = reminder.state in (states.PENDING, states.QUEUED) and not reminder.attempt_open
        if waiting and reminder.type == states.EXPIRING and (reason := reminders.hold_reason(reminder, hold)):
            try:
                reminders.suppress(table, reminder, reason, now=now)
            except Conflict:
                continue
