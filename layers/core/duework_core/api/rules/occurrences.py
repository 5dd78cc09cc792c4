"""A rule's expected occurrences beside the reminders that it really made."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, islice, pairwise, takewhile
from operator import ge
from typing import Any

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import pages
from duework_core.api.call import Call, Cursor, Limit, Order, PathName, QueryTime, current
from duework_core.api.pages import Millis
from duework_core.api.reminders.views import view as reminder_view
from duework_core.api.rules.views import require
from duework_core.api.views import has_content
from duework_core.domain import keys, rules, states
from duework_core.domain.business_days import Displaced
from duework_core.domain.errors import Conflict
from duework_core.domain.times import END_OF_TIME, MILLISECOND, after, from_millis, stamp, to_millis
from duework_core.models import rules as models
from duework_core.models.common import Page
from duework_core.sending import claims, rule_runs
from duework_core.store import entries, lookups
from duework_core.store import reminder_transitions as transitions
from duework_core.store.items import Entry
from duework_core.store.lanes import read_lanes
from duework_core.store.record import Change, Record
from duework_core.store.reminders import Reminder
from duework_core.store.rules import REVISION, SKIP, Rule
from duework_core.store.writes import retry_lost_race, save_change

router = Router()

_WHY = {
    "missed": "No pass saw it within the allowed lateness, and catch_up dropped it.",
    "skipped": "Someone asked for it to be skipped.",
    "paused": "The rule was paused.",
    "deleted": "The rule was deleted.",
    "restored": "The stack was restored from a backup, and the old stack may have sent it.",
    "upcoming": "It becomes a reminder shortly before its time.",
    "overdue": "No pass has reached the rule yet. Check the age of the oldest due work.",
    "purged": "Its outcome has left the table. Look its key up in the archive.",
    "unexplained": "There is no reminder and no record of why. Its row may have been deleted by hand.",
}
_NEVER_MADE = ("missed", "paused", "deleted", "restored", "unexplained")
_LEADS = {
    "made": "",
    "key_taken": "A reminder already had this key, and stands for it. ",
    "made_before_edit": "An edit dropped this time after its reminder was made. ",
}


@dataclass
class _Owed:
    """The times of a rule in some span, each with its revision."""

    expected: dict[datetime, int] = field(default_factory=dict)
    made_ahead: dict[datetime, int] = field(default_factory=dict)  # it may have made these just before an edit
    displaced: dict[datetime, tuple[int, str, Displaced]] = field(default_factory=dict)  # with the calendar's name

    @property
    def times(self) -> list[datetime]:
        return sorted(self.expected.keys() | self.displaced.keys())


@router.get("/v1/rules/<id>/occurrences")
def compare_occurrences(
    id: PathName,
    since: QueryTime = None,
    until: QueryTime = None,
    order: Order = None,
    include_closed: bool = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[models.Occurrence]:
    """Set what a rule should have made after `since` (7 days ago) up to `until` (now) beside what it made.

    With order=desc the newest comes first, and `since` is by default its creation. `include_closed` adds the times that
    its calendar drops or moves.
    """
    call = current.get()
    rule = require(call, id, even_deleted=True)
    now = call.now()
    position = from_millis(pages.start(cursor, Millis)) if cursor else None
    owed_in = partial(_owed, call, rule, with_closed=include_closed)
    if order == "desc":
        earliest = since or rule.created_at - MILLISECOND
        last = position or until or now
        first = _start_of_last(owed_in, limit, earliest, last)
        items = _explained(call, rule, owed_in(first, last, limit), first)[::-1]
        next_at = first if first > earliest else None
    else:
        first = position or since or after(now, -7 * 86400)
        found = _explained(call, rule, owed_in(first, until or now, limit), first, limit + 1)
        items = found[:limit]
        next_at = items[-1].at if found[limit:] else None
    return Page[models.Occurrence](items=items, next_cursor=pages.cursor(next_at and to_millis(next_at)))


def _start_of_last(
    owed_in: Callable[[datetime, datetime, int], _Owed], count: int, earliest: datetime, last: datetime
) -> datetime:
    """Return the time after which the last `count` occurrences come. A schedule only runs forward, so this widens."""
    first = last
    span = timedelta(hours=1)
    while first > earliest:
        first = max(earliest, last - span)
        span = 4 * span
        if len(times := owed_in(first, last, sys.maxsize - 1).times) > count:
            return times[-count - 1]
    return earliest


def _explained(
    call: Call, rule: Rule, owed: _Owed, since: datetime, limit: int | None = None
) -> list[models.Occurrence]:
    revisions = owed.made_ahead | owed.expected
    made = {
        at: row
        for at, row in lookups.occurrences(call.runtime, rule.id, revisions).items()
        if isinstance(row, Reminder)
    }
    times = sorted({*owed.times, *(at for at in owed.made_ahead if at in made)})[:limit]
    recorded_since = after(since, -call.runtime.settings.look_ahead_seconds)
    spans = [entry.facts for entry in _skips(rule, recorded_since, times[-1])] if times else []
    lanes = read_lanes(call.runtime, (row.destination for row in made.values()))

    def explain(at: datetime) -> models.Occurrence:
        key = keys.occurrence_key(rule.id, at)
        if reminder := made.get(at):
            key = reminder.key
            finding = _how_made(rule, reminder, was_expected=at in owed.expected)
            revision = reminder.rule_revision or revisions[at]
            state = reminder.state
            why = _LEADS[finding] + reminder_view(call, reminder, lanes).why
        elif at in owed.expected:
            finding = _why_not_made(call, rule, at, spans)
            revision = revisions[at]
            state = None
            why = _WHY[finding]
        else:
            return _on_a_closed_day(key, *owed.displaced[at])
        return models.Occurrence(
            at=at, key=key, revision=revision, finding=finding, moved_to=None, state=state, why=why
        )

    return [explain(at) for at in times]


def _on_a_closed_day(key: str, revision: int, calendar: str, displaced: Displaced) -> models.Occurrence:
    at, landing, closure = displaced
    holiday = f" ({closure})" if closure not in (None, "Closed") else ""
    outcome = f"it runs at {stamp(landing)} instead" if landing else "it is skipped"
    return models.Occurrence(
        at=at,
        key=key,
        revision=revision,
        finding="moved" if landing else "closed",
        moved_to=landing,
        state=None,
        why=f"{calendar} is closed on that day{holiday}, so {outcome}.",
    )


@router.post("/v1/rules/<id>/backfill")
def backfill_rule(id: PathName, body: models.Backfill) -> Page[str]:
    """Make a page of the occurrences that were missed or dropped from `since` to `until`, and list their keys."""
    call = current.get()
    rule = _require_for_backfill(call, id)
    now = call.now()
    page = compare_occurrences(id, body.since - MILLISECOND, body.until, limit=body.limit, cursor=body.cursor)
    own = [each for each in page.items if _is_own(rule, each)]
    stopped = [each.at for each in own if each.finding == "made" and each.state != states.DELIVERED]
    dropped = [at for at, row in lookups.occurrences(call.runtime, id, stopped).items() if rule.has_dropped(row, now)]
    missing = [each.at for each in own if each.finding in _NEVER_MADE]
    times = sorted(at for at in (*missing, *dropped) if at <= now)
    made = [keys.occurrence_key(id, at) for at in times]
    if not body.dry_run:
        groups = (times[n : n + rules.MAX_PER_WRITE] for n in range(0, len(times), rules.MAX_PER_WRITE))
        made = [reminder.handle for group in groups for reminder in _make(call, id, group)]
    return Page[str](items=made, next_cursor=page.next_cursor)


def _is_own(rule: Rule, occurrence: models.Occurrence) -> bool:
    """Say whether a time is this rule's. One of a deleted rule of its id is, only if the new schedule has it too."""
    if occurrence.revision >= (rule.first_revision or 0):
        return True
    return rule_runs.recurrence_of(rule, occurrence.at).first_after(occurrence.at - MILLISECOND) == occurrence.at


