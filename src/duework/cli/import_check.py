"""Checks every row of an imported file, before any is sent."""

import json
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from pydantic import ValidationError

from duework.cli import output
from duework.cli.import_file import Reader
from duework.cli.import_kinds import Cancel, CheckedRow, Kind
from duework.errors import error_for
from duework_core.api import body
from duework_core.channels import CHANNELS
from duework_core.domain import content, numbers
from duework_core.domain.errors import Refusal
from duework_core.models import fields

MAX_ERRORS_SHOWN = 20
ChannelOf = Callable[[str], str | None]
_CANCELLED = "cancelled"  # in place of a fingerprint


def check_file(
    file: Path, reader: Reader, channel_of: ChannelOf, checked: IO[str], *, now: datetime
) -> tuple[int, int]:
    """Write each row to `checked`, and count those to save and those to cancel. Raise an error if any is invalid."""
    first_seen: dict[str, tuple[int, str]] = {}
    error_count = 0
    past_due_count = 0
    shown: list[dict[str, Any]] = []
    try:
        with file.open(encoding="utf-8-sig", newline="") as text:
            for number, row in reader.rows(text):
                try:
                    valid = _check_row(reader.kind, row, channel_of)
                    line, fingerprint = first_seen.setdefault(valid.name, (number, valid.fingerprint))
                    if line == number:
                        checked.write(numbers.dumps([number, row, isinstance(row, Cancel)]) + "\n")
                        if valid.at and valid.at < now:
                            past_due_count += 1
                    elif fingerprint != valid.fingerprint:
                        name = reader.kind.name
                        noun = reader.kind.noun
                        is_cancel = _CANCELLED in (fingerprint, valid.fingerprint)
                        clash = ", and only one of the two is cancelled" if is_cancel else f" for a different {noun}"
                        raise ValueError(f"{name}: line {line} has the same {name}{clash}")
                except (ValueError, Refusal) as error:
                    error_count += 1
                    if error_count <= MAX_ERRORS_SHOWN:
                        output.warn(f"Line {number}: {error}")
                        shown.append({"line": number, "detail": str(error)})
    except UnicodeDecodeError:
        raise ValueError(f'{file} is not UTF-8 text. In Excel, save it as "CSV UTF-8". Nothing was created.') from None
    if error_count:
        raise error_for(422, "invalid", f"{error_count} of the rows cannot be used. Nothing was created.", rows=shown)
    if past_due_count:
        count = output.counted(past_due_count, reader.kind.noun)
        output.note(f"Due in the past, so sent at once unless already there: {count}.")
    cancel_count = sum(fingerprint == _CANCELLED for _, fingerprint in first_seen.values())
    return len(first_seen) - cancel_count, cancel_count


def _check_row(kind: Kind, row: dict[str, Any] | ValueError, channel_of: ChannelOf) -> CheckedRow:
    """Run the API's checks on a row, except for those that need stored data."""
    if isinstance(row, ValueError):
        raise row
    body.check(json.dumps({"items": [row]}).encode())
    try:
        valid = CheckedRow(kind.check_cancel(row), _CANCELLED) if isinstance(row, Cancel) else kind.check(row)
    except ValidationError as error:
        raise ValueError(fields.explain(error.errors())) from None
    content.encode(valid.content)
    sends = dict(valid.sends)
    for prefix, (_, parts, times) in valid.sends.items():
        if "fallback" in parts:
            sends[f"{prefix}fallback."] = (parts["fallback"]["destination"], content.for_fallback(parts), times)
    for prefix, (destination, parts, times) in sends.items():
        try:
            if (name := channel_of(destination)) is None:
                raise ValueError(f"destination: there is no destination {destination}")
            if channel := CHANNELS.get(name):  # a later release may have more
                channel.check_content(parts, times)
        except ValueError as error:
            raise ValueError(f"{prefix}{error}") from None
    return valid
