"""A timer and its transitions. One transaction writes its list of reminders, drops the old and makes the new."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Any, Self, TypeVar

from pynamodb.attributes import UnicodeAttribute, UnicodeSetAttribute
from pynamodb.expressions.condition import And, Condition

from duework_core.domain import content, keys, numbers, states
from duework_core.domain.timers import Numbered, Standing, fate
from duework_core.domain.times import after, from_millis, stamp, to_millis
from duework_core.runtime.services import Runtime
from duework_core.store import entries, lanes, reminders, table
from duework_core.store.attributes import Count, Instant, Json
from duework_core.store.items import MAIN, Entry, Item, Marker
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Change, Owner
from duework_core.store.reminder import Reminder

T = TypeVar("T", bound="Timer")
# name, offset_seconds, any destination of its own, due (in milliseconds), and its reminder's key unless it was skipped
Step = dict[str, Any]

CHANGE = "change"  # the kind of its entries


class Timer(Owner):
    KIND = "timer"
    NAMED_IN = "timer_name"

    # A cancel that overtook its create has neither of these.
    destination = UnicodeAttribute(attr_name="d", null=True)
    at = Instant(attr_name="ta", null=True)
    steps = Json(attr_name="st", default=list)
    listed = UnicodeSetAttribute(attr_name="li", null=True)  # the ids of the reminders that may start
    max_lateness_seconds = Count(attr_name="ml", null=True)
    calendar = UnicodeAttribute(attr_name="cl", null=True)
    revision = Count(attr_name="rv")
    sequence = Count(attr_name="sq", null=True)
    sequence_fingerprint = UnicodeAttribute(attr_name="sf", null=True)

    @classmethod
    def blank(cls, name: str, now: datetime) -> "Timer":
        return cls(cls.pk_of(name), MAIN, state=states.CANCELLED, shard=0, revision=0, created_at=now, updated_at=now)

    @classmethod
    def list_key_of(cls, state: str) -> str:
        return f"_timers#{state}"

    @classmethod
    def condition(cls, reminder: Reminder, now: datetime) -> Condition:
        """Not "is the revision the same?": a step under way outlives a change that leaves its time alone."""
        is_listed = cls.listed.contains(reminder.first_id)
        return And(is_listed, cls.at > now) if reminder.warns_of_timer else is_listed

    @classmethod
    def refusal(cls, owner: Self | None, reminder: Reminder, now: datetime) -> str | None:
        if owner is None or owner.state == states.CANCELLED:
            return "timer_cancelled"
        if reminder.first_id not in (owner.listed or ()):
            return "timer_changed"
        return "too_late" if reminder.warns_of_timer and owner.at <= now else None

    @classmethod
    def in_event(cls, reminder: Reminder) -> dict[str, Any]:
        step = {"step": reminder.timer_step, "at": stamp(reminder.timer_at)}
        return {"name": reminder.timer_name, "revision": reminder.timer_revision, **step}

    def is_whole(self) -> bool:
        steps_are_whole = all({"name", "offset_seconds", "due", "key"} <= step.keys() for step in self.steps)
        is_tombstone = self.state == states.CANCELLED and self.revision == 0
        return (
            super().is_whole()
            and steps_are_whole
            and (is_tombstone or bool(self.at and self.destination and self.steps))
        )

    @property
    def needs_format_2(self) -> bool:
        return True

    @property
    def is_open(self) -> bool:
        return self.state == states.SET

    @property
    def made_keys(self) -> list[str]:
        return [step["key"] for step in self.steps if step["key"]]

    @property
    def numbered(self) -> Numbered:
        return Numbered(self.sequence, self.sequence_fingerprint)

    @property
    def could_end_at(self) -> datetime | None:
        return from_millis(max(step["due"] for step in self.steps)) if self.is_open else None

    def made(self, runtime: Runtime) -> dict[str, Reminder]:
        """Its steps' reminders, by key."""
        key_by_pk = {Reminder.pk_of_key(key): key for key in self.made_keys}
        return {key_by_pk[row.pk]: row for row in table.records(runtime, list(key_by_pk)) if isinstance(row, Reminder)}

    def in_light_of(self, runtime: Runtime, made: dict[str, Reminder]) -> Self:
        """Done, if all that it made has ended. No write says so at the time, so that a step costs no more for it."""
        fallbacks = reminders.by_keys(runtime, filter(None, (each.fallback_key for each in made.values())))
        every = [*made.values(), *fallbacks]
        if not self.is_open or any(each.state not in states.RESOLVED for each in every):
            return self
        return self.changed(state=states.DONE, ended_at=max([self.updated_at, *(each.ended_at for each in every)]))

    def current(self, runtime: Runtime, *, now: datetime) -> Change[Self]:
        timer = self.in_light_of(runtime, self.made(runtime))
        return Change(table.commit(runtime, timer) if timer.dirty else timer)

    def end(self, runtime: Runtime, actor: str, *, erasing: bool, now: datetime) -> Change[Self]:
        return cancel(runtime, self, self.made(runtime), actor, now=now)

    def derived(self) -> dict[str, Any]:
        return super().derived() | {"list_key": self.list_key_of(self.state)}

    def archived(self) -> dict[str, Any]:
        return super().archived() | {"facts": keys.compact(self.outline())}

    def outline(self) -> dict[str, Any]:
        """Holds no content, so that it can be kept and archived as an outcome."""
        steps = [{"name": s["name"], "due_at": stamp(from_millis(s["due"])), "key": s["key"]} for s in self.steps]
        return self.values("revision", "state", "sequence") | {"at": self.at and stamp(self.at), "steps": steps}


