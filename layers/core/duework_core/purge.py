"""Retention. A marker's removal by TTL only says "look": what happens depends on the row as it is now."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from duework_core import archive, batches
from duework_core.runtime import Runtime
from duework_core.store import entries, reminders
from duework_core.store.items import MAIN, RECORDS, Entry, Kept, Marker, Reminder, Reservation, Rule
from duework_core.store.retention import stripped
from duework_core.store.table import Conflict

Key = tuple[str, str]
LOOK_AGAIN = timedelta(days=1)


def handle(runtime: Runtime, event: dict[str, Any], context: object) -> dict[str, Any]:
    with runtime.invocation():
        marked = {record["eventID"]: _marked_key(record) for record in event["Records"]}
        purge = Purge(runtime)
        purge.run(list(dict.fromkeys(filter(None, marked.values()))))
        return batches.response(event, "DynamoDBStreams", lambda record: marked[record.event_id] in purge.failed)


def _marked_key(record: dict[str, Any]) -> Key | None:
    pk, sk = (record["dynamodb"]["Keys"][name]["S"] for name in ("pk", "sk"))
    return (pk, sk.removeprefix(Marker.PREFIX)) if sk.startswith(Marker.PREFIX) else None


def _kind_of(key: Key) -> type[Kept] | None:
    return RECORDS.get(key[0].partition("#")[0]) if key[1] == MAIN else Entry


class Purge:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.table = runtime.table
        self.now = runtime.clock.now()
        self.retention = runtime.settings.retention
        self.failed: set[Key] = set()
        self.archived: list[str] = []

    def run(self, keys: list[Key]) -> None:
        runtime = self.runtime
        # Reminders first: a reservation waits for its own.
        for kind in (Reminder, Reservation, Rule, Entry):
            if wanted := [key for key in keys if _kind_of(key) is kind]:
                self._guarded(wanted, partial(self._purge, kind, wanted))
        runtime.meter.count("Purged", len(self.archived))
        runtime.meter.count("PurgeFailures", len(self.failed))
        summary = {"markers": len(keys), "archived": dict(Counter(self.archived)), "failed": len(self.failed)}
        runtime.log.info("purge", extra=summary)
        # A summary is itself an entry, so summing up entries alone would never end.
        if self.failed or set(self.archived) - {"entry"}:
            with runtime.best_effort("recording the purge"):
                self.table.commit(entries.audit(self.table, "purge", "purge", now=self.now, **summary))

    def _guarded(self, keys: list[Key], step: Callable[[], Any]) -> Any:
        with self.runtime.best_effort("purge", ids=[pk for pk, _ in keys[:5]]):
            return step()
        self.failed.update(keys)
        return None

    def _each(self, step: Callable[[Kept], Any], items: list[Kept]) -> list[Any]:
        return self.runtime.clock.each(lambda item: self._guarded([(item.pk, item.sk)], partial(step, item)), items)

    def _purge(self, kind: type[Kept], keys: list[Key]) -> None:
        # Unresolved or reopened work has no end. It gets a new marker when it does.
        ended = [item for item in kind.batch_get(keys, consistent_read=True) if item.ended_at]
        ttls = dict(zip(((item.pk, item.sk) for item in ended), self._each(self._ttl, ended), strict=True))
        by_day: dict[date, list[Kept]] = defaultdict(list)
        for item in ended:
            if ttls[item.pk, item.sk]:
                by_day[item.ended_at.date()].append(item)
        for items in by_day.values():
            # Those already done stay in the object, so that a replay repeats its name.
            if fresh := [item for item in items if item.ttl is None]:
                archive.write(self.runtime, items)
                self._each(lambda item: self._strip(item, ttls[item.pk, item.sk]), fresh)

    def _ttl(self, item: Kept) -> datetime | None:
        """When the row may go. If that cannot be said yet, strips what is past its class and looks again."""
        if item.ttl:
            return item.ttl
        ttl = item.ended_at + self.retention.outcome + timedelta(seconds=1)
        again_at = self.retention.next_strip_at(item.ended_at, self.now)
        if isinstance(item, Reservation) and not again_at:
            # Were it to go first, its id could be used again, and the new hold could never write its notice.
            ttls = [reminder.ttl for reminder in reminders.by_keys(self.table, item.reminder_keys)]
            again_at = None if all(ttls) else self.now + LOOK_AGAIN
            ttl = max(filter(None, [ttl, *ttls]))
        if again_at is None:
            return ttl
        self.table.mark(item, again_at)
        self._strip(item, None)
        return None

    def _strip(self, item: Kept, ttl: datetime | None) -> None:
        """One write, conditional on the version that was archived."""
        content = not self.retention.keeps_content(item.ended_at, self.now)
        transport = not self.retention.keeps_transport(item.ended_at, self.now)
        changed = stripped(item, content=content, transport=transport).changed(ttl=ttl)
        if not changed.dirty:
            return
        try:
            self.table.commit(changed)
        except Conflict:
            self.table.mark(item, self.now)
            return
        if ttl:
            self.archived.append(type(item).__name__.lower())
