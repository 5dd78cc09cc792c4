"""Taking a receipt from a caller, such as a webhook that sends through a provider of its own."""

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api.call import Call, current
from duework_core.api.reminders.views import require, view
from duework_core.domain import states
from duework_core.domain.errors import Conflict
from duework_core.models import reminders as models
from duework_core.sending import receipts
from duework_core.store import lookups, table
from duework_core.store.reminders import Reminder
from duework_core.store.timers import Timer

router = Router()


@router.post("/v1/reminders/receipt")
def add_receipt(body: models.NewReceipt) -> models.Reminder:
    """Say what became of a message after it was sent. A bounce makes its fallback, and a complaint opts out."""
    call = current.get()
    reminder = _latest_with_event(call, require(call, body.reminder_id()))
    if not reminder.tried_at:
        raise Conflict("not_attempted", "The reminder has had no attempt. Check its id or key.", state=reminder.state)
    return view(call, receipts.take(call.runtime, reminder.id, body.status, call.now()) or reminder)


def _latest_with_event(call: Call, named: Reminder) -> Reminder:
    """Return the reminder that was made in the place of this one, if any was. Its receiver knows only the first id."""
    if named.remade_key and (remade := lookups.reminders_by_key(call.runtime, [named.remade_key])):
        return _latest_with_event(call, remade[0])
    timer = table.get(call.runtime, Timer, named.timer_name) if named.timer_name else None
    if timer and named.state == states.SUPPRESSED:
        steps = lookups.timer_with_steps(call.runtime, timer).reminders.values()
        return max(
            (each for each in steps if each.event_id == named.id), key=lambda each: each.created_at, default=named
        )
    return named
