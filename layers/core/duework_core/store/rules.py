"""A rule and its transitions. Making occurrences and moving the rule past them is one transaction."""

from contextlib import suppress
from datetime import datetime
from itertools import islice, takewhile
from typing import Any, Self, TypeVar

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute
from pynamodb.expressions.condition import Condition

from duework_core.domain import keys, states
from duework_core.domain.business_days import REACH_DAYS
from duework_core.domain.calendars import DAY
from duework_core.domain.errors import Conflict, Invalid, NotFound
from duework_core.domain.recurrence import Recurrence, plan
from duework_core.domain.times import MILLISECOND, after, from_millis, stamp, to_millis
from duework_core.runtime.services import Runtime
from duework_core.store import calendars, entries, lanes, reminders, table
from duework_core.store.attributes import Count, Instant, Json
from duework_core.store.items import MAIN, Entry, Glimpse
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Change, Waker
from duework_core.store.reminder import Reminder

R = TypeVar("R", bound="Rule")

MAX_PER_WRITE = 25
MAX_SKIPS = 100
MAX_COUNTED = 1000
# A rule that is later than this was kept waiting by something other than the rules before it.
MAX_BACKLOG_SECONDS = 6 * 3600
_SENDING = (states.ACTIVE, states.RUN_OUT)


class _Schedule(Json):
    """A damaged schedule leaves the rest of its rule readable, so that a put can mend it."""

    def deserialize(self, value: str) -> Any:
        with suppress(ValueError):
            if isinstance(schedule := super().deserialize(value), dict):
                return schedule
        return {}


class Rule(Waker):
    KIND = "rule"
    NAMED_IN = "rule_id"
    OUTLIVES_REMINDERS = False  # its keys hold their time, so a later rule of that id makes others
    LANE = "_rules"
    WORKS_AHEAD = True

    schedule = _Schedule(attr_name="sc", default=dict)
    catch_up = UnicodeAttribute(attr_name="cu")
    revision = Count(attr_name="rv")
    revised_at = Instant(attr_name="ra")
    revised_by = UnicodeAttribute(attr_name="by")
    next_at = Instant(attr_name="na", null=True)  # every occurrence before this is made or skipped
    max_lateness_seconds = Count(attr_name="ml", null=True)
    skips = Json(attr_name="sp", null=True)  # the times of coming occurrences that are to be dropped
    skipped_count = Count(attr_name="sn", default=0)
    skipped_capped = BooleanAttribute(attr_name="sx", null=True)  # a pause passed over more than were counted
    last_skipped = Json(attr_name="ls", null=True)
    recent = Json(attr_name="rc", default=list)  # the times of the last occurrences made

    @classmethod
    def condition(cls, reminder: Reminder, now: datetime) -> Condition:
        return cls.state.is_in(*_SENDING)

    @classmethod
    def refusal(cls, owner: Self | None, reminder: Reminder, now: datetime) -> str | None:
        return None if owner and owner.state in _SENDING else "rule_inactive"

    @classmethod
    def in_event(cls, reminder: Reminder) -> dict[str, Any]:
        return {"id": reminder.rule_id, "revision": reminder.rule_revision}

    def is_whole(self) -> bool:
        return super().is_whole() and (self.state != states.ACTIVE or self.next_at is not None)

    @property
    def is_open(self) -> bool:
        return self.state in (states.ACTIVE, states.PAUSED)

    @property
    def due_at(self) -> datetime | None:
        return self.next_at if self.state == states.ACTIVE else None

    @property
    def owed_key(self) -> str:
        return keys.occurrence_key(self.id, self.next_at) if self.next_at else self.id

    @property
    def made_keys(self) -> list[str]:
        return [keys.occurrence_key(self.id, from_millis(millis)) for millis in self.recent]

    @property
    def has_readable_schedule(self) -> bool:
        try:
            Recurrence.of(self.schedule)
        except ValueError:
            return False
        return True

    @property
    def needs_format_2(self) -> bool:
        is_new_schedule = self.schedule.keys() & {"rrule", "calendar"}
        return super().needs_format_2 or any((is_new_schedule, self.max_lateness_seconds, self.skips))

    def recurrence(self, since: datetime, schedule: dict[str, Any] | None = None) -> Recurrence:
        """Of its own schedule or another, for occurrences from `since` on."""
        schedule = self.schedule if schedule is None else schedule
        try:
            if "calendar" not in schedule:
                return Recurrence.of(schedule)
            # An edit can matter to an occurrence for as far as it may move, either way.
            edited_since = max(self.created_at, since - 2 * (REACH_DAYS + 1) * DAY)
            return Recurrence.of(schedule, calendars.forms(schedule["calendar"], edited_since))
        except ValueError:
            raise Conflict("unreadable", UNREADABLE_SCHEDULE) from None

    def wake(self, runtime: Runtime, *, most: int, now: datetime) -> Change[Self]:
        return fire(runtime, self, most=most, until=after(now, runtime.settings.look_ahead_seconds), now=now)

    def end(self, runtime: Runtime, actor: str, *, erasing: bool, now: datetime) -> Change[Self]:
        return Change(delete(runtime, self, actor, now=now))

    def derived(self) -> dict[str, Any]:
        return super().derived() | {"list_key": None if self.state == states.DELETED else self.LANE}

    def late_from(self, due_at: datetime) -> datetime:
        return max(due_at, self.revised_at)

    def archived(self) -> dict[str, Any]:
        return super().archived() | {"facts": keys.compact(revision_of(self) | {"skipped_count": self.skipped_count})}


