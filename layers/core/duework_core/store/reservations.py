"""A reservation and its transitions. Each commits the hold, its pools and the reminders that it makes together."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from pynamodb.attributes import UnicodeAttribute, UnicodeSetAttribute
from pynamodb.expressions.condition import And, Condition

from duework_core.domain import content, keys, numbers, states
from duework_core.domain.errors import Conflict
from duework_core.domain.timers import fate
from duework_core.domain.times import after, stamp
from duework_core.runtime.services import Runtime
from duework_core.store import lanes, pools, reminders, table
from duework_core.store.attributes import Count, Instant, Json
from duework_core.store.items import MAIN
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Change, Waker
from duework_core.store.pools import Share
from duework_core.store.reminder import Reminder
from duework_core.store.table import Effect, LostRace

MAX_REMINDERS = 1000
MAX_WARNINGS = 5
_NONE = "-"  # DynamoDB has no empty set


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
    stored_shares = Json(attr_name="it", null=True)
    notify_on = Json(attr_name="no", null=True)
    notice_key = UnicodeAttribute(attr_name="nk", null=True)  # of a confirm or a cancel
    # Once it has been patched, its end no longer tells which reminders are current. This lists their ids.
    listed = UnicodeSetAttribute(attr_name="li", null=True)

    @classmethod
    def list_key_of(cls, shard: int) -> str:
        return f"_shares#{shard}"

    @classmethod
    def condition(cls, reminder: Reminder, now: datetime) -> Condition | None:
        if reminder.is_notice:
            return None
        has_same_end = cls.listed.does_not_exist() & (cls.expires_at == reminder.expires_at)
        is_listed = cls.listed.contains(reminder.first_id) & (cls.expires_at > now)
        return And(cls.state == states.HELD, has_same_end | is_listed)

    @classmethod
    def refusal(cls, owner: Self | None, reminder: Reminder, now: datetime) -> str | None:
        if owner is None or owner.state != states.HELD:
            return "reservation_not_held"
        if not owner.listed:
            return "reservation_extended" if owner.expires_at != reminder.expires_at else None
        if reminder.first_id not in owner.listed:
            return "reservation_changed"
        return "reservation_not_held" if owner.expires_at <= now else None

    @classmethod
    def in_event(cls, reminder: Reminder) -> dict[str, Any]:
        id, version, items = reminder.reservation_id, reminder.reservation_version, reminder.reservation_items
        return {"id": id, "expires_at": stamp(reminder.expires_at), "version": version, "items": items or []}

    def is_whole(self) -> bool:
        return super().is_whole() and all(share.quantity > 0 for share in self.shares)

    @property
    def needs_format_2(self) -> bool:
        return super().needs_format_2 or any((self.stored_shares, self.notify_on, self.listed))

    @property
    def shares(self) -> list[Share]:
        return [Share(*each) for each in self.stored_shares or []]

    @property
    def items(self) -> list[dict[str, Any]]:
        return [{"pool": share.pool, "quantity": share.quantity} for share in self.shares]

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
        notice_key = keys.notice_key(self.id) if self.state == states.EXPIRED else self.notice_key
        return [*made, notice_key] if notice_key else made

    def wake(self, runtime: Runtime, *, most: int, now: datetime) -> Change[Self]:
        return self.ended(runtime, states.EXPIRED, None, notify=True, now=now)

    def current(self, runtime: Runtime, *, now: datetime) -> Change[Self]:
        """Whoever first meets an overdue hold expires it, so that nobody sees `expired` turn into `confirmed`."""
        return self.wake(runtime, most=1, now=now) if self.is_ripe(runtime, now) else Change(self)

    def end(self, runtime: Runtime, actor: str, *, erasing: bool, now: datetime) -> Change[Self]:
        """Its own caller did not end it, and so must be told."""
        return self.ended(runtime, states.CANCELLED, actor, notify=True, with_content=not erasing, now=now)

    def ended(
        self, runtime: Runtime, state: str, actor: str | None, *, notify: bool, with_content: bool = True, now: datetime
    ) -> Change[Self]:
        """The end, its pools' counts and its notice are one transaction."""
        ended = self.changed(state=state, public_version=self.public_version + 1, updated_at=now, ended_at=now)
        ended, made = ended.changed(ended_by=actor), []
        if notify:
            parts = content.for_notice(content.decode(table.content(self))) if with_content else {}
            known, type = lanes.read(runtime, [self.expiry_destination]), f"reservation.{state}"
            if state == states.EXPIRED:
                key, due_at = keys.notice_key(self.id), self.expires_at
            else:
                key, due_at = _free_key(runtime, f"reservation-{self.id}-{state}"), now
                ended = ended.changed(notice_key=key)
            made.append(_reminder(ended, key, type, due_at, numbers.dumps(parts), known, now))
        effects = pools.ending(runtime, self.shares, confirmed=state == states.CONFIRMED)
        return Change(table.commit(runtime, ended, *made, effects=effects), made)

    def when_archived(self, runtime: Runtime) -> list[Effect]:
        return pools.archiving(runtime, self.shares) if self.state == states.CONFIRMED else []

    def derived(self) -> dict[str, Any]:
        counts = self.shares and self.state in (states.HELD, states.CONFIRMED) and self.ttl is None
        return super().derived() | {"list_key": self.list_key_of(self.shard) if counts else None}

    def archived(self) -> dict[str, Any]:
        facts = {"facts": keys.compact({"items": self.items})} if self.items else {}
        return super().archived() | {"expires_at": self.expires_at} | facts


