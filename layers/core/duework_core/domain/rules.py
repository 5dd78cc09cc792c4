"""What a rule makes and skips when it runs, and how it catches up after an outage or a pause."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice, takewhile
from typing import TypedDict

from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import MILLISECOND, after, stamp

MAX_PER_WRITE = 25  # occurrences
MAX_SKIPS = 100
MAX_COUNTED = 1000  # of the occurrences that a pause passes over
# How many of its missed occurrences a rule still sends, by its catch_up.
MISSED_TO_SEND = {"skip": 0, "latest": 1, "all": 1000}
# This bounds the time of one run, however long the rule was down.
MAX_SCANNED = 20_000
# A rule that is later than this was kept waiting by something other than the rules before it.
MAX_BACKLOG_SECONDS = 6 * 3600

UNREADABLE_SCHEDULE = "This release cannot read the rule's schedule. Put the rule again, or delete it."


class SkippedSpan(TypedDict):
    first_at: str
    last_at: str
    count: int


def span_of(times: list[datetime]) -> SkippedSpan:
    return SkippedSpan(first_at=stamp(times[0]), last_at=stamp(times[-1]), count=len(times))


def missed_before(*, up_since: datetime, allowed_lateness_seconds: int, now: datetime) -> datetime:
    """Return the time before which an occurrence counts as missed.

    Our own backlog is no outage: while ticks run, a rule that only waits its turn misses nothing.
    """
    return after(max(up_since, after(now, -MAX_BACKLOG_SECONDS)), -allowed_lateness_seconds)


@dataclass(frozen=True)
class Plan:
    make: list[datetime]
    missed: list[datetime]  # which catch-up drops
    next_at: datetime | None


def plan(
    recurrence: Recurrence, next_at: datetime, catch_up: str, *, missed_before: datetime, until: datetime, limit: int
) -> Plan:
    """Plan one bounded run from `next_at`. Each occurrence before the plan's `next_at` is made or missed."""
    coming = recurrence.after(next_at - MILLISECOND)
    to_catch_up: deque[datetime] = deque()
    missed: list[datetime] = []
    for at in coming:
        if at >= missed_before:
            coming = chain([at], coming)
            break
        if len(missed) == MAX_SCANNED:
            return Plan([], missed, to_catch_up[0] if to_catch_up else at)
        to_catch_up.append(at)
        if len(to_catch_up) > MISSED_TO_SEND[catch_up]:
            missed.append(to_catch_up.popleft())
    head = list(islice(chain(to_catch_up, coming), limit + 1))
    make = [at for at in head[:limit] if at <= until]
    return Plan(make, missed, head[len(make)] if len(head) > len(make) else None)


@dataclass(frozen=True)
class Run:
    """What one run of a rule comes to, once the skips that callers asked for are taken out."""

    make: list[datetime]
    skipped: list[datetime]  # on request
    missed: list[datetime]
    next_at: datetime | None
    skips_left: list[datetime]


def run(recurrence: Recurrence, planned: Plan, skips: list[datetime], *, until: datetime, now: datetime) -> Run:
    """Apply a rule's skips to its plan for the time up to `until`, and choose when it runs next."""
    next_at = planned.next_at
    if recurrence.versions:  # an edit of the calendar could put an occurrence sooner
        next_at = min(filter(None, [next_at, recurrence.next_wake_at(until)]), default=None)
    return Run(
        make=[at for at in planned.make if at not in skips],
        skipped=[at for at in planned.make if at in skips],
        missed=planned.missed,
        next_at=next_at,
        # A skip stays until its time has passed, since an edit would plan that time again.
        skips_left=[at for at in skips if at > now or (next_at is not None and at >= next_at)],
    )


def last_skipped(recurrence: Recurrence, earlier: SkippedSpan | None, missed: list[datetime]) -> SkippedSpan:
    """Return the span of the missed occurrences, joined to the earlier one if nothing was made between them."""
    span = span_of(missed)
    if earlier and recurrence.first_after(datetime.fromisoformat(earlier["last_at"])) == missed[0]:
        span["first_at"] = earlier["first_at"]
        span["count"] += earlier["count"]
    return span


def passed_over(recurrence: Recurrence, next_at: datetime, now: datetime) -> tuple[list[datetime], bool]:
    """Return the occurrences from `next_at` up to `now`, and whether there are more than were counted."""
    occurrences = takewhile(lambda at: at <= now, recurrence.after(next_at - MILLISECOND))
    found = list(islice(occurrences, MAX_COUNTED + 1))
    return found[:MAX_COUNTED], len(found) > MAX_COUNTED


def first_run_at(recurrence: Recurrence, now: datetime) -> datetime:
    """Return when a rule with a new schedule first runs. Raise if it would never fire."""
    next_at = recurrence.next_wake_at(now) if recurrence.first_after(now) else None
    if next_at is None:
        raise never_fires(now)
    return next_at


def never_fires(now: datetime) -> Invalid:
    return Invalid(f"schedule: it never fires after now, {stamp(now)}.")


def skips_with(recurrence: Recurrence, skips: list[datetime], at: datetime, now: datetime) -> list[datetime]:
    """Return a rule's skips with one more. Raise unless that is a coming occurrence, and there is room for it."""
    following = recurrence.first_after(max(now, at - MILLISECOND))
    if following != at:
        instead = f"The first that is not earlier is {stamp(following)}." if following else "It has none after that."
        raise Invalid(f"at: {stamp(at)} is not a coming occurrence of the rule. {instead}")
    if sum(each > now for each in {*skips, at}) > MAX_SKIPS:
        raise Conflict("limit_reached", f"A rule skips at most {MAX_SKIPS} coming occurrences. Pause it instead.")
    return sorted({*skips, at})