UNREADABLE_SCHEDULE = "This release cannot read the rule's schedule. Put the rule again, or delete it."


def require(runtime: Runtime, id: str, *, even_deleted: bool = False) -> Rule:
    rule = table.get(runtime, Rule, id)
    if rule is None or (rule.state == states.DELETED and not even_deleted):
        raise NotFound(f"rule {id}")
    return rule


def _aimed(rule: R, next_at: datetime | None, now: datetime, *, paused: bool = False) -> R:
    if next_at is None:
        return rule.changed(state=states.RUN_OUT, next_at=None, ended_at=rule.ended_at or now, updated_at=now)
    state = states.PAUSED if paused else states.ACTIVE
    return rule.changed(state=state, next_at=next_at, wake_at=next_at, ended_at=None, updated_at=now)


def fire(runtime: Runtime, rule: R, *, most: int, until: datetime, now: datetime) -> Change[R]:
    """One bounded step: make the occurrences up to `until`, and record those that catch-up drops."""
    known, recurrence = lanes.read(runtime, [rule.destination]), rule.recurrence(rule.next_at)
    missed_before, most = _missed_before(runtime, rule, known, now), min(most, MAX_PER_WRITE)
    step = plan(recurrence, rule.next_at, rule.catch_up, missed_before=missed_before, until=until, most=most)
    next_at = step.next_at
    if recurrence.forms:
        next_at = min(filter(None, [next_at, recurrence.next_look(max(until, rule.next_at))]), default=None)
    dropped = [at for at in step.make if to_millis(at) in (rule.skips or [])]
    made = _occurrences(runtime, rule, [at for at in step.make if at not in dropped], known, now)
    spans = [_span(runtime, rule, "skipped", at, at, now, 1) for at in dropped]
    moved = _having_made(_aimed(rule, next_at, now), made).changed(
        skips=[millis for millis in rule.skips or [] if from_millis(millis) > until or _is_owed(millis, next_at)]
        or None,
        skipped_count=rule.skipped_count + len(step.skip) + len(dropped),
    )
    if step.skip:
        spans.append(_span(runtime, rule, "missed", step.skip[0], step.skip[-1], now, len(step.skip)))
        if asked := [stamp(at) for at in step.skip if to_millis(at) in (rule.skips or [])]:
            spans[-1].facts["skipped"] = asked  # or a backfill would send them
        moved = moved.changed(last_skipped=_joined(rule, recurrence, spans[-1]))
    return Change(table.commit(runtime, moved, *made, *spans), made)


def _is_owed(millis: int, next_at: datetime | None) -> bool:
    return next_at is not None and from_millis(millis) >= next_at


