"""A dry run: a route's own code with nothing stored, and a sentence for each thing that would follow from it."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from aws_lambda_powertools.event_handler import Response
from pydantic import BaseModel

from duework_core.api.call import Call, current, reply
from duework_core.api.reminders import effects, why
from duework_core.domain import states
from duework_core.domain.decision import End
from duework_core.domain.times import stamp
from duework_core.models.common import MayBeDry
from duework_core.runtime.rehearsal import Rehearsal
from duework_core.runtime.services import Runtime
from duework_core.sending import decisions, endings, heartbeats
from duework_core.store import lookups, owner_kinds, table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.owner import Owner
from duework_core.store.pools import StockUpdate
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.timers import Timer

P = ParamSpec("P")
V = TypeVar("V")

MAX_OCCURRENCES = 1000


def takes_dry_run(route: Callable[P, V]) -> Callable[P, V]:
    """Decorate a route whose body has `dry_run`, and whose reply has `effects`."""

    @wraps(route)
    def run(*args: P.args, **kwargs: P.kwargs) -> V:
        if not any(isinstance(each, MayBeDry) and each.dry_run for each in (*args, *kwargs.values())):
            return route(*args, **kwargs)
        real = current.get()
        runtime = copy(real.runtime)
        runtime.rehearsal = Rehearsal()
        current.set(replace(real, runtime=runtime))
        try:
            answer: Any = route(*args, **kwargs)
            sentences = list(_Effects(current.get(), real.runtime, runtime.rehearsal).sentences())
        finally:
            current.set(real)
        shown = cast(BaseModel, answer.body if isinstance(answer, Response) else answer)
        shown = shown.model_copy(update={"effects": sentences})
        return cast(V, reply(200, shown) if isinstance(answer, Response) else shown)

    return run


@dataclass(frozen=True)
class _Effects:
    call: Call  # which reads the rows as they would be
    real: Runtime
    rehearsal: Rehearsal

    def sentences(self) -> Iterator[str]:
        rows = list(self.rehearsal.records.values())
        saved = sorted((row for row in rows if isinstance(row, Reminder)), key=lambda row: row.due_at)
        made = [row for row in saved if row.pk in self.rehearsal.new_pks]
        # A change also writes to reminders that had ended before it, and drops none of those.
        stored = table.get_many(self.real, Reminder, (row.id for row in saved if row not in made))
        unresolved = {row.id for row in stored if row.state in states.UNRESOLVED}
        ended = [row for row in saved if row.id in unresolved and row.state in states.RESOLVED]
        replaced = {
            row.timer_step: row for row in ended if row.timer_step in {each.timer_step for each in made} - {None}
        }
        for row in made:
            yield self._of_new(row, replaced.get(row.timer_step))
        for row in (row for row in ended if row not in replaced.values()):
            yield self._of_dropped(row, row.reason)
        for owner in (row for row in rows if isinstance(row, Owner)):
            yield from self._of_open_reminders(owner)
            if isinstance(owner, Reservation):
                yield from self._of_stock(owner)

    def _of_new(self, row: Reminder, replaced: Reminder | None = None) -> str:
        call = self.call
        lanes = read_lanes(call.runtime, [row.destination])
        if reason := row.reason or effects.barred(call, row, lanes):
            cause = why.reason_in_words(row, reason, at=call.now())
            return " ".join(
                [f"{_name(row)} would not be sent, because {cause}.", *self._of_fallback(row, reason, lanes)]
            )
        at = decisions.expected_at(call.runtime.settings, row, lanes, now=call.now())
        if at is None:
            return f"{_name(row)} would not be sent, because its window would be closed or it would be too late."
        again = " again" if self._was_sent(row) else ""
        instead = f", and not at {stamp(replaced.due_at)}" if replaced and replaced.due_at != row.due_at else ""
        is_held = decisions.waits_for_destination(call.runtime.settings, row, lanes, now=call.now())
        held = f", or once {row.destination} takes work again" if is_held else ""
        return f"{_name(row)} would be sent{again} to {row.destination} at {stamp(at)}{instead}{held}."

    def _of_fallback(self, row: Reminder, reason: str, lanes: Lanes) -> list[str]:
        if not (row.fallback_to and row.is_waiting):
            return []
        ended = endings.unsent(self.call.runtime, row, End(states.SUPPRESSED, reason), lanes, now=self.call.now())
        return [self._of_new(each) for each in ended.made if isinstance(each, Reminder) and each.fallback_for]

    def _was_sent(self, row: Reminder) -> bool:
        timer = self.rehearsal.records.get(Timer.pk_of(row.timer_name or ""))
        return timer is not None and any(step.key == row.key and step.sent_keys for step in timer.steps)

    def _of_dropped(self, row: Reminder, reason: str, condition: str = "") -> str:
        doubt = " An attempt may already have arrived." if row.maybe_sent or row.attempt_open else ""
        cause = why.reason_in_words(row, reason, at=self.call.now())
        return f"{_name(row)} would be dropped{condition}, because {cause}.{doubt}"

    def _of_open_reminders(self, owner: Owner) -> Iterator[str]:
        """Tell of those that no write touches, and that their owner refuses or allows only when they come to start."""
        now = self.call.now()
        if isinstance(owner, Rule):
            own = lookups.unresolved_occurrences(self.real, owner, MAX_OCCURRENCES)
        else:
            stored = table.get(self.real, type(owner), owner.id)
            own = lookups.reminders_by_key(self.real, stored.reminder_keys if stored else [])
        own += lookups.reminders_by_key(self.real, [row.fallback_key for row in own if row.fallback_key])
        rows = [row for row in own if row.is_waiting and row.pk not in self.rehearsal.records]
        if isinstance(owner, Timer):
            yield from map(self._of_new, heartbeats.put_off(self.call.runtime, rows).values())
        before, after = (owner_kinds.refusals(runtime, rows, now) for runtime in (self.real, self.call.runtime))
        for row in {row.id: row for row in rows}.values():
            if row.id in before and row.id not in after:
                yield self._of_new(row)
            elif row.id in after and row.id not in before:
                is_ahead = owner.state == states.PAUSED and row.next_attempt_at > now
                lasts = f" if the pause lasts until {stamp(row.next_attempt_at)}" if is_ahead else ""
                yield self._of_dropped(row, after[row.id], lasts)

    def _of_stock(self, hold: Reservation) -> Iterator[str]:
        moves = {each.item.id: each.available for each in self.rehearsal.updates if isinstance(each, StockUpdate)}
        for pool, amount in moves.items():
            if amount:
                yield f"{abs(amount)} would {'go back to' if amount > 0 else 'be taken from'} the pool {pool}."
        if hold.state not in (states.HELD, states.CONFIRMED):
            for pool in sorted({share.pool for share in hold.shares} - moves.keys()):
                yield f"Nothing would go back to the pool {pool}, which has been deleted since."


def _name(row: Reminder) -> str:
    if row.fallback_for:
        return f"The fallback for {row.fallback_for['key']}"
    if row.timer_step:
        return f"The step {row.timer_step}"
    if row.is_notice or row.is_report:
        return f"A {row.type} {'notice' if row.is_notice else 'report'}"
    return f"The {'run' if row.rule_id else 'warning'} of {stamp(row.due_at)}"
