"""What keeps a reminder from leaving when its turn has come: its recipient's opt-out, or its destination's shadow."""

from duework_core.channels.recipients import normal_form
from duework_core.domain import content, states
from duework_core.runtime.services import Runtime
from duework_core.sending import event
from duework_core.store import opt_outs, table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.reminders import Reminder


def reason(runtime: Runtime, reminder: Reminder, lanes: Lanes) -> str | None:
    """Return the reason that it would be suppressed now, if there is one."""
    recipient = lanes.stack_row.has_opt_outs and recipient_of(reminder)
    if recipient and opt_outs.applies(runtime, normal_form(recipient), reminder.destination):
        return states.OPTED_OUT
    return states.SHADOW if is_in_shadow(reminder, lanes) else None


def reason_at_start(runtime: Runtime, started: Reminder, lanes: Lanes) -> str | None:
    """Ask after the start is stored, so that no attempt starts once an opt-out has been answered (G5)."""
    if not lanes.stack_row.has_opt_outs and recipient_of(started):  # the first may have come since `lanes` was read
        lanes = read_lanes(runtime, [started.destination])
    return reason(runtime, started, lanes)


def is_in_shadow(reminder: Reminder, lanes: Lanes) -> bool:
    destination = lanes.destinations.get(reminder.destination)
    if not (destination and destination.shadow) or _is_news_for_a_program(reminder):
        return False
    recipient = destination.shadow_except and recipient_of(reminder)
    return not (recipient and normal_form(recipient) in (destination.shadow_except or ()))


def bars_fallback(ended: Reminder, parts: content.Content, lanes: Lanes) -> bool:
    """Say whether a fallback would get round a shadow, or reach the very address that has opted out."""
    if is_in_shadow(ended, lanes):
        return True
    recipients = (each["recipient"] for each in (parts, content.for_fallback(parts)))
    return ended.reason == states.OPTED_OUT and len(set(map(normal_form, recipients))) == 1


def recipient_of(reminder: Reminder) -> str | None:
    """Return the person that it is a message to, if it is one and still has its content."""
    return None if _is_news_for_a_program(reminder) else content.decode(table.content(reminder)).get("recipient")


def _is_news_for_a_program(reminder: Reminder) -> bool:
    return event.type_of(reminder) in (*states.NOTICES, *states.REPORTS)
