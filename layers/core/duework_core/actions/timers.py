from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from duework_core.actions import creation, cursors, views
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.domain import content, keys, states
from duework_core.domain.content import Content, Envelope
from duework_core.domain.errors import Conflict, Invalid, NotFound
from duework_core.domain.timers import Numbered, is_repeat
from duework_core.domain.times import END_OF_TIME, after, from_millis
from duework_core.sending import claims
from duework_core.store import entries, indexes, lanes, table, timers
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Change
from duework_core.store.reminder import Reminder
from duework_core.store.table import rereading
from duework_core.store.timers import Revision, Step, Timer

# Elapsed time, or a calendar's open time.
Adding = Callable[[datetime, float], datetime]


@dataclass(frozen=True)
class Wanted:
    envelope: Envelope  # its fingerprint leaves out the sequence
    at: datetime | None
    delay_seconds: float | None
    steps: list[Step]
    max_lateness_seconds: int | None
    calendar: str | None


@dataclass(frozen=True)
class _Found:
    timer: Timer
    made: dict[str, Reminder]


def _with_reminders(call: Call, timer: Timer) -> _Found:
    made = timer.made(call.runtime)
    return _Found(timer.in_light_of(call.runtime, made), made)


def _read(call: Call, name: str) -> _Found | None:
    timer = table.get(call.runtime, Timer, name)
    return _with_reminders(call, timer) if timer else None


def _require(call: Call, name: str) -> _Found:
    found = _read(call, name)
    if found is None:
        raise NotFound(f"timer {name}")
    return found


def _view(call: Call, found: _Found) -> View:
    timer, parts = found.timer, views.content_of(call, found.timer)

    def step(of: Step) -> View:
        own, reminder = parts.get("steps", {}).get(of["name"], {}), found.made.get(of["key"])
        without_reminder = "purged" if of["key"] else "skipped"
        return {
            **{name: of[name] for name in ("name", "offset_seconds", "key")},
            **{name: own.get(name) for name in ("recipient", "message")},
            "destination": of.get("destination", timer.destination),
            "due_at": from_millis(of["due"]),
            "state": reminder.state if reminder else without_reminder,
        }

    own = timer.values("at", "revision", "sequence", "max_lateness_seconds", "calendar")
    own["ended_by"] = timer.ended_by if timer.state == states.CANCELLED else None
    return views.record(call, timer, parts) | own | {"name": timer.id, "steps": [step(each) for each in timer.steps]}


def get(call: Call, name: str) -> View:
    return _view(call, _require(call, name))


def find(call: Call, paging: Paging, *, subject: str | None, state: str | None) -> View:
    if subject:
        sources = indexes.of_subject(subject, Timer.pk_of(""))
    elif state == states.DONE:  # it is stored as set until the purge comes to it
        sources = indexes.of_list(Timer.list_key_of(states.SET), Timer.list_key_of(states.DONE))
    else:
        sources = indexes.of_list(*map(Timer.list_key_of, [state] if state else states.OF_A_TIMER))
    nominees, next_cursor = cursors.page(("timers", subject, state), sources, paging)
    rows = [
        row for row in table.get_many(call.runtime, Timer, (n.id for n in nominees)) if subject in (None, row.subject)
    ]
    items = views.each(call, lambda timer: _view(call, _with_reminders(call, timer)), rows)
    return cursors.paged([item for item in items if state in (None, item["state"])], next_cursor)


def revisions(call: Call, name: str, paging: Paging) -> View:
    timer = _require(call, name).timer
    found, next_cursor = cursors.page(("timer", name), entries.of_kind(timer.pk, timers.CHANGE), paging)
    return cursors.paged(views.facts(call, found), next_cursor)


def _saved(call: Call, change: Change[Timer], result: str) -> View:
    claims.hand_off(call.runtime, change.made)
    return _view(call, _with_reminders(call, change.owner)) | {"result": result}


def _unchanged(call: Call, found: _Found, asked: Numbered) -> View:
    """A higher number is stored all the same, or a request between the two would later win."""
    if asked.sequence in (None, found.timer.sequence):
        return _view(call, found) | {"result": "unchanged"}
    return _saved(call, Change(table.commit(call.runtime, _numbered(found.timer, asked))), "unchanged")


def _numbered(timer: Timer, asked: Numbered) -> Timer:
    if asked.sequence is None:
        return timer
    return timer.changed(sequence=asked.sequence, sequence_fingerprint=asked.fingerprint)


@rereading
def put(call: Call, name: str, wanted: Wanted, sequence: int | None) -> tuple[View, bool]:
    found = _read(call, name) or _Found(Timer.blank(name, call.now()), {})
    timer, asked = found.timer, Numbered(sequence, wanted.envelope.fingerprint)
    restarts = sequence is not None and wanted.at is None
    if is_repeat(timer.numbered, asked) or (timer.fingerprint == asked.fingerprint and not restarts):
        return _unchanged(call, found, asked), False
    return _revise(call, found, wanted, asked), timer.version is None


