"""The client, which has one method for each route and takes times as aware datetimes or RFC 3339 text."""

import copy
import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack
from urllib.parse import quote, urlencode

from pydantic_core import to_json
from typing_extensions import deprecated

from duework.errors import BatchError, DueworkError, DueworkWarning, error_for
from duework.traces import active_traceparent
from duework.transport import Transport, new_session, url_of_stack
from duework_core.channels import CHANNELS
from duework_core.domain import numbers
from duework_core.models.calendars import Calendar
from duework_core.models.common import BatchResult
from duework_core.models.destinations import Destination, SavedDestination
from duework_core.models.operations import AuditEntry, Settled, Status, Switch
from duework_core.models.pools import Pool, PoolCheck
from duework_core.models.reminders import Reminder, Replay
from duework_core.models.reservations import Reservation
from duework_core.models.rules import Occurrence, Occurrences, Revision, Rule
from duework_core.models.subjects import DestinationReceipt, Receipt, Touched
from duework_core.models.timers import SavedTimer, Timer, TimerRevision

if TYPE_CHECKING:
    import boto3

When = datetime | str

_MAX_BATCH_ITEMS = 100
_NOT_SENT = {"status": 424, "code": "not_sent", "detail": "An earlier request of the batch failed."}


class Wording(TypedDict, total=False):
    subject: str | None
    recipient: str | None
    message: Mapping[str, str] | None
    payload: Mapping[str, Any] | None


class Content(Wording, total=False):
    fallback: Mapping[str, Any] | None
    window: Mapping[str, str] | None


class Changes(TypedDict, total=False):
    expires_at: When
    items: Iterable[Mapping[str, Any]]
    remind_before_seconds: list[int]
    recipient: str | None
    message: Mapping[str, str] | None
    payload: Mapping[str, Any] | None
    expected_version: int | None