def _free_key(runtime: Runtime, key: str) -> str:
    """Callers were never kept from keys of this form, and one of theirs must not stop the hold from ending."""
    return f"{key}/{runtime.token()}" if reminders.rows_of(runtime, [key]) else key


def create(
    runtime: Runtime,
    id: str,
    known: Lanes,
    items: Mapping[str, int],
    *,
    expires_at: datetime,
    now: datetime,
    **fields: Any,
) -> Change[Reservation]:
    shares, effects = pools.exchange(runtime, [], items)
    hold = Reservation(
        Reservation.pk_of(id),
        MAIN,
        state=states.HELD,
        expires_at=expires_at,
        wake_at=expires_at,
        public_version=1,
        reminder_count=0,
        stored_shares=shares or None,
        created_at=now,
        updated_at=now,
        shard=known.shard_for(Reservation.LANE, id),
        **fields,
    )
    hold, made = _warned(hold, [at for at in _warning_times(hold) if at >= now], hold.content, known, now)
    return Change(table.commit(runtime, hold, *made, effects=effects), made)


def _warning_times(hold: Reservation) -> list[datetime]:
    return sorted({after(hold.expires_at, -seconds) for seconds in hold.remind_before_seconds})


def _warned(
    hold: Reservation, times: list[datetime], text: str | None, known: Lanes, now: datetime
) -> tuple[Reservation, list[Reminder]]:
    if hold.reminder_count + len(times) > MAX_REMINDERS:
        raise Conflict("limit_reached", f"A reservation makes at most {MAX_REMINDERS} reminders in its life.")
    made = [
        _reminder(hold, keys.hold_reminder_key(hold.id, number), states.EXPIRING, at, text, known, now)
        for number, at in enumerate(times, start=hold.reminder_count + 1)
    ]
    return hold.changed(reminder_count=hold.reminder_count + len(made)), made


def _reminder(
    hold: Reservation, key: str, type: str, due_at: datetime, text: str | None, known: Lanes, now: datetime
) -> Reminder:
    is_warning = type == states.EXPIRING
    return Reminder.new(
        key,
        known,
        type=type,
        destination=hold.destination if is_warning else hold.expiry_destination,
        due_at=due_at,
        content=text,
        reservation_id=hold.id,
        reservation_version=hold.public_version,
        reservation_items=hold.items or None,
        expires_at=hold.expires_at,
        now=now,
        **(hold.passed_on() if is_warning else {"subject": hold.subject}),
    )


def require_held(hold: Reservation, expected_version: int | None) -> None:
    if hold.state != states.HELD:
        raise Conflict("reservation_not_held", f"The reservation is {hold.state}.", state=hold.state)
    if expected_version not in (None, hold.public_version):
        detail = f"The reservation is at version {hold.public_version}, not {expected_version}. Read it again."
        raise Conflict("version_conflict", detail, version=hold.public_version)


