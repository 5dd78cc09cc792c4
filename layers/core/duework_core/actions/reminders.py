from dataclasses import dataclass
from datetime import datetime

from duework_core.actions import creation, cursors, views
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Millis, Paging
from duework_core.actions.why import why
from duework_core.domain import keys, states
from duework_core.domain.content import Envelope
from duework_core.domain.decision import Wait
from duework_core.domain.errors import Invalid, Refusal
from duework_core.domain.times import after, from_millis, to_millis
from duework_core.sending import claims, decisions
from duework_core.store import indexes, lanes, reminders, table
from duework_core.store.items import MAIN, Glimpse, Shard
from duework_core.store.lanes import Lanes
from duework_core.store.learned import EVERY_LANE
from duework_core.store.reminder import Reminder

MAX_SORTED = 1000
_InSubject = tuple[tuple[Millis, str] | None, str | None]
DESTINATIONS_A_PAGE = 102  # so that a hundred, with EVERY_LANE's row, need no second page


@dataclass(frozen=True)
class Wanted:
    key: str
    envelope: Envelope
    due_at: datetime | None
    delay_seconds: float | None
    deliver_by: datetime | None


def view(call: Call, row: Reminder, known: Lanes | None = None) -> View:
    now, known = call.now(), known or lanes.read(call.runtime, [row.destination])
    if not call.runtime.settings.retention.keeps_transport(row.ended_at, now):
        row = row.changed(attempts=None, retries=None)
    attempts = [
        {
            "number": each["n"],
            "started_at": from_millis(each["at"]),
            "outcome": each.get("o"),
            "reason": each.get("r"),
            "detail": each.get("d"),
        }
        for each in row.attempts or []
    ]
    can_retry = row.state in (states.FAILED, states.UNKNOWN) and views.has_content(call, row) and not row.cancel_asked
    return {
        **views.record(call, row),
        **row.values("key", "type", "reservation_id", "rule_id", "reason", "due_at", "deliver_by", "attempt_count"),
        **row.values("timer_name", "fallback_key", "fallback_for", "report_of", "receipt", "note"),
        "ended_by": row.ended_by if row.ended_at else None,
        "next_attempt_at": _next_attempt_at(call, row, known, now),
        "attempts": attempts,
        "retries": [{"at": from_millis(at), "by": by} for at, by in row.retries or []],
        "possible_duplicate": bool(row.possible_duplicate),
        "maybe_sent": bool(row.maybe_sent),
        "cancel_requested": bool(row.cancel_asked),
        "can_retry": can_retry,
        "why": why(call.runtime.settings, row, known, can_retry=can_retry, now=now),
    }


def _next_attempt_at(call: Call, row: Reminder, known: Lanes, now: datetime) -> datetime | None:
    if row.attempt_open or row.state not in states.OPEN:
        return None
    decision = decisions.decide(call.runtime.settings, row, known, now=now)
    was_throttled = bool(row.attempts) and row.attempts[-1].get("o") == "throttled"
    if isinstance(decision, Wait) and (
        decision.reason == "window" or (was_throttled and decision.reason == "throttled")
    ):
        return decision.until or row.next_attempt_at
    return row.next_attempt_at


def _store(call: Call, wanted: Wanted, known: Lanes) -> tuple[Reminder, bool]:
    envelope = wanted.envelope

    def create() -> Reminder:
        now = call.now()
        creation.destination(known, envelope.destination)
        due_at = wanted.due_at or after(now, wanted.delay_seconds or 0)
        if wanted.deliver_by and wanted.deliver_by <= due_at:
            raise Invalid("deliver_by: must be later than the due time.")
        reminder = Reminder.new(
            wanted.key,
            known,
            type=states.DUE,
            due_at=due_at,
            deliver_by=wanted.deliver_by,
            now=now,
            **creation.checked(known, envelope, {"due_at": due_at}),
        )
        return table.commit(call.runtime, reminder)

    return creation.once(call, Reminder, keys.reminder_id(wanted.key), envelope.fingerprint, create, "key")


def create(call: Call, wanted: Wanted) -> tuple[View, bool]:
    """The reminder, and whether it is new."""
    [result] = create_each(call, [wanted])
    if isinstance(result, Exception):
        raise result
    return result


def create_each(call: Call, batch: list[Wanted]) -> list[tuple[View, bool] | Exception]:
    """A result for each, in order. One that fails spoils no other."""
    known = lanes.read(call.runtime, (name for wanted in batch for name in wanted.envelope.destinations))
    stored: dict[str, Reminder] = {}
    results: dict[int, tuple[View, bool] | Exception] = {}

    def create_in_order(positions: list[int]) -> None:
        for position in positions:
            try:
                reminder, created = _store(call, batch[position], known)
                results[position], stored[reminder.id] = (view(call, reminder, known), created), reminder
            except Exception as error:
                results[position] = error

    # Items that share a key must not race: the first one wins.
    by_key: dict[str, list[int]] = {}
    for position, wanted in enumerate(batch):
        by_key.setdefault(wanted.key, []).append(position)
    call.runtime.threads.each(create_in_order, list(by_key.values()))
    claims.hand_off(call.runtime, list(stored.values()), known)
    return [results[position] for position in range(len(batch))]


def get(call: Call, id: str) -> View:
    return view(call, reminders.require(call.runtime, id))