def _require_for_backfill(call: Call, id: str) -> Rule:
    rule = require(call, id)
    if rule.state == states.PAUSED:
        raise Conflict("rule_inactive", "The rule is paused, so its reminders would be suppressed. Resume it first.")
    if not has_content(call, rule):
        raise Conflict("content_purged", "The rule ended long ago, and its content is gone. Put it again.")
    return rule


@retry_lost_race
def _make(call: Call, id: str, times: list[datetime]) -> Sequence[Record]:
    """Make some occurrences. The rule is written too, so that an erasure either stops them or finds them."""
    runtime = call.runtime
    rule = _require_for_backfill(call, id)
    now = call.now()
    made, replaced = rule_runs.new_reminders(runtime, rule, times, read_lanes(runtime, [rule.destination]), now)
    if not made:
        return []
    if rule.max_lateness_seconds:
        for reminder in made:  # counted from now, or each would be too late already
            reminder.deliver_by = after(now, rule.max_lateness_seconds)
    # An operator has asked for these, so none is parked, even if the stack before a restore may have sent it.
    made = [transitions.doubt(each, parks=False, now=now) if each.from_restore else each for each in made]
    audit = call.audit("rule.backfill", rule=id, made=len(made))
    change = save_change(runtime, Change(rule.with_made(made), [*made, *replaced]), audit)
    claims.hand_off(runtime, change.made)
    return change.made[: len(made)]