def settle(
    runtime: Runtime,
    hold: Reservation,
    state: str,
    expected_version: int | None,
    actor: str,
    *,
    notify: bool,
    now: datetime,
) -> Change[Reservation]:
    """Confirm or cancel a hold that is current for the same `now`."""
    if hold.state == state:
        return Change(hold)
    require_held(hold, expected_version)
    return hold.ended(runtime, state, actor, notify=notify or state in (hold.notify_on or []), now=now)


def _revised(hold: Reservation, now: datetime, **fields: Any) -> Reservation:
    revised = hold.changed(public_version=hold.public_version + 1, updated_at=now, **fields)
    return revised.changed(wake_at=revised.expires_at, leased_until=None) if "expires_at" in revised.dirty else revised


def extend(
    runtime: Runtime, hold: Reservation, expires_at: datetime, expected_version: int | None, *, now: datetime
) -> Change[Reservation]:
    if hold.state == states.HELD and expires_at == hold.expires_at:
        return Change(hold)
    require_held(hold, expected_version)
    if expires_at < hold.expires_at:
        detail = f"expires_at must be no earlier than {stamp(hold.expires_at)}. A PATCH can shorten a hold."
        raise Conflict("cannot_shorten", detail)
    extended, known = _revised(hold, now, expires_at=expires_at), lanes.read(runtime, [hold.destination])
    times = [at for at in _warning_times(extended) if at >= now]
    extended, made = _warned(extended, times, table.content(hold), known, now)
    if hold.listed:
        extended = extended.changed(listed={_NONE, *(each.id for each in made)})
    return Change(table.commit(runtime, extended, *made), made)


def patch(
    runtime: Runtime,
    hold: Reservation,
    known: Lanes,
    items: Mapping[str, int] | None,
    actor: str,
    *,
    now: datetime,
    **fields: Any,
) -> Change[Reservation]:
    """`fields` has the whole content, as text. Its reminders are replaced as a timer's steps are."""
    shares, effects = (hold.shares, []) if items is None else pools.exchange(runtime, hold.shares, items)
    patched = _revised(hold, now, stored_shares=shares or None, content_apart=None, **fields)
    standing = {each.due_at: each for each in _current_warnings(runtime, hold, now)}
    fates = {
        at: fate(at, patched.expires_at, standing[at].standing if at in standing else None, now=now)
        for at in _warning_times(patched)
    }
    patched, fresh = _warned(patched, [at for at in fates if fates[at] == "make"], patched.content, known, now)
    listed = {_NONE, *(each.id for each in fresh), *(standing[at].id for at in fates if fates[at] == "keep")}
    dropped = reminders.dropped(runtime, standing.values(), listed, "reservation_changed", known, actor, now=now)
    made = [*fresh, *(report for each in dropped for report in each.followers)]
    return Change(table.commit(runtime, patched.changed(listed=listed), *dropped, *made, effects=effects), made)


def _recent_warnings(runtime: Runtime, hold: Reservation) -> list[Reminder]:
    ids = [*sorted((hold.listed or set()) - {_NONE}), *map(keys.reminder_id, hold.made_keys[-2 * MAX_WARNINGS - 1 :])]
    return [each for each in table.get_many(runtime, Reminder, ids) if not each.is_notice]


def _current_warnings(runtime: Runtime, hold: Reservation, now: datetime) -> list[Reminder]:
    return [each for each in _recent_warnings(runtime, hold) if not Reservation.refusal(hold, each, now)]


def suppress_stale(runtime: Runtime, hold: Reservation, known: Lanes, actor: str, *, now: datetime) -> list[Reminder]:
    """Shows at once what `start` would find later. It is `start` that guarantees it."""
    suppressed = []
    for reminder in _recent_warnings(runtime, hold):
        if reminder.is_waiting and (reason := Reservation.refusal(hold, reminder, now)):
            with suppress(LostRace):
                suppressed.append(reminders.suppress(runtime, reminder, reason, known, actor, now=now))
    return suppressed
