"""What workers and passes have learned of a lane. These are hints: losing one costs time, never a guarantee."""

from datetime import datetime
from typing import Any

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute, UnicodeSetAttribute
from pynamodb.exceptions import UpdateError
from pynamodb.expressions.condition import Condition
from pynamodb.expressions.update import Action

from duework_core.domain.times import after
from duework_core.runtime.settings import TICK_SECONDS, Settings
from duework_core.store import table
from duework_core.store.attributes import Instant, Json
from duework_core.store.items import Item

EVERY_LANE = "_all"
FIRST_PROBE_SECONDS = 5  # so that a moment of errors costs only seconds


class Learned(Item):
    KIND = "learned"
    SK = "hints"

    throttled_until = Instant(attr_name="tu", null=True)

    slow_since = Instant(attr_name="ss", null=True)
    slow_until = Instant(attr_name="sl", null=True)
    answers = BooleanAttribute(attr_name="an", null=True)  # slowly, as opposed to hanging
    answered_at = Instant(attr_name="aa", null=True)  # when that was last noted
    last_answer = UnicodeAttribute(attr_name="la", null=True)

    failures = UnicodeSetAttribute(attr_name="fl", null=True)  # the reminders that failed since one got through
    failing_since = Instant(attr_name="fs", null=True)
    recovered_at = Instant(attr_name="ra", null=True)
    probe = UnicodeAttribute(attr_name="pr", null=True)  # the one attempt that may go while it is failing
    probed_at = Instant(attr_name="pt", null=True)

    # Only of EVERY_LANE.
    last_pass_at = Instant(attr_name="lp", null=True)
    passes_since = Instant(attr_name="ps", null=True)  # with no outage between them
    sweep_cursor = Json(attr_name="sc", null=True)  # where the scan of the due index stands
    canary_at = Instant(attr_name="cn", null=True)
    unanswered_since = Instant(attr_name="cu", null=True)

    @classmethod
    def of(cls, name: str, **hints: Any) -> "Learned":
        return cls(f"{cls.KIND}#{name}", cls.SK, **hints)

    def up_since(self, settings: Settings, now: datetime) -> datetime:
        """The end of the last outage, or `now` if one is going on."""
        longest_gap = max(settings.allowed_lateness_seconds, 2 * TICK_SECONDS)
        is_up = self.last_pass_at and now <= after(self.last_pass_at, longest_gap)
        return self.passes_since if is_up and self.passes_since else now

    def is_slow(self, now: datetime) -> bool:
        return now < (self.slow_until or now)  # read once, since another thread's write may replace it

    def is_unresponsive(self, now: datetime) -> bool:
        return self.is_slow(now) and not self.answers

    def health(self, now: datetime) -> str:
        if self.failing_since:
            return "failing"
        return "slow" if self.is_slow(now) else "healthy"

    @property
    def probe_allowed_at(self) -> datetime:
        """Return the earliest time for the next probe. A tick that comes early in its minute must not miss its turn."""
        if self.probed_at:
            return after(self.probed_at, TICK_SECONDS * 2 / 3)
        return after(self.failing_since, FIRST_PROBE_SECONDS)

    def next_try_at(self, now: datetime) -> datetime | None:
        if not self.failing_since:
            return None
        return max(now, after(self.probed_at, TICK_SECONDS) if self.probed_at else self.probe_allowed_at)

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
        stored = Learned.from_raw_data(answer["Attributes"])
        self.attribute_values = stored.attribute_values if stored.readable else Learned.of(self.id).attribute_values
        return True

    def throttle(self, until: datetime) -> None:
        is_later = Learned.throttled_until.does_not_exist() | (Learned.throttled_until < until)
        self.note(throttled_until=until, only_if=is_later)

    def open_breaker(self, *, now: datetime) -> bool:
        """Mark the destination as failing. Return False if another worker has done so, or has just had a success."""
        return self.note(failing_since=now, only_if=Learned.failures.exists() & Learned.failing_since.does_not_exist())

    def choose_probe(self, attempt_name: str, *, now: datetime) -> bool:
        """Let one attempt through the breaker. Return False if another pass has just chosen one."""
        unchanged = Learned.probed_at == self.probed_at if self.probed_at else Learned.probed_at.does_not_exist()
        return self.note(probe=attempt_name, probed_at=now, only_if=unchanged & Learned.failing_since.exists())

    def start_afresh(self) -> None:
        """Forget all that was learned, because an operator has said that it no longer holds."""
        self.note(**dict.fromkeys(sorted(self.get_attributes().keys() - Item.get_attributes().keys())))
