"""What workers and ticks record for each other. These are hints: losing one costs time, never a guarantee.

They are rows apart from what operators set, so that a hint never conflicts with an operator's transaction.
"""

from datetime import datetime
from typing import Any, Self

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute, UnicodeSetAttribute
from pynamodb.exceptions import UpdateError
from pynamodb.expressions.condition import Condition
from pynamodb.expressions.update import Action

from duework_core.domain.times import EPOCH, after
from duework_core.runtime.settings import TICK_SECONDS, Settings
from duework_core.store.attributes import Instant, Json
from duework_core.store.items import FORMAT, Damaged, Item
from duework_core.store.writes import failed_its_condition

FIRST_PROBE_SECONDS = 5  # so that a moment of errors costs only seconds
_MIN_PROBE_GAP_SECONDS = TICK_SECONDS * 2 / 3  # under a tick, since one may come early in its minute
# Old failures say nothing about today. Probes keep them fresh for as long as any work waits.
_FORGET_FAILURES_SECONDS = 1200
_KIND = "learned"


class Hints(Item):
    SK = "hints"

    @classmethod
    def of(cls, lane: str) -> Self:
        return cls(f"{_KIND}#{lane}", cls.SK)

    def record(self, *actions: Action, only_if: Condition | None = None) -> bool:
        """Update the row, and refresh this object from it. Return False if the condition failed.

        If the row is damaged, this object becomes empty.
        """
        try:  # on a bare key, since Model.update empties its object while other threads may be reading it
            answer = Item(self.pk, self.sk).update([*actions, Item.format.set(FORMAT)], only_if)
        except UpdateError as error:
            if failed_its_condition(error):
                return False
            raise
        stored = self.from_raw_data(answer["Attributes"])
        self.attribute_values = (self.of(self.id) if isinstance(stored, Damaged) else stored).attribute_values
        return True