def _missed_before(runtime: Runtime, rule: Rule, known: Lanes, now: datetime) -> datetime:
    """Our own backlog is no outage: while passes run, a rule that waits its turn misses nothing."""
    was_put_off = rule.wake_at > rule.next_at
    seen_at = now if was_put_off else known.heartbeat.up_since(runtime.settings, now)
    return after(max(seen_at, after(now, -MAX_BACKLOG_SECONDS)), -runtime.settings.allowed_lateness_seconds)


def _having_made(rule: R, made: list[Reminder]) -> R:
    return rule.changed(recent=[*rule.recent, *(to_millis(reminder.due_at) for reminder in made)][-MAX_PER_WRITE:])


def _occurrences(runtime: Runtime, rule: Rule, times: list[datetime], known: Lanes, now: datetime) -> list[Reminder]:
    """A reminder for each time whose key is free."""
    wanted = {keys.occurrence_key(rule.id, at): at for at in times}
    standing = {row.id for row in reminders.rows_of(runtime, wanted)}
    text = table.content(rule)
    return [
        Reminder.new(
            key,
            known,
            type=states.DUE,
            destination=rule.destination,
            due_at=at,
            deliver_by=after(at, rule.max_lateness_seconds) if rule.max_lateness_seconds else None,
            content=text,
            rule_id=rule.id,
            rule_revision=rule.revision,
            now=now,
            **rule.passed_on(),
        )
        for key, at in wanted.items()
        if keys.reminder_id(key) not in standing
    ]


def _joined(rule: Rule, recurrence: Recurrence, span: Entry) -> dict[str, Any]:
    """The span, with the one before it if nothing was made between them."""
    whole = {name: span.facts[name] for name in ("first_at", "last_at", "count")}
    if earlier := rule.last_skipped:
        following = recurrence.first_after(datetime.fromisoformat(earlier["last_at"]))
        if following == datetime.fromisoformat(whole["first_at"]):
            whole |= {"first_at": earlier["first_at"], "count": earlier["count"] + whole["count"]}
    return whole


def _span(
    runtime: Runtime, rule: Rule, reason: str, first: datetime, last: datetime, now: datetime, count: int | None = None
) -> Entry:
    facts = {"reason": reason, "first_at": stamp(first), "last_at": stamp(last), "count": count}
    return entries.new(runtime, rule.pk, "skip", now=now, **facts)


def _idle_span(runtime: Runtime, rule: Rule, now: datetime) -> list[Entry]:
    """What a paused or deleted rule has let pass."""
    idle = rule.state in (states.PAUSED, states.DELETED) and rule.next_at and rule.next_at <= now
    return [_span(runtime, rule, rule.state, rule.next_at, now, now)] if idle else []


def counting_its_pause(rule: R, now: datetime) -> R:
    """With the occurrences that it has passed over so far among its skipped ones."""
    if not (rule.state == states.PAUSED and rule.next_at and rule.next_at <= now and rule.has_readable_schedule):
        return rule
    occurrences = rule.recurrence(rule.next_at).after(rule.next_at - MILLISECOND)
    found = list(islice(takewhile(lambda at: at <= now, occurrences), MAX_COUNTED + 1))
    if not (passed := found[:MAX_COUNTED]):
        return rule
    span = {"first_at": stamp(passed[0]), "last_at": stamp(passed[-1]), "count": len(passed)}
    return rule.changed(
        skipped_count=rule.skipped_count + len(passed),
        last_skipped=span,
        skipped_capped=rule.skipped_capped or found != passed or None,
    )


def revision_of(rule: Rule) -> dict[str, Any]:
    """Holds no content, so that it can be kept and archived as an outcome."""
    names = ("revision", "revised_by", "destination", "subject", "schedule", "catch_up")
    return rule.values(*names) | {"revised_at": stamp(rule.revised_at)}


