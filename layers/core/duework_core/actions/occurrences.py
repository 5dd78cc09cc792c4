"""A rule's expected occurrences beside the reminders that it really made."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice, takewhile
from typing import Any

from duework_core.actions import cursors, reminders, views
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Millis, Paging
from duework_core.domain import keys, states
from duework_core.domain.errors import Conflict
from duework_core.domain.times import END_OF_TIME, MILLISECOND, after, from_millis, stamp, to_millis
from duework_core.sending import claims
from duework_core.store import entries, lanes, rules
from duework_core.store.items import Entry
from duework_core.store.reminder import Reminder
from duework_core.store.reminders import by_keys
from duework_core.store.rules import Rule
from duework_core.store.table import rereading

_WHY = {
    "missed": "No pass saw it within the allowed lateness, and catch_up dropped it.",
    "skipped": "Someone asked for it to be skipped.",
    "paused": "The rule was paused.",
    "deleted": "The rule was deleted.",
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


def compare(call: Call, id: str, paging: Paging, *, since: datetime | None, until: datetime | None) -> View:
    rule, now, of = rules.require(call.runtime, id, even_deleted=True), call.now(), ("occurrences", id, since, until)
    first = from_millis(cursors.decode(of, paging.cursor, Millis)) if paging.cursor else since or after(now, -7 * 86400)
    expected, made_ahead = _expected(call, rule, first, until or now, paging.limit)
    revisions = made_ahead | expected
    made = {row.key: row for row in by_keys(call.runtime, (keys.occurrence_key(id, at) for at in revisions))}
    times = sorted(at for at in revisions if at in expected or keys.occurrence_key(id, at) in made)
    recorded_since = after(first, -call.runtime.settings.look_ahead_seconds)
    spans = [entry.facts for entry in _skips(rule, recorded_since, times[-1])] if times else []
    known = lanes.read(call.runtime, (row.destination for row in made.values()))

    def explain(at: datetime) -> View:
        key = keys.occurrence_key(id, at)
        if reminder := made.get(key):
            finding = _how_made(rule, reminder, was_expected=at in expected)
            why = _LEADS[finding] + reminders.view(call, reminder, known)["why"]
            found = {"revision": reminder.rule_revision or revisions[at], "state": reminder.state, "why": why}
        else:
            finding = _why_not_made(call, rule, at, spans)
            found = {"revision": revisions[at], "state": None, "why": _WHY[finding]}
        return {"at": at, "key": key, "finding": finding, **found}

    shown, rest = times[: paging.limit], times[paging.limit :]
    return cursors.paged([explain(at) for at in shown], cursors.encode(of, to_millis(shown[-1])) if rest else None)


def backfill(call: Call, id: str, paging: Paging, *, since: datetime, until: datetime, dry_run: bool) -> View:
    """What was skipped on request stays so. What was purged may have been sent."""
    _fit_to_backfill(call, id)
    page = compare(call, id, paging, since=since - MILLISECOND, until=until)
    missing = [each for each in page["items"] if each["finding"] in ("missed", "paused", "deleted", "unexplained")]
    times = [each["at"] for each in missing if each["at"] <= call.now()]
    made = [keys.occurrence_key(id, at) for at in times]
    if not dry_run:
        steps = (times[n : n + rules.MAX_PER_WRITE] for n in range(0, len(times), rules.MAX_PER_WRITE))
        made = [reminder.key for step in steps for reminder in _make(call, id, step)]
    return cursors.paged(made, page["next_cursor"])


def _fit_to_backfill(call: Call, id: str) -> Rule:
    rule = rules.require(call.runtime, id)
    if rule.state == states.PAUSED:
        raise Conflict("rule_inactive", "The rule is paused, so its reminders would be suppressed. Resume it first.")
    if not views.has_content(call, rule):
        raise Conflict("content_purged", "The rule ended long ago, and its content is gone. Put it again.")
    return rule


@rereading
def _make(call: Call, id: str, times: list[datetime]) -> list[Reminder]:
    made = rules.backfill(call.runtime, _fit_to_backfill(call, id), times, call.actor, now=call.now()).made
    claims.hand_off(call.runtime, made)
    return made


def _expected(
    call: Call, rule: Rule, since: datetime, until: datetime, limit: int
) -> tuple[dict[datetime, int], dict[datetime, int]]:
    """Times with their revision: those that it owed, and those that it may have made before an edit replaced it."""
    look_ahead = call.runtime.settings.look_ahead_seconds
    expected: dict[datetime, int] = {}
    made_ahead: dict[datetime, int] = {}
    for revision, replaced_at in _revisions(rule, after(since, -look_ahead)):
        began_at = datetime.fromisoformat(revision["revised_at"])
        if began_at > until or len(expected) > limit:
            break
        try:
            recurrence = rule.recurrence(since, revision["schedule"])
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
    if to_millis(at) in (rule.skips or []) or any(stamp(at) in span.get("skipped", []) for span in spans):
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
    past = ((entry.facts, entry.ended_at) for entry in entries.since(rule.pk, "revision", since))
    return chain(past, [(rules.revision_of(rule), END_OF_TIME)])


def _skips(rule: Rule, since: datetime, until: datetime) -> Iterator[Entry]:
    return takewhile(lambda entry: entry.facts["first_at"][:19] <= stamp(until), entries.since(rule.pk, "skip", since))
