"""Spreads a shard's waiting reminders over the next few seconds, by their position in the shard.

Nothing here is stored, and nothing here is the rate limit: permits are. A wrong guess costs seconds.
"""

from bisect import bisect, insort
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from math import ceil, inf

from duework_core.domain.times import after, second_of, start_of

RATE_PER_SHARD = 100
# Each ending is a write to its shard's partition of the due index, which takes 1,000 a second, and they bunch.
MAX_RATE_OF_A_SHARD = 500
# A reminder that must wait for its turn is claimed no sooner than this before it.
HORIZON_SECONDS = 5
# The next pass comes this long before the first turn that is unclaimed.
FOLLOW_UP_LEAD_SECONDS = 3
# About how long workers take over a full queue. Reminders whose turns are closer than this may be on it together.
ROUND_SECONDS = 15


def shards_for(rate: int) -> int:
    return ceil(rate / RATE_PER_SHARD)


def share_of_queue(size: int, *, rivals: int) -> int:
    """Return how many reminders each of `rivals` shards may have on a queue. One part is kept for newcomers."""
    return max(1, size // (rivals + 1))


def share_of(rate: int, *, own_rows: int, all_rows: int) -> int:
    """Return a shard's part of its destination's rate, given how many rows wait in it and in all the shards."""
    return min(ceil(rate * own_rows / all_rows), MAX_RATE_OF_A_SHARD)


@dataclass(frozen=True)
class Turn:
    """The reminder may be claimed, to be sent at this time."""

    at: datetime


@dataclass(frozen=True)
class ComeBack:
    """Neither the reminder nor any behind it may be claimed before this time."""

    at: datetime


@dataclass
class Pacer:
    """Gives out turns to the reminders of one shard, which must be offered oldest first."""

    rate: int
    max_open: float = inf  # reminders that may be leased for any one round
    open_seconds: float = 0  # for which each of those is expected to stay open
    claims_ahead: bool = True  # whether a reminder that will be on time is claimed beyond the horizon

    _turns: Counter[int] = field(default_factory=Counter)  # by second
    _open: list[datetime] = field(default_factory=list)  # the turns of the leased reminders so far, in order

    def reserve(self, turn_at: datetime, *, was_paced: bool, now: datetime) -> None:
        """Note the turn of a reminder that is already leased."""
        self._turns[second_of(turn_at)] += 1
        if was_paced and turn_at > now:  # those that have had their turn in this second are no longer in the index
            self._turns[second_of(now)] = self.rate

    def count_as_open(self, turn_at: datetime) -> None:
        """Count a leased reminder toward `max_open`, for those that stand behind it."""
        insort(self._open, turn_at)

    def offer(self, due_at: datetime, *, not_before: datetime, now: datetime) -> Turn | ComeBack:
        earliest = max(due_at, not_before, now)
        second = second_of(earliest)
        while self._turns[second] >= self.rate:
            second += 1
        turn_at = max(earliest, start_of(second))
        if turn_at > after(now, HORIZON_SECONDS):
            is_full = len(self._open) - bisect(self._open, after(turn_at, -ROUND_SECONDS)) >= self.max_open
            if turn_at > due_at or is_full or not self.claims_ahead:
                return ComeBack(after(turn_at, -FOLLOW_UP_LEAD_SECONDS))
        elif len(self._open) >= self.max_open:
            return ComeBack(after(self._open[0], self.open_seconds) if self._open else now)
        self._turns[second] += 1
        self.count_as_open(turn_at)
        return Turn(turn_at)
