"""A rule's expected occurrences beside the reminders that it really made."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice, takewhile
from typing import Any

from duework_core.api import views
from duework_core.api.call import Call
from duework_core.api.responses import Occurrence
from duework_core.domain import keys, states
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import END_OF_TIME, after, stamp
from duework_core.store import entries, lanes, reminders, rules
from duework_core.store.items import Entry, Rule

_WHY = {
    "missed": "No pass saw it within the allowed lateness, and catch_up dropped it.",
    "paused": "The rule was paused.",
    "deleted": "The rule was deleted.",
    "upcoming": "It becomes a reminder shortly before its time.",
    "overdue": "No pass has reached the rule yet. Check the age of the oldest due work.",
    "purged": "Its outcome has left the table. Look its key up in the archive.",
    "unexplained": "There is no reminder and no record of why. Its row may have been deleted by hand.",
}


def compare(call: Call, rule: Rule, *, since: datetime, until: datetime, limit: int) -> tuple[list[Occurrence], bool]:
    """The first `limit`, and whether there are more."""
    look_ahead = call.runtime.settings.look_ahead_seconds
    expected: dict[datetime, int] = {}
    made_ahead: dict[datetime, int] = {}  # what a revision may have made before an edit replaced it
    for revision, replaced_at in _revisions(rule, after(since, -look_ahead)):
        began_at = datetime.fromisoformat(revision["revised_at"])
        if began_at > until or len(expected) > limit:
            break
        last = min(until, after(replaced_at, look_ahead))
        for at in islice(Recurrence.of(revision["schedule"]).after(max(since, began_at)), limit + 1):
            if at <= last:
                (expected if at <= replaced_at else made_ahead)[at] = revision["revision"]
    times = sorted(expected | made_ahead)
    made = {row.key: row for row in reminders.by_keys(call.table, [keys.occurrence_key(rule.id, at) for at in times])}
    times = [at for at in times if at in expected or keys.occurrence_key(rule.id, at) in made]
    spans = [entry.facts for entry in _skips(rule, since, times[-1])] if times else []
    known = lanes.read()

    def explain(at: datetime) -> Occurrence:
        key, revision = keys.occurrence_key(rule.id, at), (made_ahead | expected)[at]
        if reminder := made.get(key):
            finding = "key_taken" if reminder.rule_id != rule.id else "made" if at in expected else "made_before_edit"
            lead = {
                "key_taken": "A reminder already had this key, and stands for it. ",
                "made_before_edit": "An edit dropped this time after its reminder was made. ",
            }
            why = lead.get(finding, "") + views.reminder(call, reminder, known).why
            revision = reminder.rule_revision or revision
            return Occurrence(at=at, key=key, revision=revision, finding=finding, state=reminder.state, why=why)
        finding = _why_not_made(call, rule, at, spans)
        return Occurrence(at=at, key=key, revision=revision, finding=finding, state=None, why=_WHY[finding])

    return [explain(at) for at in times[:limit]], len(times) > limit


def _why_not_made(call: Call, rule: Rule, at: datetime, spans: list[dict[str, Any]]) -> str:
    for span in spans:
        if datetime.fromisoformat(span["first_at"]) <= at <= datetime.fromisoformat(span["last_at"]):
            return str(span["reason"])
    if rule.next_at and at >= rule.next_at:
        return rule.state if rule.state != states.ACTIVE else "upcoming" if at > call.now() else "overdue"
    return "purged" if at + call.runtime.settings.retention.outcome < call.now() else "unexplained"


def _entries(rule: Rule, kind: str, since: datetime) -> Iterator[Entry]:
    span = Entry.sk.between(entries.position(kind, since), entries.position(kind, END_OF_TIME))
    return Entry.query(rule.pk, span, consistent_read=True, page_size=100)


def _revisions(rule: Rule, since: datetime) -> Iterator[tuple[dict[str, Any], datetime]]:
    past = ((entry.facts, entry.ended_at) for entry in _entries(rule, "revision", since))
    return chain(past, [(rules.revision_of(rule), END_OF_TIME)])


def _skips(rule: Rule, since: datetime, until: datetime) -> Iterator[Entry]:
    return takewhile(lambda entry: entry.facts["first_at"][:19] <= stamp(until), _entries(rule, "skip", since))
