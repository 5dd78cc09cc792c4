"""What workers and passes have learned of a lane. These are hints: losing one costs time, never a guarantee."""

from datetime import datetime
from typing import Any

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute, UnicodeSetAttribute
from pynamodb.exceptions import UpdateError
from pynamodb.expressions.condition import Condition
from pynamodb.expressions.update import Action

from duework_core.domain.times import after, second_of, seconds_between
from duework_core.runtime.settings import TICK_SECONDS, Settings
from duework_core.store import table
from duework_core.store.attributes import Count, Instant, Json
from duework_core.store.items import Item

EVERY_LANE = "_all"
FIRST_PROBE_SECONDS = 5


class Learned(Item):
    KIND = "learned"
    SK = "hints"

    booked = Json(attr_name="bk", null=True)  # the first second, and a count for each from there
    plan = Count(attr_name="pl", default=0)  # raised when the bookings are given up
    planned_at = Instant(attr_name="pa", null=True)
    throttled_until = Instant(attr_name="tu", null=True)

    slow_since = Instant(attr_name="ss", null=True)
    slow_until = Instant(attr_name="sl", null=True)
    answers = BooleanAttribute(attr_name="an", null=True)  # slowly, as opposed to hanging
    last_answer = UnicodeAttribute(attr_name="la", null=True)

    failures = UnicodeSetAttribute(attr_name="fl", null=True)  # the reminders that failed since one got through
    failed_at = Instant(attr_name="lf", null=True)
    failing_since = Instant(attr_name="fs", null=True)
    recovered_at = Instant(attr_name="ra", null=True)
    probe = UnicodeAttribute(attr_name="pr", null=True)  # the one attempt that may go while it is failing
    probed_at = Instant(attr_name="pt", null=True)

    # Only of EVERY_LANE.
    last_pass_at = Instant(attr_name="lp", null=True)
    passes_since = Instant(attr_name="ps", null=True)  # with no outage between them
    swept = Json(attr_name="sw", null=True)  # the last lane and shard
    canary_at = Instant(attr_name="cn", null=True)
    unanswered_since = Instant(attr_name="cu", null=True)

    @classmethod
    def of(cls, name: str, **hints: Any) -> "Learned":
        return cls(f"{cls.KIND}#{name}", cls.SK, **hints)

    def is_whole(self) -> bool:
        first, counts = self.booked or (0, [])
        return all(type(number) is int for number in (first, *counts))

    def bookings(self, now: datetime) -> dict[int, int]:
        """By second, from this one on."""
        first, counts = self.booked or (0, [])
        return {first + n: count for n, count in enumerate(counts) if first + n >= second_of(now)}

    def up_since(self, settings: Settings, now: datetime) -> datetime:
        """The end of the last outage, or `now` if one is going on."""
        longest_gap = max(settings.allowed_lateness_seconds, 2 * TICK_SECONDS)
        is_up = self.last_pass_at and now <= after(self.last_pass_at, longest_gap)
        return self.passes_since if is_up and self.passes_since else now

    def is_slow(self, now: datetime) -> bool:
        return self.slow_until is not None and now < self.slow_until

    def health(self, now: datetime) -> str:
        if self.failing_since:
            return "failing"
        return "slow" if self.is_slow(now) else "healthy"

    @property
    def probe_gap_seconds(self) -> float:
        """Short at first, so that a moment of errors costs only seconds."""
        failing_seconds = seconds_between(self.failing_since, self.probed_at or self.failing_since)
        return min(max(FIRST_PROBE_SECONDS, failing_seconds), TICK_SECONDS)

    def next_try_at(self, now: datetime) -> datetime | None:
        if not self.failing_since:
            return None
        return max(now, after(self.probed_at or self.failing_since, self.probe_gap_seconds))

    def note(self, *more: Action, only_if: Condition | None = None, **values: Any) -> bool:
        """Stores `values`, where None removes one, and takes on all that is stored. False if the condition failed."""
        fields = self.get_attributes()
        actions = [
            fields[name].remove() if value is None else fields[name].set(value) for name, value in values.items()
        ]
        try:  # on a bare key, since Model.update empties its object while other threads may be reading it
            answer = Item(self.pk, self.sk).update([*actions, *more, Item.format.set(1)], only_if)
        except UpdateError as error:
            if table.failed_its_condition(error):
                return False
            raise
        self._take(Learned.from_raw_data(answer["Attributes"]))
        return True

    def _take(self, stored: "Learned") -> None:
        self.attribute_values = stored.attribute_values if stored.readable else Learned.of(self.id).attribute_values

    def save_bookings(self, plan: list[Any], stamp: str) -> bool:
        """False if someone else booked other rows first. Either way, this then has what is stored."""
        unchanged = Learned.booked == self.booked if self.booked else Learned.booked.does_not_exist()
        if self.note(booked=plan, stamp=stamp, only_if=unchanged):
            return True
        stored = table.read(Learned, self.pk, self.sk) or Learned.of(self.id)
        if not stored.readable:
            self.note(booked=None)
        self._take(stored)
        return stored.stamp == stamp  # not by the plan: one for other rows may well be equal to ours

    def replan(self, *, now: datetime, **values: Any) -> None:
        """Gives up the bookings. The next pass books again whatever they had put off."""
        self.note(Learned.plan.add(1), booked=None, planned_at=now, **values)

    def start_afresh(self, *, now: datetime) -> None:
        """An operator has said that what was learned no longer holds."""
        names = self.get_attributes().keys() - Item.get_attributes().keys() - {"booked", "plan", "planned_at"}
        self.replan(now=now, **dict.fromkeys(sorted(names)))
