"""Sends the checked rows of an import, so that a row which any release has stored is a repeat."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from duework.cli import import_stored, output
from duework.cli.import_kinds import POOL, REMINDER, TIMER, Fields, Kind
from duework.cli.import_rows import Row, batches
from duework.cli.reminders import USE_A_TIMER
from duework.client import Client
from duework.errors import BatchError, Conflict, NotFound
from duework_core.domain import states
from duework_core.models.common import BatchResult

# The words that the summary shows even with a count of 0.
OUTCOMES = {
    REMINDER: ("created", "already_there"),
    TIMER: ("created", "moved", "changed", "unchanged"),
    POOL: ("created", "set"),
}
CANCEL_OUTCOMES = ("cancelled", "with_nothing_to_cancel")


def send(client: Client, kind: Kind, rows: Iterable[Row], advance: Callable[[int], None]) -> Counter[str]:
    """Send the rows, and count their outcomes. Print each refusal, and each warning once."""
    counts = Counter[str]()
    lines_by_warning: dict[str, list[int]] = defaultdict(list)
    try:
        for batch in batches(rows):
            counts.update(_cancel(client, kind, row) for row in batch if row.is_cancel)
            saves = [row for row in batch if not row.is_cancel]
            for row, sent in zip(saves, _save(client, kind, saves), strict=True):
                counts[_outcome(kind, row, sent)] += 1
                for step in getattr(sent, "steps", ()):
                    if step["state"] == "skipped":
                        lines_by_warning[f"the step {step['name']} is not sent, as its time has passed."].append(
                            row.line
                        )
            advance(len(batch))
    finally:
        for warning, lines in lines_by_warning.items():
            output.warn(f"Line {output.first_and_more(lines)}: {warning}")
    return counts


def _save(client: Client, kind: Kind, rows: list[Row]) -> list[BatchResult]:
    def results_of(requests: Iterable[Fields]) -> list[BatchResult]:
        try:
            return {REMINDER: client.create_reminders, TIMER: client.put_timers, POOL: client.put_pools}[kind](requests)
        except BatchError as error:
            return error.results

    if kind is TIMER:
        return results_of(import_stored.puts_for(client, rows))
    results = results_of(row.request for row in rows)
    # The key is taken, so asking again creates nothing. It succeeds if release 1.2 stored this same row.
    again = {n: row.as_of_1_2 for n, row in enumerate(rows) if row.as_of_1_2 and results[n].code == "key_conflict"}
    repeats = {n: each for n, each in zip(again, results_of(again.values()), strict=True) if each.status == 200}
    return [repeats.get(n, each) for n, each in enumerate(results)]


def _outcome(kind: Kind, row: Row, sent: BatchResult) -> str:
    if sent.status > 201:
        output.warn(f"Line {row.line}: {sent.detail} [{sent.code}]")
        return "refused"
    if kind is REMINDER and getattr(sent, "state", None) == states.CANCELLED:
        output.warn(f"Line {row.line}: NOTHING WILL BE SENT: {sent.key} was cancelled. {USE_A_TIMER}")
    return getattr(sent, "result", None) or OUTCOMES[kind][sent.status != 201]


def _cancel(client: Client, kind: Kind, row: Row) -> str:
    """Cancel what a row names, and return the word under which it is counted."""
    cancelled, nothing_to_cancel = CANCEL_OUTCOMES
    name = str(row.request[kind.name])
    try:
        if kind is TIMER:
            result = client.cancel_timer(name, sequence=row.request.get("sequence")).result
            return cancelled if result == "cancelled" else nothing_to_cancel
        if client.get_reminder(name).state not in states.UNRESOLVED:  # each day's export has earlier days' cancels too
            return nothing_to_cancel
        if client.cancel_reminder(key=name).state != states.CANCELLED:
            output.warn(f"Line {row.line}: {name} is being sent now, so it may still arrive.")
        return cancelled
    except NotFound:
        return nothing_to_cancel
    except Conflict as error:
        output.warn(f"Line {row.line}: {error}")
        return "refused"