def find(
    call: Call,
    paging: Paging,
    *,
    key: str | None,
    subject: str | None,
    state: str | None,
    destination: str | None,
    due: bool,
) -> View:
    """The state "open" stands for pending, queued and sending. With `due`, it is what the backlog counts."""
    of, now = ("reminders", key, subject, state, destination, due), call.now()
    if due and state not in ("open", *states.OPEN):
        raise Invalid("due: is for open reminders, so pass state=open with it.")

    def matches(row: Glimpse | Reminder) -> bool:
        in_state = row.state in states.OPEN if state == "open" else state in (None, row.state)
        return (row.kind, row.sk) == (Reminder.KIND, MAIN) and in_state and destination in (None, row.destination)

    if key and not paging.cursor:
        found, next_cursor = reminders.by_keys(call.runtime, [key]), None
    elif subject:
        found, next_cursor = _of_subject(call, of, paging, subject)
    elif state and state in ("open", *states.UNRESOLVED, states.FAILED):
        group = "open" if state in states.OPEN else state
        found, next_cursor = _of_group(call, of, paging, destination, group, now if due else None)
    else:
        nominees, next_cursor = cursors.page(of, indexes.whole_table(), paging, matches)
        found = table.get_many(call.runtime, Reminder, (row.id for row in nominees))
    rows = [row for row in found if matches(row) and subject in (None, row.subject)]
    rows = [row for row in rows if not due or row.opened_at <= now]
    known = lanes.read(call.runtime, (row.destination for row in rows))
    return cursors.paged(views.each(call, lambda row: view(call, row, known), rows), next_cursor)


def _of_subject(call: Call, of: object, paging: Paging, subject: str) -> tuple[list[Reminder], str | None]:
    """By due time. The index has no such order, so each page reads them all; more than MAX_SORTED come by id."""
    sources = indexes.of_subject(subject, Reminder.pk_of(""))
    past, inner = cursors.decode(of, paging.cursor, _InSubject) if paging.cursor else (None, None)
    most = 2 * MAX_SORTED if past else MAX_SORTED  # it may have grown since the first page
    nominees, more = cursors.page(of, sources, Paging(most)) if not inner else ([], inner)
    if more and past:
        raise Invalid("cursor: the subject has grown too much since the first page. List it again from the start.")
    if more:
        nominees, inner = cursors.page(of, sources, Paging(paging.limit, inner))
        rows = table.get_many(call.runtime, Reminder, (row.id for row in nominees))
        return rows, inner and cursors.encode(of, [None, inner])

    def place(row: Reminder) -> tuple[int, str]:
        return to_millis(row.due_at), row.id

    rows = sorted(table.get_many(call.runtime, Reminder, (row.id for row in nominees)), key=place)
    rows = [row for row in rows if not past or place(row) > past]
    shown = rows[: paging.limit]
    return shown, cursors.encode(of, [place(shown[-1]), None]) if rows[paging.limit :] else None


def _of_group(
    call: Call, of: object, paging: Paging, name: str | None, group: str, until: datetime | None
) -> tuple[list[Reminder], str | None]:
    """One page looks at no more than a hundred destinations."""
    if name:
        return cursors.in_order(
            call, of, Reminder, lanes.read(call.runtime, [name]).shards_of([name]), group, paging, until
        )
    after_name, inner = cursors.decode(of, paging.cursor, tuple[str, str | None]) if paging.cursor else ("", None)
    rows = lanes.rows_after(after_name, DESTINATIONS_A_PAGE)
    shards = [Shard(row.name, shard) for row in rows if row.name != EVERY_LANE for shard in range(row.shards)]
    found, inner = cursors.in_order(call, of, Reminder, shards, group, Paging(paging.limit, inner), until)
    if inner:
        return found, cursors.encode(of, [after_name, inner])
    return found, cursors.encode(of, [rows[-1].name, None]) if len(rows) == DESTINATIONS_A_PAGE else None


def cancel(call: Call, id: str) -> View:
    return view(call, reminders.cancel(call.runtime, id, call.actor, now=call.now()))


def resolve(call: Call, id: str, state: str, note: str) -> View:
    reminder = reminders.resolve(call.runtime, id, call.actor, state, note, now=call.now())
    claims.hand_off(call.runtime, [reminder])
    return view(call, reminder)


def retry(call: Call, id: str, *, allow_duplicate: bool) -> View:
    reminder = reminders.retry(call.runtime, id, call.actor, allow_duplicate=allow_duplicate, now=call.now())
    claims.hand_off(call.runtime, [reminder])
    return view(call, reminder)


def retry_all(
    call: Call,
    destination: str,
    state: str,
    paging: Paging,
    *,
    only: list[str] | None,
    allow_duplicate: bool,
    dry_run: bool,
) -> View:
    runtime, now = call.runtime, call.now()
    known = lanes.read(runtime, [destination])
    creation.destination(known, destination)
    if state == states.UNKNOWN and not allow_duplicate:
        raise reminders.may_have_been_sent()
    of = ("retry-all", destination, state)
    began, inner = cursors.decode(of, paging.cursor, tuple[Millis, str]) if paging.cursor else (to_millis(now), None)
    shards = known.shards_of([destination])
    if only is None:
        found, inner = cursors.in_order(call, of, Reminder, shards, state, Paging(paging.limit, inner))
    else:
        found, inner = [row for row in reminders.by_keys(runtime, only) if row.destination == destination], None

    def retried(row: Reminder) -> Reminder | None:
        try:
            reminders.check_retry(runtime, row, allow_duplicate=allow_duplicate, now=now)
            if dry_run:
                return row
            return reminders.retry(runtime, row.id, call.actor, allow_duplicate=allow_duplicate, now=now)
        except Refusal:
            return None

    rows = [row for row in found if row.state == state]
    if paging.cursor:  # one that fails again at once re-enters the index, and must not be met on a later page
        rows = [row for row in rows if not row.attempts_before_retry or to_millis(row.opened_at) < began]
    done = [row for row in runtime.threads.each(retried, rows) if row]
    claims.hand_off(runtime, done, known)
    return cursors.paged([row.key for row in done], inner and cursors.encode(of, [began, inner]))