def put(
    runtime: Runtime, id: str, rule: Rule | None, known: Lanes, actor: str, *, now: datetime, **fields: Any
) -> Rule:
    """Create a rule, or replace it with a new revision. Its reminders are left alone."""
    history: list[Entry] = []
    if rule is None:
        rule = Rule(Rule.pk_of(id), MAIN, revision=0, created_at=now, shard=known.shard_for(Rule.LANE, id))
    else:
        history.append(entries.new(runtime, rule.pk, "revision", now=now, **revision_of(rule)))
    next_at: datetime | None
    if rule.is_open and rule.schedule == fields["schedule"]:
        next_at = rule.next_at
    else:
        history += _idle_span(runtime, rule, now)
        rule = counting_its_pause(rule, now)
        recurrence = rule.recurrence(now, fields["schedule"])
        next_at = recurrence.first_after(now) and recurrence.next_look(now)
    if next_at is None:
        raise Invalid(f"schedule: it never fires after now, {stamp(now)}.")
    revised = _aimed(rule, next_at, now, paused=rule.state == states.PAUSED).changed(
        revision=rule.revision + 1,
        revised_at=now,
        revised_by=actor,
        content_apart=None,
        erased_at=None,
        ttl=None,
        **fields,
    )
    return table.commit(runtime, revised, *history)


def pause(runtime: Runtime, rule: Rule, actor: str, *, now: datetime) -> Rule:
    if rule.state == states.PAUSED:
        return rule
    # A rule that has run out may still have its last reminder waiting, and a pause must stop that too.
    paused = rule.changed(state=states.PAUSED, updated_at=now)
    return table.commit(runtime, paused, entries.audit(runtime, actor, "rule.pause", now=now, rule=rule.id))


def resume(runtime: Runtime, rule: Rule, actor: str, *, now: datetime) -> Rule:
    if rule.state != states.PAUSED:
        return rule
    passed = _idle_span(runtime, rule, now)
    next_at = rule.recurrence(now).next_look(now) if passed else rule.next_at
    audit = entries.audit(runtime, actor, "rule.resume", now=now, rule=rule.id)
    return table.commit(runtime, _aimed(counting_its_pause(rule, now), next_at, now), audit, *passed)


def delete(runtime: Runtime, rule: R, actor: str, *, now: datetime) -> R:
    passed = _idle_span(runtime, rule, now)
    next_at = rule.recurrence(now).next_look(now) if passed and rule.has_readable_schedule else rule.next_at
    deleted = rule.changed(state=states.DELETED, next_at=next_at, ended_at=rule.ended_at or now, updated_at=now)
    return table.commit(runtime, deleted, entries.audit(runtime, actor, "rule.delete", now=now, rule=rule.id), *passed)


def skip(runtime: Runtime, rule: Rule, at: datetime, actor: str, *, now: datetime) -> Rule:
    """Drop an occurrence that is not made yet."""
    skips = sorted({*(rule.skips or []), to_millis(at)})
    if skips == rule.skips:
        return rule
    if len(skips) > MAX_SKIPS:
        raise Conflict("limit_reached", f"A rule skips at most {MAX_SKIPS} coming occurrences. Pause it instead.")
    audit = entries.audit(runtime, actor, "rule.skip", now=now, rule=rule.id, at=stamp(at))
    return table.commit(runtime, rule.changed(skips=skips, updated_at=now), audit)


def backfill(runtime: Runtime, rule: Rule, times: list[datetime], actor: str, *, now: datetime) -> Change[Rule]:
    """Up to MAX_PER_WRITE. The rule is written too, so that an erasure either stops these or finds them."""
    made = _occurrences(runtime, rule, times, lanes.read(runtime, [rule.destination]), now)
    if not made:
        return Change(rule)
    if rule.max_lateness_seconds:  # counted from now, or each would be too late already
        made = [each.changed(deliver_by=after(now, rule.max_lateness_seconds)) for each in made]
    audit = entries.audit(runtime, actor, "rule.backfill", now=now, rule=rule.id, made=len(made))
    return Change(table.commit(runtime, _having_made(rule, made), audit, *made), made)


def open_reminders(runtime: Runtime, rule: Rule, most: int) -> list[Reminder]:
    listed = [row.id for row in Glimpse.by_list.query(rule.pk, limit=most)]
    found = table.get_many(runtime, Reminder, [*listed, *map(keys.reminder_id, rule.made_keys)])
    return sorted((each for each in found if each.state in states.UNRESOLVED), key=lambda each: each.due_at)[:most]
