"""The circuit breaker's probe: the one postponed reminder a minute that a failing destination is sent."""

from datetime import datetime

from duework_core.domain.decision import Wait
from duework_core.domain.pacing import Pacer
from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.sending import claims, decisions, messages, pass_requests
from duework_core.store import indexes, table
from duework_core.store.items import Shard
from duework_core.store.lanes import Lanes
from duework_core.store.reminders import Reminder


def tend(runtime: Runtime, lanes: Lanes, shard: Shard, *, since: datetime, deadline: datetime) -> None:
    """Probe a failing shard, and ask for a pass at the next time that the breaker must let a reminder go."""
    _send_probe(runtime, lanes, shard, deadline=deadline)
    with runtime.best_effort("follow-up", destination=shard.lane):
        soon = after(runtime.now(), runtime.settings.look_ahead_seconds)
        if wake_at := indexes.first_postponed_at(shard, since=since, until=soon):
            pass_requests.follow_up(runtime, shard, wake_at)


def _send_probe(runtime: Runtime, lanes: Lanes, shard: Shard, *, deadline: datetime) -> None:
    """Queue one of the shard's postponed reminders, if it is time for a probe."""
    hints = lanes.hints(shard.lane)
    if runtime.now() < hints.probe_allowed_at:
        if not hints.probed_at:  # ticks are soon enough for the later ones
            pass_requests.follow_up(runtime, shard, hints.probe_allowed_at)
        return
    with runtime.best_effort("probe", destination=shard.lane):
        # The newest are the likeliest to be good, if the trouble is with some reminders and not with the receiver.
        for page in indexes.postponed_pages(shard, page_size=runtime.settings.page_size):
            if candidate := _candidate(runtime, lanes, shard.lane, page):
                if hints.choose_probe(candidate.next_attempt_name, now=runtime.now()):
                    _claim(runtime, lanes, shard.lane, [candidate])
                return
            if runtime.now() >= deadline:
                return


def _candidate(runtime: Runtime, lanes: Lanes, name: str, ids: list[str]) -> Reminder | None:
    """Return the reminder with the fewest attempts among those that only the breaker holds back."""
    now = runtime.now()
    rows = claims.end_refused(runtime, lanes, table.get_many(runtime, Reminder, ids))
    held: list[Reminder] = []
    others: list[Reminder] = []
    for row in (row for row in rows if row.is_pending):
        decision = decisions.decide(runtime.settings, row, lanes, now=now)
        is_held = isinstance(decision, Wait) and decision.reason == "failing"
        (held if is_held else others).append(row)
    _claim(runtime, lanes, name, others)  # such as those whose window has closed, or each probe would read them again
    return min((row for row in held if row.is_due_by(now)), key=lambda row: row.attempt_count, default=None)


def _claim(runtime: Runtime, lanes: Lanes, name: str, rows: list[Reminder]) -> None:
    pacer = Pacer(lanes.destinations[name].rate_per_second, claims_ahead=False)
    messages.route(runtime, lanes, claims.claim(runtime, lanes, rows, pacer).leased)
