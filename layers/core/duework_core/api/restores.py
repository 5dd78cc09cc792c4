"""Finishing a restore: settling what the old stack may have done since the backup, and letting the new one run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Literal

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import pages
from duework_core.api.call import Call, current, is_transient
from duework_core.api.reminders import effects, lists
from duework_core.api.views import show
from duework_core.domain import states
from duework_core.domain.errors import copy_unfinished
from duework_core.domain.times import END_OF_TIME, MILLISECOND, after
from duework_core.models import operations as models
from duework_core.models.common import Bulk
from duework_core.sending import active_shards, decisions, endings, heartbeats, hold_endings, pass_requests, rule_runs
from duework_core.store import owner_kinds, restores, table
from duework_core.store import reminder_transitions as transitions
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.writes import retry_lost_race, save, save_change

router = Router()

_Position = tuple[Literal["reminders"], lists.InGroup | None] | tuple[Literal["holds", "rules"], pages.InOrder | None]
_Action = tuple[Record, str]
_NEXT_STAGES = {"reminders": ("holds", None), "holds": ("rules", None), "rules": None}


@router.post("/v1/restore/finish")
def finish_restore(body: Bulk) -> models.RestoreFinish:
    """Settle a page of what the old stack may have sent. The last page ends the restore, and work goes out again."""
    call = current.get()
    runtime = call.runtime
    lanes = read_lanes(runtime, [])
    restore = restores.read()
    ran_until = restore.ran_until if restore else None
    if not lanes.is_restoring:
        return models.RestoreFinish(items=[], next_cursor=None, restoring=False, ran_until=ran_until)
    if not (ran_until and restore and restore.is_copied):
        raise copy_unfinished()
    rows, next_cursor = _read_page(call, body, lanes, ran_until)
    settling = _Settling(call, read_lanes(runtime, (row.destination for row in rows)), ran_until, body.dry_run)
    actions = chain.from_iterable(runtime.threads.each(settling.settle, rows))
    items = [show(models.Settled, row, key=row.handle, action=action) for row, action in actions]
    is_over = next_cursor is None and not body.dry_run
    if is_over:
        _let_it_run(call, ran_until)
    return models.RestoreFinish(items=items, next_cursor=next_cursor, restoring=not is_over, ran_until=ran_until)


def _read_page(call: Call, body: Bulk, lanes: Lanes, ran_until: datetime) -> tuple[list[Record], str | None]:
    stage, inner = pages.start(body.cursor, _Position) or ("reminders", None)
    # As far ahead as the old stack can have leased anything.
    until = after(max(call.now(), ran_until), call.runtime.settings.look_ahead_seconds)
    rows: Sequence[Record]
    if stage == "reminders":
        rows, inner = lists.of_group(call, None, "open", inner, body.limit, until)
    elif stage == "holds":  # all of them, since any may have been erased
        rows, inner = pages.read_in_order(Reservation, lanes.shards_of([Reservation.LANE]), "open", inner, body.limit)
    else:
        rows, inner = pages.read_in_order(Rule, lanes.shards_of([Rule.LANE]), "open", inner, body.limit, until)
    return list(rows), pages.cursor((stage, inner) if inner else _NEXT_STAGES[stage])


@dataclass(frozen=True)
class _Settling:
    call: Call
    lanes: Lanes
    ran_until: datetime
    dry_run: bool

    def settle(self, candidate: Record) -> list[_Action]:
        """Settle one record, and return what the reply lists for it. A damaged one is left."""
        try:
            return self._settle(candidate)
        except Exception as error:
            if is_transient(error):
                raise
            self.call.runtime.report("settling a row failed", error, id=candidate.id)
            return []

    @retry_lost_race
    def _settle(self, candidate: Record) -> list[_Action]:
        match table.get(self.call.runtime, type(candidate), candidate.id):
            case Reminder() as reminder if reminder.state in states.OPEN:
                present = heartbeats.put_off(self.call.runtime, [reminder]).get(reminder.id, reminder)
                return self._settle_reminder(present, self.lanes, saves=not self.dry_run)
            case Reservation() as hold if hold.is_open:
                return self._settle_hold(hold)
            case Rule() as rule if rule.due_at:
                return self._settle_rule(rule)
        return []

    def _settle_reminder(self, reminder: Reminder, lanes: Lanes, *, saves: bool) -> list[_Action]:
        runtime = self.call.runtime
        now = self.call.now()
        if reminder.was_due_in_old_stack(self.ran_until) or reminder.state == states.SENDING:
            change = endings.settled(runtime, reminder, lanes, self.ran_until, now=now)
            row = save_change(runtime, change).row if saves else change.row
        else:
            if reminder.state == states.QUEUED and saves:  # its message was on the old stack's queue
                save(runtime, transitions.release_lease(reminder, now=now))
            if not (row := reminder).is_due_by(now):
                return []
        if row.state not in states.OPEN:
            return [(row, {states.UNKNOWN: "park", states.CANCELLED: "cancel"}.get(row.state, "drop"))]
        is_refused = not row.is_notice and owner_kinds.refusals(runtime, [row], now).get(row.id)
        if (
            is_refused
            or effects.barred(self.call, row, lanes)
            or not decisions.expected_at(runtime.settings, row, lanes, now=now)
        ):
            return [(row, "drop")]
        return [(row, "resend" if row.maybe_sent else "send")]

    def _settle_hold(self, hold: Reservation) -> list[_Action]:
        runtime = self.call.runtime
        now = self.call.now()
        if not hold.erased_at and hold.expires_at > now:
            return []
        # The copy has erased its content, but could not give back its stock or tell its caller.
        state = states.CANCELLED if hold.erased_at else states.EXPIRED
        lanes = read_lanes(runtime, [hold.expiry_destination])
        key, due_at = (f"reservation-{hold.id}-{state}", now) if hold.erased_at else (hold.overdue_key, hold.expires_at)
        notice = hold.new_reminder(key, lanes, type=f"reservation.{state}", due_at=due_at, now=now)
        if not self.dry_run:
            hold_endings.end(runtime, hold, state, None, notify=True, now=now)
        # A claim settles the notice in the same way.
        return [(hold, "cancel" if hold.erased_at else "expire"), *self._settle_reminder(notice, lanes, saves=False)]

    def _settle_rule(self, rule: Rule) -> list[_Action]:
        runtime = self.call.runtime
        now = self.call.now()
        free_until = rule_runs.last_free_at(runtime, rule, self.lanes, self.ran_until, now=now)
        recurrence = rule_runs.recurrence_of(rule, rule.next_at)
        actions: list[_Action] = []
        since = rule.next_at - MILLISECOND
        for action, until in (("skip", free_until), ("send", self.ran_until), ("catch_up", now)):
            at = next((at for at in recurrence.after(since) if at not in rule.skips), END_OF_TIME)
            actions += [(rule, action)] if at <= until else []
            since = max(since, until)
        if not self.dry_run:
            if rule.next_at <= free_until:
                rule = rule_runs.skip_restored(runtime, rule, free_until, now=now)
            while rule.due_at and rule.due_at <= self.ran_until:  # the old stack made these in time, and held them
                rule = rule_runs.run(runtime, rule, until=self.ran_until, misses=False, now=now).row
        return actions


@retry_lost_race
def _let_it_run(call: Call, ran_until: datetime) -> None:
    runtime = call.runtime
    lanes = read_lanes(runtime, [])
    lanes.tick_state.end_outage(now=call.now())  # so that each rule's catch_up decides on what fell due meanwhile
    running = lanes.stack_row.copy()
    running.restoring = None
    running.ran_until = ran_until
    save(runtime, running, call.audit("restore.finish"))
    pass_requests.ask_now(runtime, [each.shard for each in active_shards.read(runtime, now=call.now())])