def _owed(call: Call, rule: Rule, since: datetime, until: datetime, limit: int, *, with_closed: bool) -> _Owed:
    """Return a rule's times after `since`, up to `until`. It stops once it has more than `limit`."""
    look_ahead = call.runtime.settings.look_ahead_seconds
    owed = _Owed()
    for revision, replaced_at in _revisions(rule, after(since, -look_ahead)):
        began_at = datetime.fromisoformat(revision["revised_at"])
        number = revision["revision"]
        if began_at > until or len(owed.times) > limit:
            break
        try:
            recurrence = rule_runs.recurrence_of(rule, since, revision["schedule"])
        except Conflict:  # nobody can say what it owed
            continue
        first = max(since, began_at)
        last = min(until, after(replaced_at, look_ahead))
        times = list(islice(takewhile(partial(ge, last), recurrence.after(first)), limit + 1))
        for at in times:
            (owed.expected if at <= replaced_at else owed.made_ahead)[at] = number
        if with_closed and recurrence.calendar:
            # This walks every occurrence, so it must stop where the page is full, and not go on to a far `until`.
            displaced = islice(recurrence.displaced(first, min(until, replaced_at, *times[limit:])), limit + 1)
            for each in displaced:
                is_too_early = each.landing is not None and each.landing <= began_at  # the rule did not say so yet
                owed.displaced[each.at] = (
                    number,
                    recurrence.calendar,
                    each._replace(landing=None) if is_too_early else each,
                )
    return owed


def _how_made(rule: Rule, reminder: Reminder, *, was_expected: bool) -> str:
    if reminder.rule_id != rule.id:
        return "key_taken"
    return "made" if was_expected else "made_before_edit"


def _why_not_made(call: Call, rule: Rule, at: datetime, spans: list[dict[str, Any]]) -> str:
    if at in rule.skips or any(stamp(at) in span.get("skipped", []) for span in spans):
        return "skipped"
    for span in sorted(spans, key=lambda span: span["reason"] != "skipped"):
        if datetime.fromisoformat(span["first_at"]) <= at <= datetime.fromisoformat(span["last_at"]):
            return str(span["reason"])
    if rule.next_at and at >= rule.next_at:
        if rule.state != states.ACTIVE:
            return rule.state
        return "upcoming" if at > call.now() else "overdue"
    return "purged" if at + call.runtime.settings.retention.outcome < call.now() else "unexplained"


def _revisions(rule: Rule, since: datetime) -> Iterator[tuple[dict[str, Any], datetime]]:
    """Yield each revision, and when the next began. In a restore, that is earlier than its entry was written."""
    past = (entry.facts for entry in entries.since(rule.pk, REVISION, since))
    for facts, following in pairwise(chain(past, [rule.revision_facts()])):
        yield facts, datetime.fromisoformat(following["revised_at"])
    yield rule.revision_facts(), END_OF_TIME


def _skips(rule: Rule, since: datetime, until: datetime) -> Iterator[Entry]:
    return takewhile(lambda entry: entry.facts["first_at"][:19] <= stamp(until), entries.since(rule.pk, SKIP, since))