def _without_none(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _deduplicate(items: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return each record once, as the last page that listed it gave it."""
    return list({(item["kind"], item["id"]): item for item in items}.values())


def _whole_receipt(pages: list[dict[str, Any]]) -> dict[str, Any]:
    """Join the pages of an erasure. Each names only its own unreadable rows as not reached."""
    items = _deduplicate(item for page in pages for item in page["items"])
    not_reached = dict.fromkeys(place for page in pages for place in page["not_reached"])
    return pages[-1] | {"items": items, "not_reached": list(not_reached)}


def _path(family: str, name: str, action: str = "") -> str:
    path = f"/v1/{family}/{quote(name, safe=':@')}"
    return f"{path}/{action}" if action else path


def _one_destination(name: str) -> str:
    """Refuse a missing name, which the service would take to mean every destination."""
    if not name:
        raise error_for(422, "invalid", f"A destination's name is needed, and this is {name!r}.")
    return name


class Client:
    """A client of one duework stack.

    It signs requests with the usual AWS credentials, unless `url` is the embedded stack: on loopback, or with its
    `token`.
    """

    def __init__(
        self,
        url: str,
        *,
        session: "boto3.Session | None" = None,
        retries: int = 4,
        timeout_seconds: float = 35,
        token: str | None = None,
    ) -> None:
        self._transport = Transport(url, session, retries, timeout_seconds, token)
        self.url = self._transport.url
        self._traceparent: str | None = None

    @classmethod
    def from_stack(cls, stack: str, *, session: "boto3.Session | None" = None) -> Self:
        """Return a client for the deployed CloudFormation stack of this name."""
        session = session or new_session()
        return cls(url_of_stack(stack, session), session=session)

    def with_options(self, *, traceparent: str | None) -> Self:
        """Return a client that shares this one's connections, and sends `traceparent` in place of OpenTelemetry's."""
        client = copy.copy(self)
        client._traceparent = traceparent
        return client

    def _call(self, method: str, path: str, /, *, repeatable: bool = True, **fields: Any) -> Any:
        if method != "PATCH":  # in a PATCH, None removes the field
            fields = _without_none(fields)
        body = None
        if method in ("POST", "PUT", "PATCH"):
            body = numbers.dumps(fields, lambda value: to_json(value).decode()).encode()
        elif fields:
            path += "?" + urlencode(json.loads(to_json(fields)), quote_via=quote)
        traceparent = self._traceparent or active_traceparent()
        response = self._transport.send(method, path, body, repeatable=repeatable, traceparent=traceparent)
        if "problem+json" in response.headers.get("Content-Type", ""):
            raise error_for(**response.json())
        if response.status == 204:
            return None
        if response.status < 300 and "json" in response.headers.get("Content-Type", ""):
            return response.json()
        # API Gateway's own answers, or those of something that is not duework.
        code = "forbidden" if response.status == 403 else "unexpected_reply"
        text = response.data[:200].decode(errors="replace")
        raise error_for(response.status, code, f"{self.url} answered {response.status}: {text}")

    def _pages(self, method: str, path: str, /, **fields: Any) -> Iterator[dict[str, Any]]:
        """Iterate over the pages of a list or a bulk action, and issue each of their warnings once."""
        cursor = None
        warned = set()
        while True:
            page = self._call(method, path, cursor=cursor, **fields)
            for warning in page.pop("warnings", ()):
                if warning not in warned:
                    warned.add(warning)
                    warnings.warn(warning, DueworkWarning, stacklevel=4)  # the caller's loop over a list
            yield page
            if not (cursor := page["next_cursor"]):
                return

    def _items(self, method: str, path: str, /, **fields: Any) -> Iterator[Any]:
        return (item for page in self._pages(method, path, **fields) for item in page["items"])

    def _batch(self, family: str, id_field: str, items: Iterable[Mapping[str, Any]]) -> list[BatchResult]:
        replies: list[dict[str, Any]] = []
        ids: list[object] = []  # a refused item's result does not name it
        failure = None
        rest = iter(items)
        while batch := list(islice(rest, _MAX_BATCH_ITEMS)):
            ids += (item.get(id_field) if isinstance(item, Mapping) else None for item in batch)
            if failure:
                replies += [_NOT_SENT] * len(batch)
                continue
            try:
                replies += self._call("POST", f"/v1/{family}/batch", items=batch)["items"]
            except DueworkError as error:
                if not replies:
                    raise
                failure = error  # raising it would hide which of the earlier items were refused
                replies += [error.problem] * len(batch)
        results = [BatchResult(**reply) for reply in replies]
        if refused := [n for n, result in enumerate(results) if result.status >= 400]:
            n = refused[0]
            # The item's own detail is left out: it can quote a recipient or a message, and exceptions get logged.
            first = f"index {n} ({id_field} {ids[n]!r}): {results[n].status} {results[n].code}"
            detail = f"{len(refused)} of {len(results)} items were refused. The first is at {first}."
            status = max(result.status for result in results)
            raise BatchError({"status": status, "code": "batch_refused", "detail": detail}, results) from failure
        return results

    def put_destination(
        self,
        name: str,
        *,
        channel: str = "webhook",
        url: str | None = None,
        sender: str | None = None,
        rate_per_second: int | None = None,
        on_unknown: str | None = None,
        secret: str | None = None,
        reports: Mapping[str, Any] | None = None,
        window: Mapping[str, str] | None = None,
        pages: bool | None = None,
        headers: Mapping[str, str] | None = None,
        queue_url: str | None = None,
        reply_to: str | None = None,
    ) -> SavedDestination:
        """Create or replace a destination. Only the reply that creates a webhook has its `secret`."""
        fields = {"url": url, "sender": sender, "rate_per_second": rate_per_second, "on_unknown": on_unknown}
        # If the reply with a generated secret were lost, a retry would succeed without that secret.
        generates_secret = secret is None and channel in CHANNELS and CHANNELS[channel].signs
        path = _path("destinations", name)
        saved = self._call(
            "PUT",
            path,
            repeatable=not generates_secret,
            channel=channel,
            secret=secret,
            reports=reports,
            window=window,
            pages=pages,
            headers=headers,
            queue_url=queue_url,
            reply_to=reply_to,
            **fields,
        )
        return SavedDestination(**saved)

    def get_destination(self, name: str) -> Destination:
        """Return a destination, without its secret."""
        return Destination(**self._call("GET", _path("destinations", name)))

    def list_destinations(self) -> Iterator[Destination]:
        """Iterate over all destinations."""
        return (Destination(**item) for item in self._items("GET", "/v1/destinations"))

    def delete_destination(self, name: str) -> None:
        """Delete a destination. Raises Conflict while it has unresolved reminders."""
        self._call("DELETE", _path("destinations", name), repeatable=False)

    def rotate_secret(self, name: str, *, secret: str | None = None) -> str:
        """Give a webhook a new secret, and return it. Earlier secrets also sign for 24 hours."""
        path = _path("destinations", name, "rotate-secret")
        return str(self._call("POST", path, repeatable=secret is not None, secret=secret)["secret"])

    def erase_destination(
        self, name: str, *, dry_run: bool = False, on_page: Callable[[DestinationReceipt], object] | None = None
    ) -> DestinationReceipt:
        """End a destination's reminders, timers, rules and holds, and remove their content for good.

        This walks the table, which is slow when that is large. `on_page` is called with each page, to show progress.
        """
        pages = []
        for page in self._pages("POST", _path("destinations", name, "erase"), dry_run=dry_run):
            pages.append(page)
            if on_page:
                on_page(DestinationReceipt(**page))
        return DestinationReceipt(**_whole_receipt(pages))

    def create_reminder(
        self,
        key: str,
        *,
        destination: str,
        due_at: When | None = None,
        delay_seconds: float | None = None,
        deliver_by: When | None = None,
        event_type: str | None = None,
        **content: Unpack[Content],
    ) -> Reminder:
        """Create a reminder that is due at `due_at`, or after `delay_seconds`. The same call again is safe."""
        fields: dict[str, Any] = {"key": key, "destination": destination, "event_type": event_type}
        fields |= {"due_at": due_at, "delay_seconds": delay_seconds, "deliver_by": deliver_by}
        return Reminder(**self._call("POST", "/v1/reminders", **fields, **content))

    def create_reminders(self, items: Iterable[Mapping[str, Any]]) -> list[BatchResult]:
        """Create any number of reminders, 100 to a request. Raises BatchError at the end if any was refused."""
        return self._batch("reminders", "key", items)

    def get_reminder(self, key: str | None = None, *, id: str | None = None) -> Reminder:
        """Return the reminder with this `key`, or with this `id`."""
        if (key is None) == (id is None):
            raise TypeError("give either key or id")
        if id is not None:
            return Reminder(**self._call("GET", _path("reminders", id)))
        for item in self._items("GET", "/v1/reminders", key=key):
            return Reminder(**item)
        raise error_for(404, "not_found", f"There is no reminder with the key {key!r}.")

    def list_reminders(
        self,
        *,
        subject: str | None = None,
        state: str | None = None,
        destination: str | None = None,
        due: bool = False,
        since: When | None = None,
        until: When | None = None,
        order: Literal["asc", "desc"] | None = None,
    ) -> Iterator[Reminder]:
        """Iterate over the reminders that match. With `state="open"`, `due` narrows them to the backlog.

        `since`, `until` and `order` give a destination's history by due time, up to but not including `until`.
        """
        filters: dict[str, Any] = {"subject": subject, "state": state, "destination": destination, "due": due or None}
        items = self._items("GET", "/v1/reminders", since=since, until=until, order=order, **filters)
        return (Reminder(**item) for item in items)

    def cancel_reminder(self, key: str | None = None, *, id: str | None = None) -> Reminder:
        """Cancel a reminder. If its state is not then `cancelled`, an attempt is in flight, and none follows it."""
        return Reminder(**self._call("POST", "/v1/reminders/cancel", key=key, id=id))

    def retry_reminder(
        self,
        key: str | None = None,
        *,
        id: str | None = None,
        allow_duplicate: bool = False,
        expected_attempt_count: int | None = None,
    ) -> Reminder:
        """Send a failed or unknown reminder again. One that may have been sent needs `allow_duplicate`."""
        path = "/v1/reminders/retry"
        fields = {"allow_duplicate": allow_duplicate, "expected_attempt_count": expected_attempt_count}
        retried = self._call("POST", path, repeatable=False, key=key, id=id, **fields)
        return Reminder(**retried)

    def retry_all(
        self,
        destination: str,
        *,
        state: str = "failed",
        allow_duplicate: bool = False,
        dry_run: bool = False,
        keys: list[str] | None = None,
        unchanged_since: When | None = None,
    ) -> list[str]:
        """Retry a destination's reminders in `state`, or only `keys` (say, from a dry run), and return their keys.

        `unchanged_since` leaves out those that have changed after that time.
        """
        fields: dict[str, Any] = {"destination": destination, "state": state, "allow_duplicate": allow_duplicate}
        fields |= {"dry_run": dry_run, "unchanged_since": unchanged_since}
        batches: list[list[str] | None] = [None]
        if keys is not None:
            batches = [keys[n : n + _MAX_BATCH_ITEMS] for n in range(0, len(keys), _MAX_BATCH_ITEMS)]
        retried: list[str] = []
        for batch in batches:
            retried += self._items("POST", "/v1/reminders/retry-all", repeatable=dry_run, keys=batch, **fields)
        return retried

    def replay_reminders(
        self, destination: str, *, key: str, since: When | None = None, until: When | None = None, dry_run: bool = False
    ) -> Replay:
        """Send a destination's delivered reminders again, each with its first body and id. Each `key` sends once."""
        fields: dict[str, Any] = {"key": key, "destination": destination, "since": since, "until": until}
        items = []
        left_out = Counter[str]()
        for page in self._pages("POST", "/v1/reminders/replay", dry_run=dry_run, **fields):
            items += page["items"]
            left_out.update(page["left_out"])
        return Replay(items=items, next_cursor=None, left_out=left_out)

    def resolve_reminder(
        self,
        key: str | None = None,
        *,
        id: str | None = None,
        state: Literal["delivered", "failed"],
        note: str,
        expected_attempt_count: int | None = None,
    ) -> Reminder:
        """Record that an unknown reminder was delivered or failed, with a `note` on how you know."""
        fields: dict[str, Any] = {"state": state, "note": note, "expected_attempt_count": expected_attempt_count}
        return Reminder(**self._call("POST", "/v1/reminders/resolve", key=key, id=id, **fields))

    def put_timer(
        self,
        name: str,
        *,
        destination: str,
        at: When | None = None,
        delay_seconds: float | None = None,
        started_at: When | None = None,
        pauses: Iterable[Mapping[str, When | None]] | None = None,
        restart: bool = False,
        steps: Iterable[Mapping[str, Any]] | None = None,
        sequence: int | None = None,
        max_lateness_seconds: int | None = None,
        calendar: str | None = None,
        event_type: str | None = None,
        **content: Unpack[Content],
    ) -> SavedTimer:
        """Set or change a timer. Raises Conflict (`stale_sequence`) if the timer has had a higher `sequence`."""
        fields: dict[str, Any] = {"destination": destination, "at": at, "delay_seconds": delay_seconds}
        fields |= {"started_at": started_at, "pauses": pauses, "restart": restart or None, "event_type": event_type}
        fields |= {"steps": steps, "sequence": sequence, "max_lateness_seconds": max_lateness_seconds}
        return SavedTimer(**self._call("PUT", _path("timers", name), calendar=calendar, **fields, **content))

    def put_timers(self, items: Iterable[Mapping[str, Any]]) -> list[BatchResult]:
        """Put any number of timers, each with its `name`. Raises BatchError at the end if any was refused."""
        return self._batch("timers", "name", items)

    def _timer_action(self, name: str, action: str, **fields: Any) -> SavedTimer:
        return SavedTimer(**self._call("POST", _path("timers", name, action), **fields))

    def move_timer(
        self,
        name: str,
        *,
        at: When | None = None,
        delay_seconds: float | None = None,
        by_seconds: float | None = None,
        sequence: int | None = None,
    ) -> SavedTimer:
        """Move a timer to `at`, to `delay_seconds` from now, or by `by_seconds`. Spans count on its calendar.

        A repeat of `by_seconds` would move it twice, so that is retried only if it has a `sequence`.
        """
        times = {"at": at, "delay_seconds": delay_seconds, "by_seconds": by_seconds}
        repeatable = by_seconds is None or sequence is not None
        return self._timer_action(name, "move", repeatable=repeatable, sequence=sequence, **times)

    def pause_timer(self, name: str, *, at: When | None = None, sequence: int | None = None) -> SavedTimer:
        """Stop a timer's clock, now or as of `at`. No step starts until it is resumed."""
        return self._timer_action(name, "pause", at=at, sequence=sequence)

    def resume_timer(self, name: str, *, at: When | None = None, sequence: int | None = None) -> SavedTimer:
        """Let a paused timer go on with the time that it had left, now or as of `at`."""
        return self._timer_action(name, "resume", at=at, sequence=sequence)

    def cancel_timer(self, name: str, *, sequence: int | None = None) -> SavedTimer:
        """Cancel a timer, and its steps that have not started."""
        return self._timer_action(name, "cancel", sequence=sequence)

    def get_timer(self, name: str) -> Timer:
        """Return a timer, with the state of each step."""
        return Timer(**self._call("GET", _path("timers", name)))

    def list_timers(self, *, subject: str | None = None, state: str | None = None) -> Iterator[Timer]:
        """Iterate over the timers that match."""
        return (Timer(**item) for item in self._items("GET", "/v1/timers", subject=subject, state=state))

    def list_timer_revisions(
        self, name: str, *, order: Literal["asc", "desc"] | None = None
    ) -> Iterator[TimerRevision]:
        """Iterate over a timer's changes: who made each, when, and what changed."""
        items = self._items("GET", _path("timers", name, "revisions"), order=order)
        return (TimerRevision(**item) for item in items)

    def list_timer_sent(self, name: str) -> Iterator[Reminder]:
        """Iterate over what a timer has tried to send under any of its revisions, newest first."""
        return (Reminder(**item) for item in self._items("GET", _path("timers", name, "sent")))

    def create_reservation(
        self,
        id: str,
        *,
        destination: str,
        expires_at: When | None = None,
        hold_seconds: int | None = None,
        remind_before_seconds: list[int] | None = None,
        expiry_destination: str | None = None,
        items: Iterable[Mapping[str, Any]] | None = None,
        notify_on: list[str] | None = None,
        **content: Unpack[Content],
    ) -> Reservation:
        """Create a hold that expires at `expires_at`, or after `hold_seconds`, unless it is confirmed."""
        fields: dict[str, Any] = {"id": id, "destination": destination, "expiry_destination": expiry_destination}
        fields |= {"expires_at": expires_at, "hold_seconds": hold_seconds}
        fields |= {"remind_before_seconds": remind_before_seconds, "items": items, "notify_on": notify_on}
        return Reservation(**self._call("POST", "/v1/reservations", **fields, **content))

    def get_reservation(self, id: str) -> Reservation:
        """Return a reservation, with its version and the keys of its reminders."""
        return Reservation(**self._call("GET", _path("reservations", id)))

    def list_reservations(
        self, *, subject: str | None = None, state: str | None = None, pool: str | None = None
    ) -> Iterator[Reservation]:
        """Iterate over the reservations that match. `pool` gives those that have items of that pool."""
        items = self._items("GET", "/v1/reservations", subject=subject, state=state, pool=pool)
        return (Reservation(**item) for item in items)

    def _reservation_action(self, id: str, action: str, **fields: Any) -> Reservation:
        return Reservation(**self._call("POST", _path("reservations", id, action), **fields))

    def confirm_reservation(self, id: str, *, expected_version: int | None = None) -> Reservation:
        """Confirm a hold. Raises Conflict if it has expired or was cancelled."""
        return self._reservation_action(id, "confirm", expected_version=expected_version)

    def cancel_reservation(self, id: str, *, expected_version: int | None = None, notify: bool = False) -> Reservation:
        """Cancel a hold, and give its items back. `notify` also sends a notice."""
        return self._reservation_action(id, "cancel", expected_version=expected_version, notify=notify or None)

    def release_reservation(self, id: str, *, expected_version: int | None = None) -> Reservation:
        """Undo a confirmed booking, and give its items back. Raises Conflict if it was never confirmed."""
        return self._reservation_action(id, "release", expected_version=expected_version)

    def extend_reservation(self, id: str, *, expires_at: When, expected_version: int | None = None) -> Reservation:
        """Move a hold's expiry later, and replace its open reminders."""
        return self._reservation_action(id, "extend", expires_at=expires_at, expected_version=expected_version)

    def update_reservation(self, id: str, **changes: Unpack[Changes]) -> Reservation:
        """Change a hold. Fields that are left out stay, and None removes a recipient, message or payload."""
        return Reservation(**self._call("PATCH", _path("reservations", id), **changes))

    def put_pool(self, name: str, *, capacity: int) -> Pool:
        """Create a pool, or set its capacity."""
        return Pool(**self._call("PUT", _path("pools", name), capacity=capacity))

    def put_pools(self, items: Iterable[Mapping[str, Any]]) -> list[BatchResult]:
        """Put any number of pools, each a `name` and a `capacity`. Raises BatchError at the end if any was refused."""
        return self._batch("pools", "name", items)

    def adjust_pool(self, name: str, *, key: str, by: int) -> Pool:
        """Add `by`, which may be negative, to a pool's capacity. Each `key` counts only once."""
        return Pool(**self._call("POST", _path("pools", name, "adjust"), key=key, by=by))

    def get_pool(self, name: str) -> Pool:
        """Return a pool's capacity, and how much is held, confirmed and available."""
        return Pool(**self._call("GET", _path("pools", name)))

    def list_pools(self, *, prefix: str | None = None) -> Iterator[Pool]:
        """Iterate over all pools, or those whose names start with `prefix`, in the order of their names."""
        return (Pool(**item) for item in self._items("GET", "/v1/pools", prefix=prefix))

    def check_pool(self, name: str) -> PoolCheck:
        """Count a pool again from its reservations, and return whether the counts agree."""
        *_, last = self._pages("GET", _path("pools", name, "check"))
        return PoolCheck(**last)

    def delete_pool(self, name: str) -> None:
        """Delete a pool of which nothing is held."""
        self._call("DELETE", _path("pools", name), repeatable=False)

    def put_rule(
        self,
        id: str,
        *,
        destination: str,
        schedule: Mapping[str, Any],
        catch_up: str = "latest",
        max_lateness_seconds: int | None = None,
        event_type: str | None = None,
        **content: Unpack[Content],
    ) -> Rule:
        """Create a recurring rule, or replace it with a new revision."""
        fields: dict[str, Any] = {"destination": destination, "schedule": schedule, "catch_up": catch_up}
        fields |= {"max_lateness_seconds": max_lateness_seconds, "event_type": event_type}
        return Rule(**self._call("PUT", _path("rules", id), **fields, **content))

    def get_rule(self, id: str) -> Rule:
        """Return a rule, with its state and next occurrence."""
        return Rule(**self._call("GET", _path("rules", id)))

    def list_rules(self, *, subject: str | None = None, include_deleted: bool = False) -> Iterator[Rule]:
        """Iterate over all rules, or those of one subject, which can include the deleted ones."""
        items = self._items("GET", "/v1/rules", subject=subject, include_deleted=include_deleted or None)
        return (Rule(**item) for item in items)

    def pause_rule(self, id: str) -> Rule:
        """Stop a rule from making reminders until it is resumed."""
        return Rule(**self._call("POST", _path("rules", id, "pause")))

    def resume_rule(self, id: str) -> Rule:
        """Resume a rule. Occurrences that passed while it was paused are not made up."""
        return Rule(**self._call("POST", _path("rules", id, "resume")))

    def skip_occurrence(self, id: str, *, at: When) -> Rule:
        """Drop the rule's coming occurrence at `at`."""
        return Rule(**self._call("POST", _path("rules", id, "skip"), at=at))

    def backfill_rule(self, id: str, *, since: When, until: When, dry_run: bool = False) -> list[str]:
        """Make the reminders that a rule missed from `since` to `until`, inclusive, and return their keys."""
        return list(self._items("POST", _path("rules", id, "backfill"), since=since, until=until, dry_run=dry_run))

    def delete_rule(self, id: str) -> None:
        """Delete a rule. Its revisions and occurrences can still be listed."""
        self._call("DELETE", _path("rules", id), repeatable=False)

    def list_revisions(self, id: str) -> Iterator[Revision]:
        """Iterate over a rule's revisions: who changed what, and when."""
        return (Revision(**item) for item in self._items("GET", _path("rules", id, "revisions")))

    def list_occurrences(
        self,
        id: str,
        *,
        since: When | None = None,
        until: When | None = None,
        order: Literal["asc", "desc"] | None = None,
        include_closed: bool = False,
    ) -> Iterator[Occurrence]:
        """Iterate over a rule's expected occurrences, each compared with the reminder that it made."""
        items = self._items(
            "GET",
            _path("rules", id, "occurrences"),
            since=since,
            until=until,
            order=order,
            include_closed=include_closed or None,
        )
        return (Occurrence(**item) for item in items)

    def preview_schedule(
        self, schedule: Mapping[str, Any], *, after: When | None = None, count: int | None = None
    ) -> Occurrences:
        """Return a schedule's description, warnings and next occurrences, without saving it."""
        preview = self._call("POST", "/v1/schedules/preview", schedule=schedule, after=after, count=count)
        return Occurrences(**preview)

    def put_calendar(
        self,
        name: str,
        *,
        timezone: str,
        hours: Iterable[Mapping[str, str]] | None = None,
        holidays: str | None = None,
        closed: Iterable[date | str] | None = None,
        open: Iterable[date | str] | None = None,
        special_hours: Iterable[Mapping[str, date | str]] | None = None,
        holiday_categories: Iterable[str] | None = None,
    ) -> Calendar:
        """Create or replace a calendar of opening hours and closed days."""
        fields: dict[str, Any] = {"hours": hours, "holidays": holidays, "closed": closed, "open": open}
        fields |= {"special_hours": special_hours, "holiday_categories": holiday_categories}
        return Calendar(**self._call("PUT", _path("calendars", name), timezone=timezone, **fields))

    def get_calendar(self, name: str, *, since: date | str | None = None, until: date | str | None = None) -> Calendar:
        """Return a calendar, with its closed days from `since` to `until`, both included, or in the coming year."""
        return Calendar(**self._call("GET", _path("calendars", name), since=since, until=until))

    def list_calendars(self) -> Iterator[Calendar]:
        """Iterate over all calendars."""
        return (Calendar(**item) for item in self._items("GET", "/v1/calendars"))

    def delete_calendar(self, name: str) -> None:
        """Delete a calendar. Anything that still names it goes on using its last form."""
        self._call("DELETE", _path("calendars", name), repeatable=False)

    def status(self, *, prefix: str | None = None, destination: str | None = None, worst_first: bool = False) -> Status:
        """Return the age of the oldest due work, and each destination's backlog. `prefix` filters them by name."""
        found = self._call("GET", "/v1/status", prefix=prefix, destination=destination, worst_first=worst_first or None)
        return Status(**found)

    def pause_destination(self, name: str) -> Switch:
        """Stop sending to one destination. Holds still expire."""
        return Switch(**self._call("POST", "/v1/pause", destination=_one_destination(name)))

    def pause_all(self) -> Switch:
        """Stop sending to every destination. Holds still expire."""
        return Switch(**self._call("POST", "/v1/pause"))

    def resume_destination(self, name: str) -> Switch:
        """Resume one destination, and clear its throttle and health."""
        return Switch(**self._call("POST", "/v1/resume", destination=_one_destination(name)))

    def resume_all(self) -> Switch:
        """Lift every pause, including those of single destinations."""
        return Switch(**self._call("POST", "/v1/resume"))

    def set_destination_rate(self, name: str, rate: int) -> Destination:
        """Limit one destination to `rate` sends a second, and return it."""
        [saved] = self._items("POST", "/v1/rate", destination=_one_destination(name), rate_per_second=rate)
        return Destination(**saved)

    def set_all_rates(self, rate: int) -> list[Destination]:
        """Limit each destination to `rate` sends a second, and return them."""
        return [Destination(**item) for item in self._items("POST", "/v1/rate", rate_per_second=rate)]

    @deprecated("pause(None) pauses every destination. Use pause_destination or pause_all.")
    def pause(self, destination: str | None = None) -> Switch:
        """Stop sending to one destination, or to all. Holds still expire."""
        return Switch(**self._call("POST", "/v1/pause", destination=destination))

    @deprecated("resume(None) lifts every pause. Use resume_destination or resume_all.")
    def resume(self, destination: str | None = None) -> Switch:
        """Resume one destination and clear its throttle and health, or lift every pause."""
        return Switch(**self._call("POST", "/v1/resume", destination=destination))

    @deprecated("set_rate(None) sets the rate of every destination. Use set_destination_rate or set_all_rates.")
    def set_rate(self, destination: str | None = None, *, rate_per_second: int) -> list[Destination]:
        """Set the rate limit of one destination, or of all, and return those destinations."""
        saved = self._items("POST", "/v1/rate", destination=destination, rate_per_second=rate_per_second)
        return [Destination(**item) for item in saved]

    def cancel_subject(self, subject: str, *, dry_run: bool = False) -> list[Touched]:
        """End a subject's open reminders, timers, rules and holds, and return them."""
        items = self._items("POST", "/v1/subjects/cancel", subject=subject, dry_run=dry_run)
        return [Touched(**item) for item in _deduplicate(items)]

    def erase_subject(self, subject: str, *, dry_run: bool = False) -> Receipt:
        """End a subject's open records, and remove the content of all its records for good."""
        pages = list(self._pages("POST", "/v1/subjects/erase", subject=subject, dry_run=dry_run))
        return Receipt(**_whole_receipt(pages))

    def finish_restore(self, *, dry_run: bool = False) -> list[Settled]:
        """End a restore, and return what that does to each reminder, hold and rule that was due."""
        return [Settled(**item) for item in self._items("POST", "/v1/restore/finish", dry_run=dry_run)]

    def list_audit(self) -> Iterator[AuditEntry]:
        """Iterate over operator actions and purge summaries, newest first."""
        return (AuditEntry(**item) for item in self._items("GET", "/v1/audit"))

    def search_archive(
        self,
        *,
        key: str | None = None,
        subject: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Iterate over archived outcomes. `since` and `until` are the UTC days on which they ended."""
        day = ""
        seen = set[tuple[str, ...]]()
        for line in self._items("GET", "/v1/archive", key=key, subject=subject, since=since, until=until):
            if line["ended_at"][:10] != day:  # a purge that was retried in part repeats lines within a day
                day = line["ended_at"][:10]
                seen = set()
            if (identity := (line["kind"], line["id"], line["ended_at"], line.get("state"))) not in seen:
                seen.add(identity)
                yield line

    def sweep(self) -> list[str]:
        """Mark for the purge every row that it should have reached, and list them. This reads the whole table."""
        return list(self._items("POST", "/v1/retention/sweep"))

    def openapi(self) -> dict[str, Any]:
        """Return the API's OpenAPI document."""
        return dict(self._call("GET", "/v1/openapi.json"))
