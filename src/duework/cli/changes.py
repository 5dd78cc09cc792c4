"""Makes a create safe to repeat, and tells what a put has changed, because a put resets what it leaves out."""

from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar, get_args

from duework import errors
from duework.cli import output, spans
from duework.client import Client
from duework_core.models.common import Request, Shape, Stored

Saved = TypeVar("Saved", bound=Shape)

_SHOWN_AS = {"headers": "header_names"}  # no reply has their values


def _settings(request: type[Request], reply: Shape) -> dict[str, Any]:
    """Return the fields of a reply that the request sets. Those that are empty are None."""
    settings = {}
    for name, field in request.model_fields.items():
        shown = _SHOWN_AS.get(name, name)
        if shown not in type(reply).model_fields:
            continue
        value = getattr(reply, shown)
        if value and isinstance(value, list) and isinstance(value[0], Shape):  # a step also has its state and key
            [part] = get_args(field.annotation)
            value = [_settings(part, each) for each in value]
        settings[shown] = None if value in ([], {}) else value
    return settings


def _describe(value: Any) -> str:
    return "nothing" if value is None else output.format_value(value)


def create_once(
    client: Client,
    create: Callable[[datetime, str | None], Saved],
    get: Callable[[], Stored],
    timezone: str | None,
    *,
    has_days: bool,
) -> Saved:
    """Run `create`, which takes the time that its days count from, and their zone.

    A repeat is another request if a clock change has since altered the length of those days, or if release 1.2 made the
    first, which counted them in no zone. So a conflict is tried again in those forms, neither of which can create.
    """
    now = spans.now(client) if timezone and has_days else datetime.now(UTC)
    try:
        return create(now, timezone)
    except errors.Conflict as conflict:
        if conflict.code != "key_conflict" or not timezone:
            raise
        stored = get()
        with suppress(errors.Conflict):
            return create(stored.created_at, timezone)
        if stored.timezone not in (None, timezone):
            raise
        return create(now, None)


def put_and_report_changes(
    request: type[Request], get: Callable[[], Shape], put: Callable[[], Saved], ignore: Collection[str] = ()
) -> Saved:
    """Run `put`, and print each field of `request` that it changed."""
    before = {}
    try:
        before = _settings(request, get())
    except errors.DueworkError as error:
        # A put is what repairs an unreadable record, and a caller may be allowed to write what it cannot read.
        if error.code not in ("not_found", "unreadable", "forbidden"):
            raise
    saved = put()
    after = _settings(request, saved)
    verb = "Changed" if getattr(saved, "effects", None) is None else "Would change"
    for name, old in before.items():
        if old != after[name] and name not in ignore:
            output.note(f"{verb} {name} from {_describe(old)} to {_describe(after[name])}.")
    return saved
