"""Applying a calendar's edit to the timers that count on it, and to the reminders that wait for it to open.

An edit's row says how far that has come, so a crash costs one page. Rounds over all of the work go on until one has
begun well after the last edit. It runs as one chain of short passes, between which the pass queue serves all else.
"""

from contextlib import suppress
from datetime import datetime
from typing import Any

from pynamodb.exceptions import DeleteError

from duework_core.domain import states
from duework_core.domain.calendars import DAY
from duework_core.domain.errors import Refusal
from duework_core.domain.times import END_OF_TIME, after
from duework_core.runtime.services import Runtime
from duework_core.sending import decisions, pass_requests, timer_edits
from duework_core.store import calendars, indexes, restores, table
from duework_core.store import reminder_transitions as transitions
from duework_core.store.calendars import CalendarEdit, StoredCalendar
from duework_core.store.items import Shard
from duework_core.store.lanes import read_lanes
from duework_core.store.reminders import Reminder
from duework_core.store.timers import Timer
from duework_core.store.writes import LostRace, failed_its_condition, save

SHARD = Shard("_calendars", 0)  # only a name for its passes: it has no rows
PASS_SECONDS = 3
# A request that read the calendar before the edit can still be saving, and an index lags. So a last round follows.
SETTLED_SECONDS = 60
STALLED_SECONDS = 30
SCANNED_ROWS = 2000


def begin(before: StoredCalendar, *, now: datetime) -> CalendarEdit:
    """Return the row that has the work on a calendar looked at again, to be saved with the edit."""
    stored = table.read_even_damaged(CalendarEdit, CalendarEdit.KIND, before.id)
    edit = stored.copy() if isinstance(stored, CalendarEdit) else CalendarEdit(CalendarEdit.KIND, before.id)
    edit.version = stored.version if stored else None
    opens_at = before.calendar().next_open(now + 2 * DAY) or END_OF_TIME  # a window may be read in any zone
    edit.opens_by = max(opens_at + 2 * DAY, edit.opens_by or now)
    edit.edited_at = edit.updated_at = now
    # A round that is under way goes on, or a run of edits would keep it from ever reaching the last pages.
    edit.round_at = min(edit.round_at or now, now)
    return edit


def ask_for_pass(runtime: Runtime, at: datetime) -> None:
    pass_requests.follow_up(runtime, SHARD, at, min_delay_seconds=0)


def resume_stalled(runtime: Runtime, *, now: datetime) -> None:
    if any(after(edit.updated_at, STALLED_SECONDS) <= now for edit in calendars.edits()):
        ask_for_pass(runtime, now)


def run(runtime: Runtime) -> None:
    """Apply the edits for a few seconds, a page of each in turn, and ask for the next pass if any is left."""
    deadline = after(runtime.now(), PASS_SECONDS)
    while edits := calendars.edits():
        edit = min(edits, key=lambda each: max(each.round_at, each.updated_at))
        if edit.round_at > runtime.now() or runtime.now() >= deadline:
            return ask_for_pass(runtime, edit.round_at)
        if (restore := restores.read()) and not restore.is_copied:  # a timer may be there without its reminders
            return None
        with suppress(LostRace):  # to another edit, or to another pass
            _apply_page(runtime, edit)
    return None


def _apply_page(runtime: Runtime, edit: CalendarEdit) -> None:
    moved = edit.copy()
    count, moved.cursor = (_reopen_reminders if edit.is_at_reminders else _recount_timers)(runtime, edit)
    moved.moved_count += count
    moved.updated_at = runtime.now()
    if moved.cursor is None:
        moved.is_at_reminders = not edit.is_at_reminders or None
    if moved.cursor is None and edit.is_at_reminders:
        settled_at = after(edit.edited_at, SETTLED_SECONDS)
        if edit.round_at >= settled_at:
            return _remove(edit)
        has_missed_an_edit = edit.round_at < edit.edited_at
        moved.round_at = moved.updated_at if has_missed_an_edit else max(moved.updated_at, settled_at)
    save(runtime, moved)
    return None


def _remove(edit: CalendarEdit) -> None:
    try:
        edit.delete(CalendarEdit.version == edit.version)
    except DeleteError as error:
        if not failed_its_condition(error):
            raise


def _recount_timers(runtime: Runtime, edit: CalendarEdit) -> tuple[int, Any]:
    names, cursor = indexes.list_page(
        Timer.list_key_of(states.SET), limit=runtime.settings.page_size, cursor=edit.cursor
    )
    timers = [timer for timer in table.get_many(runtime, Timer, names) if timer.calendar == edit.calendar]
    lanes = read_lanes(runtime, (name for timer in timers for name in timer.destinations))
    if not isinstance(lanes.calendar(edit.calendar), StoredCalendar):  # the put that mends it is an edit too
        return 0, None
    # Here, so that the threads share one read of the calendar's history.
    lanes.calendar_history(edit.calendar, min((timer.countdown.since for timer in timers), default=END_OF_TIME))

    def recount(timer: Timer) -> bool:
        try:
            return timer_edits.recount(runtime, timer, lanes)
        except Refusal as error:  # it is damaged, or the calendar no longer reaches its time
            runtime.report("applying a calendar's edit failed", error, id=timer.id)
            return False

    return sum(runtime.threads.each(recount, timers)), cursor


def _reopen_reminders(runtime: Runtime, edit: CalendarEdit) -> tuple[int, Any]:
    """Bring forward the reminders whose window now opens sooner. One whose window opens later finds that out itself."""
    now = runtime.now()
    candidates, cursor = indexes.scan_waking(
        since=now, until=max(now, edit.opens_by), limit=SCANNED_ROWS, cursor=edit.cursor
    )
    at_an_opening = (
        row for row in candidates if row.kind == Reminder.KIND and not row.wake_at.second + row.wake_at.microsecond
    )
    rows = [
        row for row in table.get_many(runtime, Reminder, (row.id for row in at_an_opening)) if _waits_for_window(row)
    ]
    lanes = read_lanes(runtime, (row.destination for row in rows))

    def reopen(row: Reminder) -> Reminder | None:
        opens_at = decisions.next_opening(row, lanes, max(now, row.due_at))
        if opens_at is None or opens_at >= row.next_attempt_at:
            return None
        return save(runtime, transitions.wait_for_window(row, opens_at, now=now))

    reopened = list(filter(None, runtime.threads.each(reopen, rows)))
    first_at = {
        Shard(row.destination, row.shard): row.wake_at
        for row in sorted(reopened, key=lambda row: row.wake_at, reverse=True)
    }
    runtime.threads.each(lambda shard: pass_requests.follow_up(runtime, shard, first_at[shard]), sorted(first_at))
    return len(reopened), cursor


def _waits_for_window(row: Reminder) -> bool:
    return row.is_pending and row.was_deferred_to(row.next_attempt_at)
