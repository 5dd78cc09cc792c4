"""A pass's care of a failing destination, whose reminders wait unclaimed: it tries one, and gives up on the oldest."""

from datetime import datetime
from itertools import islice

from duework_core.domain import states
from duework_core.domain.decision import Send
from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.sending import claims, decisions
from duework_core.store import indexes, reminders, table
from duework_core.store.indexes import Shard
from duework_core.store.lanes import Lanes
from duework_core.store.learned import Learned
from duework_core.store.reminder import Reminder

_CANDIDATES = 3


def tend(runtime: Runtime, known: Lanes, name: str, *, hops: int) -> None:
    now, learned, shards = runtime.now(), known.learned(name), known.shards_of([name])
    most = runtime.settings.page_size
    ends = [(False, False, most), (False, True, _CANDIDATES), (True, False, most)]
    # The newest are candidates too, so that a good reminder is not kept behind a line of bad ones.
    found = (
        indexes.waking(shard, leased=leased, until=now, most=count, from_last=from_last)
        for shard in shards
        for leased, from_last, count in ends
    )
    waking, old = [row.id for each in found for row in each], _old(runtime, learned, shards)
    rows = table.get_many(runtime, Reminder, [*waking, *old])
    _take_back_lapsed(runtime, known, name, rows, hops)
    old_ids = set(old)
    spent = _give_up(runtime, known, name, [row for row in rows if row.id in old_ids], hops)
    # A tick comes anywhere in its minute, so one that is a little early must not pass its turn.
    if after(learned.probed_at or learned.failing_since, learned.probe_gap_seconds * 2 / 3) <= now:
        _probe(runtime, known, name, [row for row in rows if row.id not in spent], now, hops)


def _take_back_lapsed(runtime: Runtime, known: Lanes, name: str, rows: list[Reminder], hops: int) -> None:
    lapsed = [row for row in rows if row.has_lapsed(runtime.now())]
    claims.put_back(runtime, [row for row in lapsed if not row.attempt_open])
    claims.claim_reminders(runtime, known, name, [row for row in lapsed if row.attempt_open], hops=hops)


def _ceiling_began_by(runtime: Runtime, learned: Learned) -> datetime:
    """Counted back from the last try that failed, so that our own outage fails nothing."""
    return after(learned.failed_at, -runtime.settings.retry_max_seconds)


def _old(runtime: Runtime, learned: Learned, shards: list[Shard]) -> list[str]:
    """The ids of those that may have reached their ceiling."""
    settings, until = runtime.settings, _ceiling_began_by(runtime, learned)
    found = (indexes.oldest(shard, "open", until=until, page_size=settings.page_size) for shard in shards)
    return [row.id for rows in found for row in islice(rows, settings.claims_per_pass)]


def _give_up(runtime: Runtime, known: Lanes, name: str, old: list[Reminder], hops: int) -> set[str]:
    """Returns the ids of those that it has failed."""
    learned = known.learned(name)
    began_by = _ceiling_began_by(runtime, learned)

    def is_spent(row: Reminder) -> bool:
        waiting_since = max(row.opened_at, learned.failing_since)
        began_at = min(row.ceiling_counts_from or waiting_since, waiting_since)
        is_waiting = row.state == states.PENDING and not row.attempt_open
        return is_waiting and not row.is_notice and began_at <= began_by

    spent = [row for row in old if is_spent(row)]
    failed = claims.each_row(runtime, lambda row: reminders.give_up(runtime, row, known, now=runtime.now()), spent)
    if known.pages(name):
        runtime.meter.count("TerminalFailures", len(failed))
        runtime.meter.count("FailedNotices", sum(row.is_report for row in failed))
    claims.hand_off(runtime, failed, hops=hops)
    return {row.id for row in failed}


def _probe(runtime: Runtime, known: Lanes, name: str, rows: list[Reminder], now: datetime, hops: int) -> None:
    learned = known.learned(name)
    waiting = [row for row in rows if row.state == states.PENDING and row.next_attempt_at <= now]
    unchanged = Learned.probed_at == learned.probed_at if learned.probed_at else Learned.probed_at.does_not_exist()
    for row in sorted(waiting, key=lambda row: (not row.attempt_open, row.attempt_count, row.next_attempt_at)):
        learned.probe = row.next_attempt_name
        is_try = isinstance(decisions.decide(row, known, now=now), Send) and not row.attempt_open
        if is_try and not learned.note(probe=learned.probe, probed_at=now, only_if=unchanged):
            return
        claims.claim_reminders(runtime, known, name, [row], hops=hops)  # or it is suppressed, put off or settled
        if is_try:
            return
