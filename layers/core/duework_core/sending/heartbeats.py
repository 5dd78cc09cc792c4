"""Steps that a heartbeat has put off. A beat writes only its timer, so a step's stored time is just a time to look."""

from duework_core.runtime.services import Runtime
from duework_core.store import table
from duework_core.store.reminders import Reminder
from duework_core.store.timers import Timer


def put_off(runtime: Runtime, rows: list[Reminder]) -> dict[str, Reminder]:
    """Return, by id, each of these reminders that has a later time now, as it would be saved with that."""
    steps = [row for row in rows if row.is_untried_step]
    timers = {timer.id: timer for timer in table.get_many(runtime, Timer, (row.timer_name for row in steps))}
    followed = (timers[row.timer_name].with_present_time(row) for row in steps if row.timer_name in timers)
    return {row.id: row for row in followed if row.changed_fields}
