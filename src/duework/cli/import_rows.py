"""Turns the fields of an imported row, as people write them, into a request as the API takes it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from duework.cli import human_time
from duework.cli.import_columns import MESSAGE_SETTINGS
from duework.cli.import_kinds import POOL, TIMER, Fields, Kind
from duework.cli.spans import DAY_SECONDS, Span
from duework.cli.zone_labels import iana_name, zone_named
from duework_core.channels.sms import as_imported
from duework_core.domain import days, keys, times
from duework_core.domain.times import after, stamp, zone

_TIMES = ("due_at", "at", "deliver_by", "started_at", "from", "to")


@dataclass(frozen=True)
class Row:
    line: int
    request: Fields
    is_cancel: bool = False
    own: Fields | None = None  # the request before any lead
    as_of_1_2: Fields | None = None  # what release 1.2 sent for it, if that was something else


@dataclass(frozen=True)
class Builder:
    kind: Kind
    timezone: str | None
    notation: human_time.Notation
    country: str | None
    lead: Span
    defaults: Fields  # for the fields that a row leaves out

    def row(self, line: int, fields: Fields, is_cancel: bool) -> Row:
        if self.kind is TIMER and isinstance(fields.get("name"), str) and fields["name"]:
            fields["name"] = timer_name(fields["name"])
        if is_cancel:
            return Row(
                line, {name: fields[name] for name in self.kind.cancel_model.model_fields if name in fields}, True
            )
        if self.kind is POOL:
            return Row(line, dict(sorted((self.defaults | fields).items())))
        written = [str(fields[name]) for name in _TIMES if name in fields]
        column = fields.pop("timezone", None)
        label = column or self.timezone
        at = self._parse_times(fields, label)
        given_zone = _zone(label, at)
        if self.country and isinstance(fields.get("recipient"), str):
            with suppress(ValueError):  # it may be no number at all, and its channel will say
                fields["recipient"] = as_imported(fields["recipient"], self.country)
        own = self.defaults | fields
        settings = {part: own.pop(name, None) for name, part in MESSAGE_SETTINGS.items()}
        settings["timezone"] = _zone(settings["timezone"], at)
        if isinstance(message := own.get("message"), dict):
            own["message"] = self.defaults.get("message", {}) | message
        own = _with_settings(own, settings)
        earlier = self._as_of_1_2(own, given_zone)
        message_zone = message.get("timezone") if isinstance(message, dict) else None
        # The flag is the file's zone. A person's own comes before it, or quiet hours would be the sender's.
        zones = (column and given_zone, message_zone, settings["timezone"], given_zone, *map(times.zone_of, written))
        if timezone := next(filter(None, zones), None):
            own["timezone"] = timezone
        elif "calendar" not in own and own.get("steps") == self.defaults.get("steps"):
            own = _with_days_as_seconds(own)
        request = dict(sorted(self._with_lead(own).items()))
        return Row(line, request, False, own, None if earlier == request else earlier)

    def _parse_times(self, fields: Fields, label: Any) -> datetime | None:
        """Replace the times in these fields, and in their pauses, with the API's form. Return the first."""
        found = []
        for name in _TIMES:
            if isinstance(fields.get(name), str | int | float):
                try:
                    timezone = label and (iana_name(str(label)) or zone_named(str(label), None))
                    found.append(human_time.read(str(fields[name]), timezone, self.notation))
                    _zone(label, found[-1])
                except ValueError as error:
                    raise ValueError(f"{name}: {error}") from None
                fields[name] = stamp(found[-1])
        for pause in fields["pauses"] if isinstance(fields.get("pauses"), list) else ():
            if isinstance(pause, dict):
                self._parse_times(pause, label)
        return found[0] if found else None

    def _with_lead(self, own: Fields) -> Fields:
        """Return it due earlier by the lead. Its own time is its cut-off, or it could remind of what is over."""
        if not (self.lead.days or self.lead.seconds):
            return own
        if not isinstance(own.get("due_at"), str):
            raise ValueError("due_at: --lead needs a time to count back from")
        day = days.add(times.read(own["due_at"]), -self.lead.days, None, zone(str(own.get("timezone", "UTC"))))
        deliver_by = min(str(own.get("deliver_by") or own["due_at"]), own["due_at"], key=times.read)
        return own | {"due_at": stamp(after(day, -self.lead.seconds)), "deliver_by": deliver_by}

    def _as_of_1_2(self, own: Fields, timezone: str | None) -> Fields:
        """Return it with its zone only in its messages, days of 24 hours, and no cut-off for a lead."""
        earlier = _with_days_as_seconds(_with_settings(own, {"timezone": timezone}))
        if isinstance(own.get("due_at"), str):
            lead = DAY_SECONDS * self.lead.days + self.lead.seconds
            earlier["due_at"] = stamp(after(times.read(own["due_at"]), -lead))
        return earlier


def batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    rest = iter(rows)
    return iter(lambda: list(islice(rest, 100)), [])


def timer_name(id: str) -> str:
    """Return an id that is a valid name as it is. Any other gets a hash, so that `52 267` and `52/267` stay apart."""
    if re.fullmatch(keys.NAME, id):
        return id
    id = unicodedata.normalize("NFC", id)
    return "-".join([*re.findall("[A-Za-z0-9]+", id[:100]), keys.fingerprint(id)[:16]])


def _zone(label: Any, at: datetime | None) -> str | None:
    return zone_named(str(label), at) if label else None


def _with_settings(part: Any, settings: Fields) -> Any:
    """Return a request or a step with these settings in each of its messages, except for those that a message has."""
    if not isinstance(part, dict):
        return part
    part = dict(part)
    if isinstance(part.get("message"), dict):
        part["message"] = {name: value for name, value in settings.items() if value} | part["message"]
    if isinstance(part.get("steps"), list):
        part["steps"] = [_with_settings(step, settings) for step in part["steps"]]
    return part


def _with_days_as_seconds(request: Fields) -> Fields:
    def exact(step: Any) -> Any:
        if not isinstance(step, dict) or not isinstance(step.get("offset_days"), int) or step.get("time"):
            return step
        rest = {name: value for name, value in step.items() if name != "offset_days"}
        return rest | {"offset_seconds": DAY_SECONDS * step["offset_days"]}

    steps = request.get("steps")
    return request | {"steps": list(map(exact, steps))} if isinstance(steps, list) else request
