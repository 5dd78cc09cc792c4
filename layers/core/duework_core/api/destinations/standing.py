"""How one destination stands: what is wrong with it, how badly, and what an operator can do."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from math import ceil

from duework_core.api.views import show
from duework_core.domain import states
from duework_core.domain.times import after, seconds_between
from duework_core.models.operations import TROUBLES, DestinationStatus
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import SKEW_SECONDS
from duework_core.sending import decisions
from duework_core.sending.backlog import Backlog
from duework_core.store import counters, indexes, table
from duework_core.store.destinations import Destination
from duework_core.store.lanes import Lanes
from duework_core.store.reminders import Reminder


@dataclass(frozen=True)
class Standing:
    runtime: Runtime
    destination: Destination
    lanes: Lanes
    backlog: Backlog
    failed: indexes.Counted
    now: datetime

    @classmethod
    def measure(
        cls, runtime: Runtime, destination: Destination, lanes: Lanes, own: Backlog, now: datetime
    ) -> "Standing":
        # What failed at an earlier destination of its name is not its trouble.
        since = after(destination.created_at, 0 if destination.generation else -SKEW_SECONDS)
        failed = indexes.count(runtime, lanes.shards_of([destination.name]), states.FAILED, since=since)
        return cls(runtime, destination, lanes, own, failed, now)

    @property
    def name(self) -> str:
        return self.destination.name

    @cached_property
    def troubles(self) -> list[str]:
        """Return what is wrong with it, worst first."""
        hints = self.lanes.hints(self.name)
        own = self.backlog
        found = {
            "late": own.age_seconds > self.runtime.settings.allowed_lateness_seconds,
            "unknown": own.unknown.number,
            "failing": hints.is_failing(self.now),
            # With fewer than five reminders, a dead receiver never opens the circuit breaker.
            "retrying": hints.failures and own.due.number and not hints.is_failing(self.now),
            "paused": self.lanes.has_own_pause(self.destination),
            "failed": self.failed.number,
            "throttled": hints.throttled_until and hints.throttled_until > self.now,
            "slow": hints.is_slow(self.now),
        }
        return [name for name in TROUBLES if found[name]]

    @property
    def is_losing_work(self) -> bool:
        """Say whether it is failing, or has had a reminder fail in the last hour."""
        failed_at = self.lanes.hints(self.name).reminder_failed_at
        return "failing" in self.troubles or (failed_at is not None and self.now < after(failed_at, 3600))

    @property
    def how_bad(self) -> tuple[float, ...]:
        """Return its sort key. Customers' dead endpoints must not crowd out the one that is paging."""
        matters = bool(self.troubles) and self.lanes.raises_alarms(self.name)
        worst = -TROUBLES.index(self.troubles[0]) if self.troubles else -len(TROUBLES)
        return matters, worst, self.backlog.age_seconds, self.backlog.due.number, self.backlog.unknown.number

    def _actions(self) -> dict[str, str]:
        if self.lanes.stack_row.paused:  # one alone cannot be resumed, and its own pause would be lifted with theirs
            return {}
        actions = {}
        if "paused" not in self.troubles:
            actions["pause"] = "Sends stop within 5 seconds. Holds still expire, and the age still grows."
        if {"paused", "throttled", "failing"} & set(self.troubles):
            minutes = ceil(self.runtime.settings.backoff_cap_seconds / 60)
            actions["resume"] = (
                "Any pause, throttle and record of failures is cleared, and what is due goes at its rate. "
                f"A reminder that is in backoff keeps the time of its next attempt, up to {minutes} minutes away."
            )
        return actions

    def _causes(self) -> dict[str, str]:
        heads = (self.failed.oldest, self.backlog.unknown.oldest)
        causes = {}
        for row in table.get_many(self.runtime, Reminder, (head.id for head in heads if head)):
            keeps_attempts = self.runtime.settings.retention.keeps_transport(row.ended_at, self.now)
            reasons = filter(None, [row.reason, row.last_reason if keeps_attempts else None])
            if row.state in self.troubles:  # the index may lag
                causes[row.state] = ", ".join(dict.fromkeys(reasons))
        return causes

    def view(self, oldest_due_key: str | None) -> DestinationStatus:
        destination = self.destination
        lanes = self.lanes
        own = self.backlog
        name = self.name
        now = self.now
        hints = lanes.hints(name)
        recent = counters.recent_troubles(name, now=now)
        wait = decisions.destination_wait(lanes, name, now=now)
        health = hints.health(now)
        wait_seconds = seconds_between(now, wait.until) if wait and wait.until else 0
        return show(
            DestinationStatus,
            destination,
            troubles=self.troubles,
            actions=self._actions(),
            causes=self._causes(),
            paused=lanes.is_paused(name),
            has_own_pause=lanes.has_own_pause(destination),
            paused_by=destination.paused_by if lanes.has_own_pause(destination) else None,
            pages=lanes.raises_alarms(name),
            last_pass_at=lanes.tick_state.last_pass_at,
            oldest_due_age_seconds=own.age_seconds,
            oldest_due_key=oldest_due_key,
            backlog=own.due.number,
            backlog_capped=own.due.capped,
            failed=self.failed.number,
            failed_capped=self.failed.capped,
            last_failed_at=hints.reminder_failed_at,
            unknown=own.unknown.number,
            unknown_capped=own.unknown.capped,
            drain_seconds=ceil(wait_seconds + own.due.number / destination.rate_per_second) if own.due.number else 0,
            throttled_until=hints.throttled_until if "throttled" in self.troubles else None,
            slow=hints.is_slow(now),
            health=health,
            health_since={"failing": hints.failing_since, "slow": hints.slow_since}.get(health),
            last_answer=hints.last_answer if health != "healthy" or "retrying" in self.troubles else None,
            next_try_at=hints.expected_probe_at(now),
            throttled_last_hour=recent.throttled,
            rejected_last_hour=recent.rejected,
            unanswered_last_hour=recent.unanswered,
            last_trouble=recent.last_reason,
        )
