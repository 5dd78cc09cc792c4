"""The client: its requests, paging and batching, and which calls are safe to repeat.

A method that only passes its arguments to a route is in generated.py, which `make clients` writes.
"""

import copy
import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, Unpack
from urllib.parse import quote, urlencode

from pydantic_core import to_json

from duework import generated
from duework.errors import BatchError, DueworkError, DueworkWarning, error_for
from duework.traces import active_traceparent
from duework.transport import Transport, new_session, url_of_stack
from duework_core.channels import CHANNELS
from duework_core.domain import numbers
from duework_core.models.common import BatchResult
from duework_core.models.destinations import Destination
from duework_core.models.operations import Switch
from duework_core.models.pools import PoolCheck
from duework_core.models.reminders import Reminder, Replay
from duework_core.models.reservations import Reservation
from duework_core.models.subjects import DestinationReceipt, Receipt, Touched

if TYPE_CHECKING:
    import boto3

_MAX_BATCH_ITEMS = 100
_NOT_SENT = {"status": 424, "code": "not_sent", "detail": "An earlier request of the batch failed."}


def _is_repeatable(operation: str, fields: Mapping[str, Any]) -> bool:
    """Say whether a request may be sent again when the first may have arrived."""
    match operation:
        case "put_destination":  # if the reply with a generated secret were lost, a retry would succeed without it
            channel = CHANNELS.get(fields.get("channel", ""))
            return "secret" in fields or not (channel and channel.signs)
        case "rotate_secret":
            return "secret" in fields
        case "move_timer":  # a repeat of by_seconds or by_days would move it twice
            return not fields.keys() & {"by_seconds", "by_days"} or "sequence" in fields or bool(fields.get("dry_run"))
        case "retry_reminder" | "retry_all":  # what has failed again meanwhile would be sent once more
            return bool(fields.get("dry_run"))
    method, _ = generated.ROUTES[operation]
    return method != "DELETE"


def _batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(items)
    while batch := list(islice(rest, _MAX_BATCH_ITEMS)):
        yield batch