class DestinationState(Hints):
    """What a destination's answers have shown: whether it is throttled, slow or failing."""

    KIND = _KIND

    throttled_until = Instant(attr_name="tu", null=True)

    slow_since = Instant(attr_name="ss", null=True)
    slow_until = Instant(attr_name="sl", null=True)
    is_answering = BooleanAttribute(attr_name="an", null=True)  # slowly, as opposed to hanging
    answered_at = Instant(attr_name="aa", null=True)  # when that was last recorded
    last_answer = UnicodeAttribute(attr_name="la", null=True)

    failures = UnicodeSetAttribute(attr_name="fl", null=True)  # the reminders that failed since one got through
    attempt_failed_at = Instant(attr_name="af", null=True)  # the latest, to within a tick
    failing_since = Instant(attr_name="fs", null=True)  # when the circuit breaker opened: ask `is_failing`
    recovered_at = Instant(attr_name="ra", null=True)
    probe = UnicodeAttribute(attr_name="pr", null=True)  # the retry that may go while it is failing, as `id/attempt`
    probed_at = Instant(attr_name="pt", null=True)
    reminder_failed_at = Instant(attr_name="rf", null=True)  # when one last failed for good, to within seconds

    def has_recent_failures(self, now: datetime) -> bool:
        failed_at = self.attempt_failed_at
        return failed_at is not None and now < after(failed_at, _FORGET_FAILURES_SECONDS)

    def is_failing(self, now: datetime) -> bool:
        """Say whether the circuit breaker is open."""
        return self.failing_since is not None and self.has_recent_failures(now)

    def is_slow(self, now: datetime) -> bool:
        return now < (self.slow_until or now)  # read once, since another thread's write may replace it

    def is_unresponsive(self, now: datetime) -> bool:
        return self.is_slow(now) and not self.is_answering

    def health(self, now: datetime) -> str:
        if self.is_failing(now):
            return "failing"
        return "slow" if self.is_slow(now) else "healthy"

    @property
    def probe_allowed_at(self) -> datetime:
        """Return the earliest time for the next probe."""
        if self.probed_at:
            return after(self.probed_at, _MIN_PROBE_GAP_SECONDS)
        return after(self.failing_since or EPOCH, FIRST_PROBE_SECONDS)  # another thread may have closed the breaker

    def expected_probe_at(self, now: datetime) -> datetime | None:
        """Return the time to tell an operator for the next probe, which usually waits for a tick."""
        if not self.is_failing(now):
            return None
        return max(now, after(self.probed_at, TICK_SECONDS) if self.probed_at else self.probe_allowed_at)

    def throttle(self, until: datetime) -> None:
        field = DestinationState.throttled_until
        self.record(field.set(until), only_if=field.does_not_exist() | (field < until))

    def add_failure(self, reminder: str | None, answer: str, *, now: datetime) -> None:
        """Record a failed attempt. If `reminder` is given, it counts toward opening the circuit breaker."""
        cls = DestinationState
        counted = [cls.failures.add({reminder})] if reminder else []
        self.record(*counted, cls.last_answer.set(answer), cls.attempt_failed_at.set(now))

    def forget_old_failures(self, *, now: datetime) -> None:
        failed_at = DestinationState.attempt_failed_at
        are_old = failed_at.does_not_exist() | (failed_at <= after(now, -_FORGET_FAILURES_SECONDS))
        self.record(*self._breaker_removals(), only_if=are_old)

    def open_breaker(self, *, now: datetime) -> bool:
        """Mark the destination as failing. Return False if another worker has done so, or has just had a success."""
        cls = DestinationState
        return self.record(
            cls.failing_since.set(now), only_if=cls.failures.exists() & cls.failing_since.does_not_exist()
        )

    def close_breaker(self, *, now: datetime) -> None:
        self.record(*self._breaker_removals(), DestinationState.recovered_at.set(now))

    @classmethod
    def _breaker_removals(cls) -> list[Action]:
        return [field.remove() for field in (cls.failures, cls.failing_since, cls.probe, cls.probed_at)]

    def choose_probe(self, attempt_name: str, *, now: datetime) -> bool:
        """Let one attempt through the breaker. Return False if another pass has just chosen one."""
        cls = DestinationState
        unchanged = cls.probed_at == self.probed_at if self.probed_at else cls.probed_at.does_not_exist()
        return self.record(
            cls.probe.set(attempt_name), cls.probed_at.set(now), only_if=unchanged & cls.failing_since.exists()
        )

    def mark_slow(self, *, until: datetime, silent_seconds: float, last_answer: str, now: datetime) -> None:
        """Mark the destination as slow. If `silent_seconds` is not 0, mark it as unresponsive too.

        In that case nothing is marked if it has answered another worker within those seconds.
        """
        cls = DestinationState
        since = self.slow_since if self.is_slow(now) else now
        slow = (cls.slow_since.set(since), cls.slow_until.set(until), cls.last_answer.set(last_answer))
        if silent_seconds:
            has_been_silent = cls.answered_at.does_not_exist() | (cls.answered_at < after(now, -silent_seconds))
            self.record(*slow, cls.is_answering.remove(), only_if=has_been_silent)
        else:
            self.record(*slow, cls.is_answering.set(True), cls.answered_at.set(now))

    def mark_answering(self, *, now: datetime) -> None:
        self.record(DestinationState.is_answering.set(True), DestinationState.answered_at.set(now))

    def mark_quick(self, *, now: datetime) -> None:
        cls = DestinationState
        removals = (field.remove() for field in (cls.slow_since, cls.slow_until, cls.is_answering))
        self.record(*removals, cls.answered_at.set(now))

    def clear(self, *, is_new: bool = False) -> None:
        """Forget what an operator has said no longer holds. That a reminder failed stays true of all but a new one."""
        fields = self.get_attributes()
        kept = {*Item.get_attributes(), *([] if is_new else ["reminder_failed_at"])}
        self.record(*(fields[name].remove() for name in sorted(fields.keys() - kept)))


class TickState(Hints):
    """What each tick leaves for the next, and for whoever asks whether ticks are running."""

    last_pass_at = Instant(attr_name="lp", null=True)
    running_since = Instant(attr_name="ps", null=True)  # with no outage between ticks
    sweep_cursor = Json[Any](attr_name="sc", null=True)  # where the scan of the due index stands
    canary_sent_at = Instant(attr_name="cn", null=True)  # the daily test of the purge, in canary.py
    canary_unanswered_since = Instant(attr_name="cu", null=True)

    # The migration in duties/migration.py
    linking_from = Instant(attr_name="mf", null=True)
    linking_cursor = Json[Any](attr_name="mc", null=True)
    has_linked_holds = BooleanAttribute(attr_name="md", null=True)

    def up_since(self, settings: Settings, now: datetime) -> datetime:
        """Return the end of the last outage, or `now` if one is going on."""
        longest_gap = max(settings.allowed_lateness_seconds, 2 * TICK_SECONDS)
        is_up = self.last_pass_at and now <= after(self.last_pass_at, longest_gap)
        return self.running_since if is_up and self.running_since else now

    def end_outage(self, *, now: datetime) -> None:
        self.record(TickState.running_since.set(now))

    def record_tick(self, settings: Settings, *, sweep_cursor: Any, now: datetime) -> None:
        self.record(
            TickState.last_pass_at.set(now),
            TickState.running_since.set(self.up_since(settings, now)),
            TickState.sweep_cursor.set(sweep_cursor) if sweep_cursor else TickState.sweep_cursor.remove(),
        )
