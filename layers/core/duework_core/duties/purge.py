"""Retention. A marker's removal by TTL only says "look": what happens depends on the row as it is now."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any, TypeVar

from duework_core.domain import states
from duework_core.runtime import batches
from duework_core.runtime.services import Runtime
from duework_core.sending.hold_endings import pools_of
from duework_core.store import archive, calendars, canary, earlier_formats, entries, lookups, owner_kinds, table
from duework_core.store.items import MAIN, Damaged, Item, Marker, Retained
from duework_core.store.lanes import read_lanes
from duework_core.store.owner import Owner
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.timers import Timer
from duework_core.store.writes import LostRace, mark_for_purge, save

T = TypeVar("T")
Key = tuple[str, str]
LOOK_AGAIN = timedelta(days=1)


def handle(runtime: Runtime, event: dict[str, Any], context: object) -> dict[str, Any]:
    with runtime.invocation():
        marked = {record["eventID"]: _marked_keys(record) for record in event["Records"]}
        purge = Purge(runtime)
        purge.run(list(dict.fromkeys(key for named in marked.values() for key in named)))
        return batches.response(
            event, "DynamoDBStreams", lambda record: not purge.failed.isdisjoint(marked[record.event_id])
        )


def _marked_keys(record: dict[str, Any]) -> list[Key]:
    pk, sk = (record["dynamodb"]["Keys"][name]["S"] for name in ("pk", "sk"))
    return earlier_formats.marked_keys((pk, sk.removeprefix(Marker.PREFIX))) if sk.startswith(Marker.PREFIX) else []


class Purge:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.now = runtime.now()
        self.retention = runtime.settings.retention
        self.failed: set[Key] = set()
        self.archived: list[str] = []

    def run(self, marked: list[Key]) -> None:
        runtime = self.runtime
        # During a restore, a marker may have been copied before the rows that it depends on.
        if self._guarded(marked, lambda: read_lanes(runtime, []).is_restoring):
            marked = self._put_off(marked)
        by_kind: dict[str, list[Key]] = defaultdict(list)
        for pk, sk in (key for key in marked if key not in self.failed):
            if (pk, sk) == canary.KEY:
                self._guarded([canary.KEY], canary.answer)
                continue
            if not sk.startswith(f"{calendars.VERSION}#"):  # a timer of any age may count on a calendar's earlier form
                by_kind[pk.partition("#")[0] if sk == MAIN else "entry"].append((pk, sk))
        # Reminders first: an owner waits for its own.
        for kind in (Reminder.KIND, *(owner.KIND for owner in owner_kinds.KINDS), "entry"):
            if by_kind[kind]:
                self._guarded(by_kind[kind], partial(self._purge, by_kind[kind]))
        runtime.meter.count("Purged", len(self.archived))
        runtime.meter.count("PurgeFailures", len(self.failed))
        summary = {"markers": len(marked), "archived": dict(Counter(self.archived)), "failed": len(self.failed)}
        runtime.log.info("purge", extra=summary)
        # A summary is itself an entry, so summing up entries alone would never end.
        if self.failed or set(self.archived) - {"entry"}:
            with runtime.best_effort("recording the purge"):
                save(runtime, entries.audit(runtime, "purge", "purge", now=self.now, **summary))

    def _put_off(self, marked: list[Key]) -> list[Key]:
        """Mark these rows again for another day. Return what is left to do now, which is only the purge's own test."""
        for key in set(marked) - {canary.KEY}:
            self._guarded([key], partial(mark_for_purge, Item(*key), self.now + LOOK_AGAIN))
        return [key for key in marked if key == canary.KEY]

    def _guarded(self, marked: list[Key], step: Callable[[], T]) -> T | None:
        try:
            return step()
        except Exception as error:
            self.runtime.report("purge failed", error, ids=[pk for pk, _ in marked[:5]])
            self.failed.update(marked)
            return None

    def _each(self, step: Callable[[Retained], T], items: list[Retained]) -> list[T | None]:
        return self.runtime.threads.each(lambda item: self._guarded([(item.pk, item.sk)], partial(step, item)), items)

    def _purge(self, marked: list[Key]) -> None:
        found = [item for item in Item.batch_get(marked, consistent_read=True) if isinstance(item, Retained)]
        for item in found:
            if isinstance(item, Damaged):  # it may be mended, or a later release may come back
                mark_for_purge(item, self.now + LOOK_AGAIN)
        # Unresolved or reopened work has no end. It gets a new marker when it does.
        ended = [
            item for item in self._each(self._end_if_done, table.intact(self.runtime, found)) if item and item.ended_at
        ]
        ttls = dict(zip(((item.pk, item.sk) for item in ended), self._each(self._ttl_or_strip, ended), strict=True))
        by_day: dict[date, list[Retained]] = defaultdict(list)
        for each in ended:
            if ttls[each.pk, each.sk]:
                by_day[each.ended_at.date()].append(each)
        for items in by_day.values():
            # Those already done stay in the object, so that a replay repeats its name.
            if fresh := [item for item in items if item.ttl is None]:
                archive.write(self.runtime, items)
                self._each(lambda item: self._strip(item, ttls[item.pk, item.sk]), fresh)

    def _end_if_done(self, item: Retained) -> Retained:
        """Store that a timer is done, which no earlier write has said. Look again later at one that is not."""
        if not isinstance(item, Timer) or item.could_end_at is None:
            return item
        timer = lookups.timer_with_steps(self.runtime, item).timer
        if timer.could_end_at:
            mark_for_purge(timer, max(timer.could_end_at + self.retention.shortest, self.now + LOOK_AGAIN))
            return timer
        try:
            return save(self.runtime, timer)
        except LostRace:
            mark_for_purge(item, self.now)
            return item

    def _ttl_or_strip(self, item: Retained) -> datetime | None:
        """Return when the row may go. If that is not known yet, strip what is past its time and look again later."""
        if item.ttl:
            return item.ttl
        ttl = self.retention.removal_at(item.retained_from)
        again_at = self.retention.next_strip_at(item.ended_at, self.now)
        if isinstance(item, Owner) and item.OUTLIVES_REMINDERS and not again_at:
            ttls = [reminder.ttl for reminder in lookups.rows_by_key(self.runtime, item.reminder_keys)]
            again_at = None if all(ttls) else self.now + LOOK_AGAIN
            ttl = max(filter(None, [ttl, *ttls]))
        if again_at is None:
            return ttl
        mark_for_purge(item, again_at)
        self._strip(item, None)
        return None

    def _strip(self, item: Retained, ttl: datetime | None) -> None:
        """Remove what is past its time and set the TTL, on condition that the row is still the one archived."""
        stripped = item.copy()
        stripped.ttl = ttl
        if isinstance(stripped, Record) and not self.retention.keeps_content(item.ended_at, self.now):
            stripped.set_content(None)
        if isinstance(stripped, Record) and not self.retention.keeps_transport(item.ended_at, self.now):
            stripped.remove_transport_details()
        if not stripped.changed_fields:
            return
        updates = []
        if ttl and isinstance(item, Reservation) and item.state == states.CONFIRMED:
            # TTL will remove it unseen, so from now on a pool's check takes its share from the pool.
            updates = [pool.add(archived=quantity) for pool, quantity in pools_of(self.runtime, item.shares)]
        try:
            save(self.runtime, stripped, updates=updates)
        except LostRace:
            mark_for_purge(item, self.now)
            return
        if ttl:
            self.archived.append(type(item).__name__.lower())