def _deduplicate(items: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return each record once, as the last page that listed it gave it."""
    return list({(item["kind"], item["id"]): item for item in items}.values())


def _whole_receipt(pages: list[dict[str, Any]]) -> dict[str, Any]:
    """Join the pages of an erasure. Each names only its own unreadable rows as not reached."""
    items = _deduplicate(item for page in pages for item in page["items"])
    not_reached = dict.fromkeys(place for page in pages for place in page["not_reached"])
    return pages[-1] | {"items": items, "not_reached": list(not_reached)}


def _one_destination(name: str) -> str:
    """Refuse a missing name, which the service would take to mean every destination."""
    if not name:
        raise error_for(422, "invalid", f"A destination's name is needed, and this is {name!r}.")
    return name


class Client(generated.Operations):
    """A client of one duework stack, with a method for each route. Times are aware datetimes or RFC 3339 text.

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

    def _call(self, operation: str, /, *path_values: str, **fields: Any) -> Any:
        method, template = generated.ROUTES[operation]
        path = template.format(*(quote(value, safe=":@") for value in path_values))
        if method != "PATCH":  # in a PATCH, None removes the field
            fields = {name: value for name, value in fields.items() if value is not None}
        body = None
        if method in ("POST", "PUT", "PATCH"):
            body = numbers.dumps(fields, lambda value: to_json(value).decode()).encode()
        elif fields:
            path += "?" + urlencode(json.loads(to_json(fields)), quote_via=quote)
        traceparent = self._traceparent or active_traceparent()
        repeatable = _is_repeatable(operation, fields)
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

    def _pages(self, operation: str, /, *path_values: str, **fields: Any) -> Iterator[dict[str, Any]]:
        """Iterate over the pages of a list or a bulk action, and issue each of their warnings once."""
        cursor = None
        warned = set()
        while True:
            page = self._call(operation, *path_values, cursor=cursor, **fields)
            for warning in page.pop("warnings", ()):
                if warning not in warned:
                    warned.add(warning)
                    warnings.warn(warning, DueworkWarning, stacklevel=4)  # the caller's loop over a list
            yield page
            if not (cursor := page["next_cursor"]):
                return

    def _items(self, operation: str, /, *path_values: str, **fields: Any) -> Iterator[Any]:
        return (item for page in self._pages(operation, *path_values, **fields) for item in page["items"])

    def _batch(self, operation: str, id_field: str | None, items: Iterable[Mapping[str, Any]]) -> list[BatchResult]:
        replies: list[dict[str, Any]] = []
        ids: list[object] = []  # a refused item's result does not name it
        failure = None
        for batch in _batches(items):
            ids += (item.get(id_field) if id_field and isinstance(item, Mapping) else None for item in batch)
            if failure:
                replies += [_NOT_SENT] * len(batch)
                continue
            try:
                replies += self._call(operation, items=batch)["items"]
            except DueworkError as error:
                if not replies:
                    raise
                failure = error  # raising it would hide which of the earlier items were refused
                replies += [error.problem] * len(batch)
        results = [BatchResult(**reply) for reply in replies]
        if refused := [n for n, result in enumerate(results) if result.status >= 400]:
            n = refused[0]
            # The item's own detail is left out: it can quote a recipient or a message, and exceptions get logged.
            name = f" ({id_field} {ids[n]!r})" if id_field else ""
            first = f"index {n}{name}: {results[n].status} {results[n].code}"
            detail = f"{len(refused)} of {len(results)} items were refused. The first is at {first}."
            status = max(result.status for result in results)
            raise BatchError({"status": status, "code": "batch_refused", "detail": detail}, results) from failure
        return results

    def create_reminders(self, items: Iterable[Mapping[str, Any]]) -> list[BatchResult]:
        """Create any number of reminders, 100 to a request. Raises BatchError at the end if any was refused."""
        return self._batch("create_reminders", "key", items)

    def put_timers(self, items: Iterable[Mapping[str, Any]]) -> list[BatchResult]:
        """Put any number of timers, each with its `name`. Raises BatchError at the end if any was refused."""
        return self._batch("put_timers", "name", items)

    def put_pools(self, items: Iterable[Mapping[str, Any]]) -> list[BatchResult]:
        """Put any number of pools, each a `name` and a `capacity`. Raises BatchError at the end if any was refused."""
        return self._batch("put_pools", "name", items)

    def add_opt_outs(self, items: Iterable[Mapping[str, Any]]) -> list[BatchResult]:
        """Add any number of opt-outs, each with its `recipient`. Raises BatchError at the end if any was refused."""
        return self._batch("add_opt_outs", None, items)

    def get_reminder(self, key: str | None = None, *, id: str | None = None) -> Reminder:
        """Return the reminder with this `key`, or with this `id`."""
        if (key is None) == (id is None):
            raise TypeError("give either key or id")
        if id is not None:
            return Reminder(**self._call("get_reminder", id))
        for item in self._items("list_reminders", key=key):
            return Reminder(**item)
        raise error_for(404, "not_found", f"There is no reminder with the key {key!r}.")

    def retry_all(self, destination: str, **fields: Unpack[generated.RetryAllFields]) -> list[str]:
        """Retry a destination's reminders in `state`, or only `keys` (say, from a dry run), and return their keys.

        `unchanged_since` leaves out those that have changed after that time.
        """
        request = {"destination": destination, "state": "failed", **fields}
        if (keys := fields.get("keys")) is None:
            return list(self._items("retry_all", **request))
        retried: list[str] = []
        for batch in _batches(keys):
            retried += self._items("retry_all", **request | {"keys": batch})
        return retried

    def replay_reminders(self, destination: str, **fields: Unpack[generated.ReplayRemindersFields]) -> Replay:
        """Send a destination's delivered reminders again, each with its first body and id. Each `key` sends once."""
        items = []
        effects = []
        left_out = Counter[str]()
        keys = fields.get("keys")
        for part in [{}] if keys is None else [{"keys": batch} for batch in _batches(keys)]:
            for page in self._pages("replay_reminders", **{"destination": destination, **fields, **part}):
                items += page["items"]
                effects += page.get("effects", [])
                left_out.update(page["left_out"])
        return Replay(items=items, next_cursor=None, left_out=left_out, effects=effects or None)

    def update_reservation(self, id: str, **fields: Unpack[generated.UpdateReservationFields]) -> Reservation:
        """Change a hold, or a booking's items. What is left out stays. None removes a recipient, message or payload."""
        return Reservation(**self._call("update_reservation", id, **fields))

    def check_pool(self, name: str) -> PoolCheck:
        """Count a pool again from its reservations, and return whether the counts agree."""
        *_, last = self._pages("check_pool", name)
        return PoolCheck(**last)

    def rotate_secret(self, name: str, **fields: Unpack[generated.RotateSecretFields]) -> str:
        """Give a webhook a new secret, and return it. Earlier secrets also sign for 24 hours."""
        return str(self._call("rotate_secret", name, **fields)["secret"])

    def erase_destination(
        self,
        name: str,
        *,
        on_page: Callable[[DestinationReceipt], object] | None = None,
        **fields: Unpack[generated.EraseDestinationFields],
    ) -> DestinationReceipt:
        """End a destination's reminders, timers, rules and holds, and remove their content for good.

        This walks the table, which is slow when that is large. `on_page` is called with each page, to show progress.
        """
        pages = []
        for page in self._pages("erase_destination", name, **fields):
            pages.append(page)
            if on_page:
                on_page(DestinationReceipt(**page))
        return DestinationReceipt(**_whole_receipt(pages))

    def pause_destination(self, name: str) -> Switch:
        """Stop sending to one destination. Holds still expire."""
        return Switch(**self._call("pause", destination=_one_destination(name)))

    def pause_all(self) -> Switch:
        """Stop sending to every destination. Holds still expire."""
        return Switch(**self._call("pause"))

    def resume_destination(self, name: str) -> Switch:
        """Resume one destination, and clear its throttle and health."""
        return Switch(**self._call("resume", destination=_one_destination(name)))

    def resume_all(self) -> Switch:
        """Lift every pause, including those of single destinations."""
        return Switch(**self._call("resume"))

    def set_destination_rate(self, name: str, rate: int) -> Destination:
        """Limit one destination to `rate` sends a second, and return it."""
        [saved] = self._items("set_rate", destination=_one_destination(name), rate_per_second=rate)
        return Destination(**saved)

    def set_all_rates(self, rate: int) -> list[Destination]:
        """Limit each destination to `rate` sends a second, and return them."""
        return [Destination(**item) for item in self._items("set_rate", rate_per_second=rate)]

    def cancel_subject(self, subject: str, **fields: Unpack[generated.CancelSubjectFields]) -> list[Touched]:
        """End a subject's open reminders, timers, rules and holds, and return them."""
        items = self._items("cancel_subject", subject=subject, **fields)
        return [Touched(**item) for item in _deduplicate(items)]

    def erase_subject(self, subject: str, **fields: Unpack[generated.EraseSubjectFields]) -> Receipt:
        """End a subject's open records, and remove the content of all its records for good."""
        pages = list(self._pages("erase_subject", subject=subject, **fields))
        return Receipt(**_whole_receipt(pages))

    def search_archive(self, **fields: Unpack[generated.SearchArchiveFields]) -> Iterator[dict[str, Any]]:
        """Iterate over archived outcomes. `since` and `until` are the UTC days on which they ended."""
        day = ""
        seen = set[tuple[str, ...]]()
        for line in self._items("search_archive", **fields):
            if line["ended_at"][:10] != day:  # a purge that was retried in part repeats lines within a day
                day = line["ended_at"][:10]
                seen = set()
            if (identity := (line["kind"], line["id"], line["ended_at"], line.get("state"))) not in seen:
                seen.add(identity)
                yield line

    def openapi(self) -> dict[str, Any]:
        """Return the API's OpenAPI document."""
        return dict(self._call("get_openapi"))
