"""Reads a CSV or JSON Lines file into requests to make reminders, timers or pools, a row at a time."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any, TextIO

from duework.cli import human_time, options
from duework.cli.import_columns import Columns
from duework.cli.import_kinds import Kind
from duework_core.channels.sms import in_e164
from duework_core.domain.times import after, stamp

Row = tuple[int, dict[str, Any] | ValueError]  # a line number, and that row's request or error

MAX_LINE_CHARACTERS = 128 * 1024
_MAX_LINES_TO_HEADER = 50
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")


@dataclass(frozen=True)
class Reader:
    timezone: str | None
    order: human_time.DateOrder | None
    columns: Columns
    country: str | None
    lead_seconds: int
    kind: Kind
    defaults: dict[str, Any]  # for the fields that a row leaves out

    def rows(self, file: TextIO) -> Iterator[Row]:
        lines = _lines(file)
        head = list(islice(lines, _MAX_LINES_TO_HEADER))
        start = "".join(head).lstrip()[:1]
        if start == "[":
            raise ValueError("This looks like a JSON array. Write one object a line, as `jq -c '.[]'` does.")
        if start == "{" and self.columns.mapped:
            raise ValueError("--column is for CSV. In JSON Lines, give each field its name.")
        return self._json_lines(chain(head, lines)) if start == "{" else self._csv(head, lines)

    def _json_lines(self, lines: Iterator[str]) -> Iterator[Row]:
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip():
                    fields = options.json_object(line, "the line")
                    named = {self.columns.name(name): value for name, value in fields.items()}
                    if len(named) < len(fields):
                        raise ValueError("two fields have the same name")
                    request = {name: value for name, value in named.items() if not self.columns.ignores(name)}
                    yield number, self._complete(request)
            except ValueError as error:
                yield number, error

    def _csv(self, head: list[str], rest: Iterator[str]) -> Iterator[Row]:
        lines_above, delimiter = self._find_header(head)
        reader = csv.reader(chain(head[lines_above:], rest), delimiter=delimiter, skipinitialspace=True, strict=True)
        number = lines_above + 1
        try:
            header = [cell.strip() for cell in next(reader)]
            columns = self.columns.positions(header)
            while True:
                number = lines_above + reader.line_num + 1  # taken first, since a row can span several lines
                row = next(reader, None)
                if row is None:
                    break
                cells = [cell.strip().replace("\r\n", "\n") for cell in row]
                try:
                    if any(cells) and cells != header:
                        yield number, self._complete(_request(header, columns, cells, delimiter))
                except ValueError as error:
                    yield number, error
        except csv.Error as error:
            raise ValueError(f"Line {number}: {error}. Check its quotes.") from None

    def _find_header(self, head: list[str]) -> tuple[int, str]:
        """Return the number of lines above the header, and the delimiter that it uses."""
        widest: list[str] = []
        for lines_above, line in enumerate(head):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if self.columns.is_header(cells):
                    return lines_above, delimiter
                widest = max(widest, [cell.strip() for cell in cells if cell.strip()], key=len)
        wanted = f"the columns `{self.kind.columns[0]}` and `{self.kind.columns[1]}`"
        advice = f" {self.columns.advice(widest, has=set())}" if len(widest) > 1 else ""
        raise ValueError(f"No header with {wanted} is in the first {_MAX_LINES_TO_HEADER} lines.{advice}")

    def _complete(self, request: dict[str, Any]) -> dict[str, Any]:
        """Return a row's request with its times parsed, its phone number normalized, and the defaults filled in."""
        timezone = request.pop("timezone", None) or self.timezone
        self._parse_times(request, (self.kind.time, "deliver_by", "started_at"), timezone)
        if isinstance(pauses := request.get("pauses"), list):
            for pause in pauses:
                if isinstance(pause, dict):
                    self._parse_times(pause, ("from", "to"), timezone)
        if self.lead_seconds and self.kind.time not in request:
            raise ValueError(f"{self.kind.time}: --lead needs a time to count back from")
        if self.country and isinstance(request.get("recipient"), str):
            with suppress(ValueError):  # it may be no number at all, and its channel will say
                request["recipient"] = in_e164(request["recipient"], self.country)
        request = self.defaults | request
        if isinstance(message := request.get("message"), dict):
            request["message"] = _with_timezone(self.defaults.get("message", {}) | message, timezone)
        if isinstance(steps := request.get("steps"), list):
            request["steps"] = [_step_with_timezone(step, timezone) for step in steps]
        return dict(sorted(request.items()))

    def _parse_times(self, fields: dict[str, Any], names: tuple[str | None, ...], timezone: str | None) -> None:
        """Replace the times in these fields, as people write them, with times as the API takes them."""
        for name in filter(None, names):
            try:
                if isinstance(fields.get(name), str):
                    at = human_time.instant(fields[name], timezone and str(timezone), self.order)
                    fields[name] = stamp(after(at, -self.lead_seconds if name == self.kind.time else 0))
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None


def _with_timezone(message: dict[str, Any], timezone: str | None) -> dict[str, Any]:
    """Return the message with this time zone, unless it has its own."""
    return {"timezone": timezone, **message} if timezone else message


def _step_with_timezone(step: Any, timezone: str | None) -> Any:
    if isinstance(step, dict) and isinstance(step.get("message"), dict):
        return {**step, "message": _with_timezone(step["message"], timezone)}
    return step


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE_CHARACTERS + 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise ValueError(f"A line is over {MAX_LINE_CHARACTERS} characters.")
        yield line


def _request(header: list[str], columns: dict[str, list[int]], cells: list[str], delimiter: str) -> dict[str, Any]:
    if any(cell and not heading for heading, cell in zip_longest(header, cells)):
        raise ValueError(f"a cell has no heading above it. Put quotes around text that holds {delimiter!r}")
    request: dict[str, Any] = {}
    for name, positions in columns.items():
        parts = [cells[each] for each in positions if each < len(cells) and cells[each]]
        if not (cell := " ".join(parts)):
            continue
        if any(map(_ROUNDED.fullmatch, parts)):
            raise ValueError(f"{name}: a spreadsheet has rounded it to {cell}. Format the column as text")
        if name == "payload":
            request.setdefault(name, {}).update(options.json_object(cell, name))
        elif name in ("delay_seconds", "sequence", "capacity"):
            if not re.fullmatch(r"\d+([.,]00?)?", cell):
                raise ValueError(f"{name}: {cell!r} is not a whole number without separators")
            request[name] = int(re.split("[.,]", cell)[0])
        elif "." in name:
            whole, _, part = name.partition(".")
            request.setdefault(whole, {})[part] = cell
        else:
            request[name] = cell
    return request