@rereading
def move(call: Call, name: str, at: datetime, asked: Numbered) -> View:
    found = _require(call, name)
    timer = found.timer
    if is_repeat(timer.numbered, asked) or (timer.at == at and timer.state != states.CANCELLED):
        return _unchanged(call, found, asked)
    if not views.has_content(call, timer):
        raise Conflict("content_purged", "The timer has no content any more. Put it again, whole.")
    parts = views.content_of(call, timer)
    envelope = Envelope(timer.destination, timer.subject, parts, asked.fingerprint or "", timer.window)
    wanted = Wanted(envelope, at, None, timer.steps, timer.max_lateness_seconds, timer.calendar)
    return _revise(call, found, wanted, asked)


@rereading
def cancel(call: Call, name: str, sequence: int | None) -> View:
    now, asked = call.now(), Numbered(sequence, "cancel")
    # A numbered cancel is kept even of a name that is not known, or the create that it overtook would send.
    found = _require(call, name) if sequence is None else _read(call, name) or _Found(Timer.blank(name, now), {})
    timer = found.timer
    is_higher = not is_repeat(timer.numbered, asked) and sequence is not None
    if not is_higher and (sequence is not None or timer.state == states.CANCELLED):
        return _unchanged(call, found, asked)
    result = "unchanged" if timer.version and timer.state == states.CANCELLED else "cancelled"
    return _saved(call, timers.cancel(call.runtime, _numbered(timer, asked), found.made, call.actor, now=now), result)


def _revise(call: Call, found: _Found, wanted: Wanted, asked: Numbered) -> View:
    now, timer, envelope = call.now(), found.timer, wanted.envelope
    known = lanes.read(
        call.runtime, [*envelope.destinations, *(s["destination"] for s in wanted.steps if "destination" in s)]
    )
    creation.destination(known, envelope.destination)
    if envelope.window != timer.window:  # one that it has already may name a deleted calendar
        creation.check_window(known, envelope.window)
    add: Adding = after
    if wanted.calendar:
        add = creation.calendar(known, wanted.calendar, "calendar", even_deleted=wanted.calendar == timer.calendar).add
    at = wanted.at or _counted(add, now, wanted.delay_seconds or 0, "delay_seconds")
    fields = creation.fields(envelope)
    fields |= {"at": at, "max_lateness_seconds": wanted.max_lateness_seconds, "calendar": wanted.calendar}
    steps = [_checked(known, envelope, step, at, add) for step in wanted.steps]
    changed = _differences(call, timer, fields, envelope.content, steps)
    if not changed:
        return _unchanged(call, found, asked)
    revision = Revision(fields, steps, changed)
    change = timers.revise(call.runtime, _numbered(timer, asked), found.made, revision, call.actor, now=now)
    if timer.revision == 0:
        return _saved(call, change, "created")
    return _saved(call, change, "moved" if "at" in changed else "changed")


def _counted(add: Adding, since: datetime, seconds: float, field: str) -> datetime:
    try:
        at = add(since, seconds)
    except ValueError as error:
        raise Invalid(f"{field}: {error}.") from None
    if at >= END_OF_TIME:
        raise Invalid(f"{field}: it would fall after {END_OF_TIME.year - 1}.")
    return at


def _checked(known: Lanes, envelope: Envelope, step: Step, at: datetime, add: Adding) -> Step:
    """The step with its time."""
    try:
        due_at = _counted(add, at, step["offset_seconds"], "offset_seconds")
        parts = content.for_step(envelope.content, step["name"])
        creation.check(known, step.get("destination", envelope.destination), parts, {"due_at": due_at, "at": at})
    except Invalid as error:
        raise Invalid(f"step {step['name']}: {error.detail}") from None
    return timers.timed(step, due_at)


def _differences(call: Call, timer: Timer, fields: dict[str, Any], given: Content, steps: list[Step]) -> list[str]:
    def shape(of: list[Step], parts: Content) -> object:
        return [(step["name"], step["offset_seconds"], step.get("destination")) for step in of], parts.get("steps")

    stored = views.content_of(call, timer)
    named = fields.keys() - {"content", "fingerprint", "fallback_to"}
    differs = {
        "state": timer.state == states.CANCELLED,
        **{name: getattr(timer, name) != fields[name] for name in sorted(named)},
        "steps": shape(timer.steps, stored) != shape(steps, given),
        **{name: _text(stored, name) != _text(given, name) for name in ("recipient", "message", "payload", "fallback")},
    }
    return [name for name, does in differs.items() if does]


def _text(parts: Content, name: str) -> str:
    """As text, since to Python 1 and true are equal."""
    return keys.fingerprint(parts.get(name))
