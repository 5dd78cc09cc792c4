"""Short-lived counters: the permits of the rate limit, and a destination's recent failed attempts."""

from dataclasses import dataclass
from datetime import datetime

from pynamodb.attributes import UnicodeAttribute
from pynamodb.expressions.update import Action

from duework_core.domain.outcomes import Outcome
from duework_core.domain.times import after, second_of, start_of
from duework_core.store.attributes import Integer
from duework_core.store.items import FORMAT, Item

_PERIOD_SECONDS = 600


class Counter(Item):
    """A destination's permits in one second, or its refusals in ten minutes."""

    permits = Integer(attr_name="n", default=0)
    throttled = Integer(attr_name="th", default=0)
    rejected = Integer(attr_name="rj", default=0)
    unanswered = Integer(attr_name="un", default=0)
    last_reason = UnicodeAttribute(attr_name="la", null=True)


@dataclass(frozen=True)
class Permits:
    """One destination's permits for one second."""

    name: str
    rate: int
    second: int

    def take(self, wanted: int) -> int:
        """Ask for permits, and return how many were left. Below 0, that many had already been refused.

        A resend wastes permits; it never adds any.
        """
        row = Counter(f"permits#{self.name}#{self.second}", "count")
        row.update([Counter.permits.add(wanted), *_expiry(start_of(self.second))])
        return self.rate - (row.permits - wanted)


@dataclass(frozen=True)
class Troubles:
    """Attempts that did not get through."""

    throttled: int
    rejected: int
    unanswered: int
    last_reason: str | None


def count_trouble(name: str, outcome: Outcome, reason: str, *, now: datetime) -> None:
    """Count an attempt that did not get through."""
    row = Counter(f"refusals#{name}", str(second_of(now) // _PERIOD_SECONDS))
    field = {"throttled": Counter.throttled, "unknown": Counter.unanswered}.get(outcome, Counter.rejected)
    row.update([field.add(1), Counter.last_reason.set(reason), *_expiry(now)])


def recent_troubles(name: str, *, now: datetime) -> Troubles:
    """Read the counts of about the last hour."""
    since = str(second_of(after(now, -3600)) // _PERIOD_SECONDS)
    counters = [row for row in Counter.query(f"refusals#{name}", Counter.sk > since) if isinstance(row, Counter)]
    return Troubles(
        throttled=sum(row.throttled for row in counters),
        rejected=sum(row.rejected for row in counters),
        unanswered=sum(row.unanswered for row in counters),
        last_reason=counters[-1].last_reason if counters else None,
    )


def _expiry(now: datetime) -> list[Action]:
    return [Counter.ttl.set(after(now, 7200)), Counter.format.set(FORMAT)]
