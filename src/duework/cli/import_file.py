"""Reads a CSV or JSON Lines file into requests to make reminders or timers, a row at a time."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TextIO

from duework.cli import human_time, options
from duework.cli.import_kinds import Kind
from duework_core.domain.times import stamp

Row = tuple[int, dict[str, Any] | ValueError]  # by its line in the file

MOST_LINE_CHARACTERS = 128 * 1024
_HEADER_WITHIN = 50
_COLUMNS = ("destination", "delay_seconds", "subject", "recipient", "timezone")
_MESSAGE = {"title": "title", "message_title": "title", "text": "text", "message_text": "text", "message": "text"}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")


@dataclass(frozen=True)
class Reader:
    timezone: str | None
    order: human_time.DateOrder | None
    ignored: list[str]
    kind: Kind
    defaults: dict[str, Any]  # for the fields that a row leaves out

    def rows(self, file: TextIO) -> Iterator[Row]:
        lines = _lines(file)
        head = list(islice(lines, _HEADER_WITHIN))
        start = "".join(head).lstrip()[:1]
        if start == "[":
            raise ValueError("This looks like a JSON array. Write one object a line, as `jq -c '.[]'` does.")
        return self._json_lines(chain(head, lines)) if start == "{" else self._csv(head, lines)

    def _json_lines(self, lines: Iterator[str]) -> Iterator[Row]:
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip():
                    fields = options.json_object(line, "the line")
                    named = {self._field(name): value for name, value in fields.items()}
                    if len(named) < len(fields):
                        raise ValueError("two fields have the same name")
                    yield number, self._timed({name: named[name] for name in named if not self._ignores(name)})
            except ValueError as error:
                yield number, error

    def _csv(self, head: list[str], rest: Iterator[str]) -> Iterator[Row]:
        above, delimiter = self._find_header(head)
        reader = csv.reader(chain(head[above:], rest), delimiter=delimiter, skipinitialspace=True, strict=True)
        number = above + 1
        try:
            header = [cell.strip() for cell in next(reader)]
            columns = self._columns(header)
            while (number := above + reader.line_num + 1) and (row := next(reader, None)) is not None:
                cells = [cell.strip().replace("\r\n", "\n") for cell in row]
                try:
                    if any(cells) and cells != header:
                        yield number, self._timed(_request(columns, cells, delimiter))
                except ValueError as error:
                    yield number, error
        except csv.Error as error:
            raise ValueError(f"Line {number}: {error}. Check its quotes.") from None

    def _ignores(self, name: str) -> bool:
        return name in map(self._field, self.ignored)

    def _field(self, heading: str) -> str:
        return self.kind.also_called.get(_name(heading), _name(heading))

    def _find_header(self, head: list[str]) -> tuple[int, str]:
        for above, line in enumerate(head):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if len(cells) > 1 and self.kind.name in map(self._field, cells):
                    return above, delimiter
        wanted = f"the columns `{self.kind.name}` and `{self.kind.time}`"
        raise ValueError(f"No header with {wanted} is in the first {_HEADER_WITHIN} lines.")

    def _columns(self, header: list[str]) -> list[str | None]:
        """Each column's field: "" for one with no heading, None for one to ignore."""
        known = (*self.kind.columns, *_COLUMNS)
        columns: list[str | None] = []
        for heading in header:
            name = self._field(heading)
            if self._ignores(name):
                columns.append(None)
                continue
            if part := re.fullmatch(r"payload[._ ](.+)", heading, re.I):
                name = f"payload.{part[1]}"
            elif name in _MESSAGE:
                name = f"message.{_MESSAGE[name]}"
            elif heading and name not in (*known, "payload"):
                raise ValueError(
                    f"The column {heading!r} is not known. Rename it, or pass --ignore {heading!r}. "
                    f"Known: {', '.join(known)}, title, text, payload, payload.<field>."
                )
            if name and name in columns:
                raise ValueError(f"Two columns stand for {name}.")
            columns.append(name)
        return columns

    def _timed(self, request: dict[str, Any]) -> dict[str, Any]:
        timezone = request.pop("timezone", None) or self.timezone
        for name in (self.kind.time, "deliver_by"):
            try:
                if isinstance(request.get(name), str):
                    request[name] = stamp(human_time.instant(request[name], timezone and str(timezone), self.order))
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        request = self.defaults | request
        if isinstance(message := request.get("message"), dict):
            request["message"] = _zoned(self.defaults.get("message", {}) | message, timezone)
        if isinstance(steps := request.get("steps"), list):
            request["steps"] = [_zoned_step(step, timezone) for step in steps]
        return dict(sorted(request.items()))


def _zoned(message: dict[str, Any], timezone: str | None) -> dict[str, Any]:
    return {"timezone": timezone} | message if timezone else message


def _zoned_step(step: Any, timezone: str | None) -> Any:
    has_message = isinstance(step, dict) and isinstance(step.get("message"), dict)
    return step | {"message": _zoned(step["message"], timezone)} if has_message else step


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MOST_LINE_CHARACTERS + 1):
        if len(line) > MOST_LINE_CHARACTERS:
            raise ValueError(f"A line is over {MOST_LINE_CHARACTERS} characters.")
        yield line


def _name(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()
    return "_".join(re.findall(r"[^\W_]+", words)).replace("time_zone", "timezone")


def _request(columns: list[str | None], cells: list[str], delimiter: str) -> dict[str, Any]:
    named = list(zip(chain(columns, [""] * len(cells)), cells, strict=False))
    if any(name == "" and cell for name, cell in named):
        raise ValueError(f"a cell has no heading above it. Put quotes around text that holds {delimiter!r}")
    request: dict[str, Any] = {}
    for name, cell in named:
        if not name or not cell:
            continue
        if _ROUNDED.fullmatch(cell):
            raise ValueError(f"{name}: a spreadsheet has rounded it to {cell}. Format the column as text")
        if name == "payload":
            request.setdefault(name, {}).update(options.json_object(cell, name))
        elif name in ("delay_seconds", "sequence"):
            if not re.fullmatch(r"\d+([.,]00?)?", cell):
                raise ValueError(f"{name}: {cell!r} is not a whole number without separators")
            request[name] = int(re.split("[.,]", cell)[0])
        elif "." in name:
            whole, _, part = name.partition(".")
            request.setdefault(whole, {})[part] = cell
        else:
            request[name] = cell
    return request
