"""A rule's expected occurrences beside the reminders that it really made."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, islice, takewhile
from typing import Any

from duework_core.actions import cursors, reminder_views, responses, rule_views, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Millis, Paging
from duework_core.actions.responses import Page
from duework_core.domain import keys, rules, states
from duework_core.domain.errors import Conflict
from duework_core.domain.times import END_OF_TIME, MILLISECOND, after, from_millis, stamp, to_millis
from duework_core.sending import claims, rule_runs
from duework_core.store import entries, lookups
from duework_core.store import reminder_transitions as transitions
from duework_core.store.items import Entry
from duework_core.store.lanes import read_lanes
from duework_core.store.record import Change, Record
from duework_core.store.reminders import Reminder
from duework_core.store.rules import REVISION, SKIP, Rule
from duework_core.store.writes import retry_lost_race, save_change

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
_LEADS = {
    "made": "",
    "key_taken": "A reminder already had this key, and stands for it. ",
    "made_before_edit": "An edit dropped this time after its reminder was made. ",
}


def compare(
    call: Call, id: str, paging: Paging, *, since: datetime | None, until: datetime | None
) -> Page[responses.Occurrence]:
    """List a page of the occurrences that a rule should have made, each with what became of it."""
    rule, now, listing = rule_views.require(call, id, even_deleted=True), call.now(), ("occurrences", id, since, until)
    first = (
        from_millis(cursors.decode(listing, paging.cursor, Millis))
        if paging.cursor
        else since or after(now, -7 * 86400)
    )
    expected, made_ahead = _expected(call, rule, first, until or now, paging.limit)
    revisions = made_ahead | expected
    made = {
        row.key: row
        for row in lookups.reminders_by_key(call.runtime, (keys.occurrence_key(id, at) for at in revisions))
    }
    times = sorted(at for at in revisions if at in expected or keys.occurrence_key(id, at) in made)
    recorded_since = after(first, -call.runtime.settings.look_ahead_seconds)
    spans = [entry.facts for entry in _skips(rule, recorded_since, times[-1])] if times else []
    lanes = read_lanes(call.runtime, (row.destination for row in made.values()))

    def explain(at: datetime) -> responses.Occurrence:
        key, revision = keys.occurrence_key(id, at), revisions[at]
        if reminder := made.get(key):
            finding = _how_made(rule, reminder, was_expected=at in expected)
            revision, state = reminder.rule_revision or revision, reminder.state
            why = _LEADS[finding] + reminder_views.view(call, reminder, lanes).why
        else:
            finding = _why_not_made(call, rule, at, spans)
            state, why = None, _WHY[finding]
        return responses.Occurrence(at=at, key=key, revision=revision, finding=finding, state=state, why=why)

    shown, rest = times[: paging.limit], times[paging.limit :]
    next_cursor = cursors.encode(listing, to_millis(shown[-1])) if rest else None
    return Page[responses.Occurrence](items=[explain(at) for at in shown], next_cursor=next_cursor)


def backfill(call: Call, id: str, paging: Paging, *, since: datetime, until: datetime, dry_run: bool) -> Page[str]:
    """Make a page of missed occurrences. Those skipped on request are left out, and purged ones: they may have gone."""
    _require_for_backfill(call, id)
    page = compare(call, id, paging, since=since - MILLISECOND, until=until)
    missing = [
        each for each in page.items if each.finding in ("missed", "paused", "deleted", "restored", "unexplained")
    ]
    times = [each.at for each in missing if each.at <= call.now()]
    made = [keys.occurrence_key(id, at) for at in times]
    if not dry_run:
        batches = (times[n : n + rules.MAX_PER_WRITE] for n in range(0, len(times), rules.MAX_PER_WRITE))
        made = [reminder.handle for batch in batches for reminder in _make(call, id, batch)]
    return Page[str](items=made, next_cursor=page.next_cursor)


def _require_for_backfill(call: Call, id: str) -> Rule:
    rule = rule_views.require(call, id)
    if rule.state == states.PAUSED:
        raise Conflict("rule_inactive", "The rule is paused, so its reminders would be suppressed. Resume it first.")
    if not views.has_content(call, rule):
        raise Conflict("content_purged", "The rule ended long ago, and its content is gone. Put it again.")
    return rule


@retry_lost_race
def _make(call: Call, id: str, times: list[datetime]) -> Sequence[Record]:
    """Make some occurrences. The rule is written too, so that an erasure either stops them or finds them."""
    runtime, rule, now = call.runtime, _require_for_backfill(call, id), call.now()
    made = rule_runs.new_reminders(runtime, rule, times, read_lanes(runtime, [rule.destination]), now)
    if not made:
        return []
    if rule.max_lateness_seconds:
        for reminder in made:  # counted from now, or each would be too late already
            reminder.deliver_by = after(now, rule.max_lateness_seconds)
    # An operator has asked for these, so none is parked, even if the stack before a restore may have sent it.
    made = [transitions.doubt(each, parks=False, now=now) if each.from_restore else each for each in made]
    audit = call.audit("rule.backfill", rule=id, made=len(made))
    saved = save_change(runtime, Change(rule.having_made(made), made), audit)
    claims.hand_off(runtime, saved.made)
    return saved.made


def _expected(
    call: Call, rule: Rule, since: datetime, until: datetime, limit: int
) -> tuple[dict[datetime, int], dict[datetime, int]]:
    """Return the times that it owed, and those that it may have made just before an edit, each with its revision."""
    look_ahead = call.runtime.settings.look_ahead_seconds
    expected: dict[datetime, int] = {}
    made_ahead: dict[datetime, int] = {}
    for revision, replaced_at in _revisions(rule, after(since, -look_ahead)):
        began_at = datetime.fromisoformat(revision["revised_at"])
        if began_at > until or len(expected) > limit:
            break
        try:
            recurrence = rule_runs.recurrence_of(rule, since, revision["schedule"])
        except Conflict:  # nobody can say what it owed
            continue
        last = min(until, after(replaced_at, look_ahead))
        for at in islice(recurrence.after(max(since, began_at)), limit + 1):
            if at <= last:
                (expected if at <= replaced_at else made_ahead)[at] = revision["revision"]
    return expected, made_ahead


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
    past = ((entry.facts, entry.ended_at) for entry in entries.since(rule.pk, REVISION, since))
    return chain(past, [(rule.revision_facts(), END_OF_TIME)])


def _skips(rule: Rule, since: datetime, until: datetime) -> Iterator[Entry]:
    return takewhile(lambda entry: entry.facts["first_at"][:19] <= stamp(until), entries.since(rule.pk, SKIP, since))
