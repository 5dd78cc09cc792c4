"""Finishing a restore: settling what the old stack may have done since the backup, and letting the new one run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import pages
from duework_core.api.call import Call, current, is_transient
from duework_core.api.reminders import lists
from duework_core.api.views import show
from duework_core.domain import states
from duework_core.domain.errors import copy_unfinished
from duework_core.domain.times import after
from duework_core.models import operations as models
from duework_core.models.common import Bulk
from duework_core.sending import active_shards, endings, hold_endings, pass_requests, rule_runs
from duework_core.store import reminder_transitions as transitions
from duework_core.store import restores, table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.writes import retry_lost_race, save, save_change

router = Router()

_Position = tuple[Literal["reminders"], lists.InGroup | None] | tuple[Literal["holds", "rules"], pages.InOrder | None]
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
    actions = zip(rows, runtime.threads.each(settling.settle, rows), strict=True)
    items = [show(models.Settled, row, key=row.handle, action=action) for row, action in actions if action]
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

    def settle(self, candidate: Record) -> str | None:
        """Settle one record, and return the action that the reply lists for it, if any. A damaged one is left."""
        try:
            return self._settle(candidate)
        except Exception as error:
            if is_transient(error):
                raise
            self.call.runtime.report("settling a row failed", error, id=candidate.id)
            return None

    @retry_lost_race
    def _settle(self, candidate: Record) -> str | None:
        match table.get(self.call.runtime, type(candidate), candidate.id):
            case Reminder() as reminder if reminder.state in states.OPEN:
                return self._settle_reminder(reminder)
            case Reservation() as hold if hold.is_open:
                return self._settle_hold(hold)
            case Rule() as rule if rule.due_at and rule.due_at <= self.ran_until:
                if not self.dry_run:
                    rule_runs.skip_restored(self.call.runtime, rule, self.ran_until, now=self.call.now())
                return "skip"
        return None

    def _settle_reminder(self, reminder: Reminder) -> str | None:
        runtime = self.call.runtime
        lanes = self.lanes
        now = self.call.now()
        is_in_doubt = reminder.due_at <= self.ran_until or reminder.needs_doubt(self.ran_until)
        if not is_in_doubt and reminder.state != states.SENDING:
            if reminder.state == states.QUEUED and not self.dry_run:  # its message was on the old stack's queue
                save(runtime, transitions.release_lease(reminder, now=now))
            return "send" if reminder.is_due_by(now) else None
        doubted = endings.doubted(runtime, reminder, lanes, now=now)
        if not self.dry_run:
            save_change(runtime, doubted)
        return {states.PENDING: "resend", states.UNKNOWN: "park", states.CANCELLED: "cancel"}[doubted.row.state]

    def _settle_hold(self, hold: Reservation) -> str | None:
        runtime = self.call.runtime
        now = self.call.now()
        if not hold.erased_at and hold.expires_at > now:
            return None
        if not self.dry_run:
            # The copy has erased its content, but could not give back its stock or tell its caller.
            state = states.CANCELLED if hold.erased_at else states.EXPIRED
            hold_endings.end(runtime, hold, state, None, notify=True, now=now)
        return "cancel" if hold.erased_at else "expire"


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