@dataclass(frozen=True)
class Revision:
    """What a timer is to become."""

    fields: dict[str, Any]  # of its row, with `content` as text
    steps: list[Step]  # with no keys yet
    changed: list[str]  # in the caller's words


def revise(
    runtime: Runtime, timer: Timer, made: dict[str, Reminder], to: Revision, actor: str, *, now: datetime
) -> Change[Timer]:
    number = _free_revision(runtime, timer, to.steps)
    revised = timer.changed(state=states.SET, revision=number, updated_at=now, **to.fields)
    revised = revised.changed(ended_at=None, erased_at=None, content_apart=None, ttl=None)
    used = [revised.destination, *(step["destination"] for step in to.steps if "destination" in step)]
    known = lanes.read(runtime, [*used, *(each.destination for each in made.values() if each.readable)])
    standing = {(step["name"], step["due"]): step["key"] for step in timer.steps if step["key"]}
    steps, fresh = [], []
    for step in to.steps:
        key = standing.get((step["name"], step["due"]))
        match fate(from_millis(step["due"]), revised.at, key and _standing(made.get(key)), now=now):
            case "make":
                fresh.append(_reminder(revised, step, known, now))
                key = fresh[-1].key
            case "skip":
                key = None
        steps.append(step | {"key": key})
    listed = {keys.reminder_id(step["key"]) for step in steps if step["key"]}
    dropped = reminders.dropped(runtime, made.values(), listed, "timer_changed", known, actor, now=now)
    # A worker that found one of these unlisted may be about to suppress it. A new version stops that.
    relisted = [
        each for each in made.values() if each.id in listed - (timer.listed or set()) and each.state in states.OPEN
    ]
    revised = revised.changed(steps=steps, listed=listed or None)
    look = Marker.of(revised, max(revised.could_end_at or now, now) + runtime.settings.retention.shortest)
    entry = _entry(runtime, revised, to.changed, actor, now)
    return _commit(runtime, revised, dropped, fresh, *relisted, entry, look)


def cancel(runtime: Runtime, timer: T, made: dict[str, Reminder], actor: str, *, now: datetime) -> Change[T]:
    """It keeps its steps, so that one that was sent is not sent again if the timer is set for the same time."""
    if not runtime.settings.retention.keeps_content(timer.ended_at, now):  # a new end must not bring it back
        timer = timer.changed(content=None, content_apart=None)
    cancelled = timer.changed(state=states.CANCELLED, listed=None, fingerprint=None)
    cancelled = cancelled.changed(ended_at=now, ended_by=actor, updated_at=now, ttl=None)
    known = lanes.read(runtime, (each.destination for each in made.values() if each.readable))
    dropped = reminders.dropped(runtime, made.values(), set(), "timer_cancelled", known, actor, now=now)
    return _commit(runtime, cancelled, dropped, [], _entry(runtime, cancelled, ["state"], actor, now))


def _commit(runtime: Runtime, timer: T, dropped: list[Reminder], fresh: list[Reminder], *others: Item) -> Change[T]:
    made = [*fresh, *(report for each in dropped for report in each.followers)]
    return Change(table.commit(runtime, timer, *dropped, *made, *others), made)


def _free_revision(runtime: Runtime, timer: Timer, steps: list[Step]) -> int:
    """The next, unless a caller's own reminder, or one of an earlier timer of this name, has one of its keys."""

    def is_free(number: int) -> bool:
        wanted = (keys.step_key(timer.id, number, step["name"]) for step in steps)
        return not reminders.rows_of(runtime, wanted)

    return next(filter(is_free, count(timer.revision + 1)))


def _standing(reminder: Reminder | None) -> Standing:
    """With no row, it ended so long ago that it has been purged."""
    return reminder.standing if reminder else Standing(states.DELIVERED)


def _reminder(timer: Timer, step: Step, known: Lanes, now: datetime) -> Reminder:
    due_at, destination = from_millis(step["due"]), step.get("destination", timer.destination)
    return Reminder.new(
        keys.step_key(timer.id, timer.revision, step["name"]),
        known,
        type=states.TIMER_DUE,
        destination=destination,
        due_at=due_at,
        deliver_by=after(due_at, timer.max_lateness_seconds) if timer.max_lateness_seconds else None,
        content=numbers.dumps(content.for_step(content.decode(timer.content), step["name"])),
        timer_name=timer.id,
        timer_revision=timer.revision,
        timer_step=step["name"],
        timer_at=timer.at,
        now=now,
        **timer.passed_on(),
    )


def _entry(runtime: Runtime, timer: Timer, changed: list[str], actor: str, now: datetime) -> Entry:
    facts = timer.outline() | {"changed": changed, "revised_at": stamp(now), "revised_by": actor}
    return entries.new(runtime, timer.pk, CHANGE, now=now, **facts)


def timed(step: Step, due_at: datetime) -> Step:
    return {name: value for name, value in step.items() if name != "key"} | {"due": to_millis(due_at)}
