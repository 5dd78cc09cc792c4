"""Checks every row of an imported file, before any is sent."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any

from pydantic import ValidationError

from duework.cli import import_past, output
from duework.cli.import_file import Record
from duework.cli.import_rows import Builder, Row
from duework.client import Client
from duework.errors import NotFound, error_for
from duework_core.api import body
from duework_core.channels import CHANNELS
from duework_core.domain import content
from duework_core.domain.calendar_history import CalendarHistory, CalendarVersion
from duework_core.domain.calendars import Calendar
from duework_core.domain.content import Content, Times
from duework_core.domain.errors import Refusal
from duework_core.domain.times import EPOCH
from duework_core.models import fields
from duework_core.models.reminders import NewReminder
from duework_core.models.timers import NamedTimer

MAX_ERRORS_SHOWN = 20


@dataclass
class Checked:
    """The numbers of the lines to act on. A line that repeats an earlier one is in none of these."""

    saves: set[int] = field(default_factory=set)
    cancels: set[int] = field(default_factory=set)
    past: set[int] = field(default_factory=set)  # of the saves, those that would send late unless they are stored
    too_late: set[int] = field(default_factory=set)  # of the saves, those whose cut-off has passed


class Checker:
    def __init__(self, client: Client, builder: Builder, now: datetime) -> None:
        self.client, self.builder, self.now = client, builder, now
        self.channel_of = cache(self._channel_of)
        self.calendar_of = cache(self._calendar_of)
        self.first_seen: dict[str, tuple[int, str | None]] = {}
        self.checked = Checked()

    def check(self, records: Iterable[Record]) -> Checked:
        error_count = 0
        shown: list[dict[str, Any]] = []
        for line, read in records:
            try:
                self._check_row(self.builder.row(line, *read()))
            except (ValueError, Refusal, NotFound) as error:
                error_count += 1
                if error_count <= MAX_ERRORS_SHOWN:
                    detail = fields.explain(error.errors()) if isinstance(error, ValidationError) else str(error)
                    output.warn(f"Line {line}: {detail}")
                    shown.append({"line": line, "detail": detail})
        if error_count:
            detail = f"{error_count} of the rows cannot be used. Nothing was created."
            raise error_for(422, "invalid", detail, rows=shown)
        return self.checked

    def _check_row(self, row: Row) -> None:
        """Run the API's checks on a row, except for those that need stored work."""
        kind = self.builder.kind
        body.check(json.dumps({"items": [row.request]}).encode())
        request = (kind.cancel_model if row.is_cancel else kind.model).model_validate(row.request)
        fingerprint = None if row.is_cancel else request.fingerprint()
        line, first = self.first_seen.setdefault(getattr(request, kind.name), (row.line, fingerprint))
        if first != fingerprint:
            clash = (
                f" for a different {kind.noun}" if first and fingerprint else ", and only one of the two is cancelled"
            )
            raise ValueError(f"{kind.name}: line {line} has the same {kind.name}{clash}")
        if line != row.line:
            return
        (self.checked.cancels if row.is_cancel else self.checked.saves).add(line)
        if isinstance(request, NewReminder | NamedTimer):
            self._check_work(request)
            own = request if row.own == row.request else type(request).model_validate(row.own)
            if import_past.would_send_late(own, self.calendar_of, self.now):
                self.checked.past.add(line)
            if isinstance(request, NewReminder) and request.deliver_by and request.deliver_by <= self.now:
                self.checked.too_late.add(line)

    def _check_work(self, request: NewReminder | NamedTimer) -> None:
        whole = request.content()
        content.encode(whole)
        if isinstance(request, NewReminder):
            self._check_send("", request.destination, whole, {"due_at": request.due_at or EPOCH}, request.zone)
            return
        if request.counts_days and not (request.calendar or request.zone):
            raise ValueError("timezone: days need a zone or a calendar. Pass --timezone")
        times = dict.fromkeys(("due_at", "at"), request.at or EPOCH)
        for step in request.steps:
            parts = content.for_step(whole, step.name)
            self._check_send(f"step {step.name}: ", step.destination or request.destination, parts, times, request.zone)

    def _check_send(self, prefix: str, destination: str, parts: Content, times: Times, timezone: str | None) -> None:
        try:
            if (name := self.channel_of(destination)) is None:
                raise ValueError(f"destination: there is no destination {destination}")
            if content.has_time_pattern(parts) and not (timezone or "timezone" in parts["message"]):
                raise ValueError("timezone: the message shows a local time. Pass --timezone")
            if channel := CHANNELS.get(name):  # a later release may have more
                channel.check_content(parts, content.in_zone(times, timezone))
        except ValueError as error:
            raise ValueError(f"{prefix}{error}") from None
        if fallback := parts.get("fallback"):
            self._check_send(
                f"{prefix}fallback.", fallback["destination"], content.for_fallback(parts), times, timezone
            )

    def _channel_of(self, destination: str) -> str | None:
        try:
            return self.client.get_destination(destination).channel
        except NotFound:
            return None

    def _calendar_of(self, name: str) -> CalendarHistory:
        terms = self.client.get_calendar(name).model_dump(mode="json", exclude_none=True)
        return CalendarHistory([CalendarVersion(Calendar.of(terms))])
