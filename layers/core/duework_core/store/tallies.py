"""Short-lived counters."""

from dataclasses import dataclass
from datetime import datetime

from pynamodb.attributes import UnicodeAttribute
from pynamodb.expressions.update import Action

from duework_core.domain.outcomes import Outcome
from duework_core.domain.times import after, second_of, start_of
from duework_core.store.attributes import Count
from duework_core.store.items import Item

_TALLY_SECONDS = 600


class Tally(Item):
    """A destination's permits in one second, or its refusals in ten minutes."""

    permits = Count(attr_name="n", default=0)
    throttled = Count(attr_name="th", default=0)
    rejected = Count(attr_name="rj", default=0)
    unanswered = Count(attr_name="un", default=0)
    last_reason = UnicodeAttribute(attr_name="la", null=True)


@dataclass(frozen=True)
class Permits:
    """A destination's, in one second."""

    name: str
    rate: int
    second: int

    def take(self, wanted: int) -> int:
        """Returns how many were left. Below 0, that many had already been refused.

        A resend wastes permits; it never adds any.
        """
        tally = Tally(f"permits#{self.name}#{self.second}", "count")
        tally.update([Tally.permits.add(wanted), *_tally_upkeep(start_of(self.second))])
        return self.rate - (tally.permits - wanted)


@dataclass(frozen=True)
class Troubles:
    """Attempts that did not get through."""

    throttled: int
    rejected: int
    unanswered: int
    last_reason: str | None


def count_trouble(name: str, outcome: Outcome, reason: str, *, now: datetime) -> None:
    """Count an attempt that did not get through."""
    tally = Tally(f"refusals#{name}", str(second_of(now) // _TALLY_SECONDS))
    counter = {"throttled": Tally.throttled, "unknown": Tally.unanswered}.get(outcome, Tally.rejected)
    tally.update([counter.add(1), Tally.last_reason.set(reason), *_tally_upkeep(now)])


def recent_troubles(name: str, *, now: datetime) -> Troubles:
    """In about the last hour."""
    since = str(second_of(after(now, -3600)) // _TALLY_SECONDS)
    tallies = list(Tally.query(f"refusals#{name}", Tally.sk > since))
    return Troubles(
        throttled=sum(tally.throttled for tally in tallies),
        rejected=sum(tally.rejected for tally in tallies),
        unanswered=sum(tally.unanswered for tally in tallies),
        last_reason=tallies[-1].last_reason if tallies else None,
    )


def _tally_upkeep(now: datetime) -> list[Action]:
    return [Tally.ttl.set(after(now, 7200)), Tally.format.set(1)]
