"""Reads a CSV or JSON Lines file into requests to make reminders, timers or pools, a row at a time."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import Any, TextIO

from duework.cli import human_time, options, output
from duework.cli.import_advice import Advice
from duework.cli.import_columns import MESSAGE_SETTINGS, Columns
from duework.cli.import_hints import Column
from duework.cli.import_kinds import Cancel, Kind
from duework.cli.zone_labels import iana_name
from duework.errors import error_for
from duework_core.channels.sms import as_imported
from duework_core.domain.times import after, stamp

Row = tuple[int, dict[str, Any] | ValueError]  # a line number, and that row's request or error

MAX_LINE_CHARACTERS = 128 * 1024
_MAX_LINES_TO_HEADER = 50
_ROWS_SAMPLED = 1000
_TOTAL = re.compile(r"(Grand |Sub)?(Totals?|TOTALS?):?")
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
    channel: str | None  # that of the default destination
    _doubted: set[Column] = field(default_factory=set)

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
                    if len(set(map(self.columns.name, fields))) < len(fields):
                        raise ValueError("two fields have the same name")
                    kept = (name for name in fields if not self.columns.leaves_out(name))
                    request = {self.columns.name(name): fields[name] for name in kept}
                    is_cancelled = self._is_cancelled(number, fields)
                    yield number, Cancel.of(request, self.kind) if is_cancelled else self._complete(request)
            except ValueError as error:
                yield number, error

    def _csv(self, head: list[str], rest: Iterator[str]) -> Iterator[Row]:
        lines_above, delimiter = self._find_header(head)
        records = _records(chain(head[lines_above:], rest), delimiter, lines_above)
        _, header = next(records)
        rows = ((number, cells) for number, cells in records if any(cells) and cells != header)
        sample = list(islice(rows, _ROWS_SAMPLED))
        columns = self._account_for(header, [cells for _, cells in sample])
        cancel_columns = {name: each for name, each in columns.items() if name in Cancel.fields(self.kind)}
        for number, cells in chain(sample, rows):
            try:
                if self._is_cancelled(number, dict(zip(header, cells, strict=False))):
                    yield number, Cancel(_request(header, cancel_columns, cells, delimiter))
                else:
                    yield number, self._complete(_request(header, columns, cells, delimiter))
            except ValueError as error:
                yield number, error

    def _find_header(self, head: list[str]) -> tuple[int, str]:
        """Return the number of lines above the header, and the delimiter that it uses.

        The header is the first line that has the name's column, or else the first of those with the most cells.
        """
        widest = None
        width = 1
        for lines_above, line in enumerate(head):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if self.columns.is_header(cells):
                    return lines_above, delimiter
                if (count := sum(bool(cell.strip()) for cell in cells)) > width:
                    widest = (lines_above, delimiter)
                    width = count
        if widest is None:
            raise ValueError(f"{self._no_header} is in the first {_MAX_LINES_TO_HEADER} lines.")
        return widest

    @property
    def _no_header(self) -> str:
        return f"No header with the columns `{self.kind.columns[0]}` and `{self.kind.columns[1]}`"

    def _account_for(self, header: list[str], sample: list[list[str]]) -> dict[str, list[int]]:
        """Return the positions of each field's cells. Warn of unknown columns, or refuse those that may matter."""

        def column(position: int) -> Column:
            return Column(header[position], tuple(filter(None, (row[position] for row in sample if row[position:]))))

        positions, unknown = self.columns.positions(header)
        known = {name: column(each[0]) for name, each in positions.items()}
        advice = Advice(self.columns, known, list(map(column, unknown)), self.channel)
        if advice.causes:
            has_name = self.kind.name in positions
            problem = (
                "A column is not known, and may change what is sent" if has_name else f"{self._no_header} is there"
            )
            fix = "Map each with --column field=Heading, or leave it out with --ignore."
            detail = f"{problem}: {'; '.join(advice.causes)}. {fix} {self.columns.known_fields_hint}"
            raise error_for(422, "invalid", detail, suggested_flags=" ".join(advice.flags))
        if unknown:
            headings = ", ".join(repr(header[position]) for position in unknown)
            output.warn(f"Left out {output.counted(len(unknown), 'column')}: {headings}. --ignore hides this warning.")
        return positions

    def _is_cancelled(self, number: int, cells: dict[str, Any]) -> bool:
        """Say whether a row matches --cancel-if. Warn once of each value that does not, though it seems meant to."""
        if self.columns.cancels(cells):
            return True
        for heading in filter(self.columns.is_cancel_flag, cells):
            column = Column(heading, (value := str(cells[heading]),))
            if column.means_cancelled(value) and column not in self._doubted:
                self._doubted.add(column)
                output.warn(f"Line {number}: {heading} is {value!r}. No --cancel-if names that, so such rows are sent.")
        return False

    def _complete(self, request: dict[str, Any]) -> dict[str, Any]:
        """Return a row's request with its times parsed, its phone number normalized, and the defaults filled in."""
        timezone = _zone(request.pop("timezone", None)) or self.timezone
        self._parse_times(request, (self.kind.time, "deliver_by", "started_at"), timezone)
        if isinstance(pauses := request.get("pauses"), list):
            for pause in pauses:
                if isinstance(pause, dict):
                    self._parse_times(pause, ("from", "to"), timezone)
        if self.lead_seconds and self.kind.time not in request:
            raise ValueError(f"{self.kind.time}: --lead needs a time to count back from")
        if self.country and isinstance(request.get("recipient"), str):
            with suppress(ValueError):  # it may be no number at all, and its channel will say
                request["recipient"] = as_imported(request["recipient"], self.country)
        request = self.defaults | request
        settings = {part: request.pop(name, None) for name, part in MESSAGE_SETTINGS.items()}
        settings["timezone"] = _zone(settings["timezone"]) or timezone
        settings = {part: value for part, value in settings.items() if value}
        if isinstance(message := request.get("message"), dict):
            request["message"] = settings | self.defaults.get("message", {}) | message
        if isinstance(steps := request.get("steps"), list):
            request["steps"] = [_step_with(settings, step) for step in steps]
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


def _zone(label: Any) -> Any:
    """Return a zone's IANA name. One that is not known is returned as it is, and refused where it is used."""
    return label and (iana_name(str(label)) or label)


def _step_with(settings: dict[str, Any], step: Any) -> Any:
    """Return the step with these settings in its message, except for those that the message has."""
    if isinstance(step, dict) and isinstance(step.get("message"), dict):
        return {**step, "message": settings | step["message"]}
    return step


def _records(lines: Iterator[str], delimiter: str, lines_above: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of each CSV record, with the number of the line on which it starts."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = lines_above + 1
    try:
        for row in reader:
            yield number, [cell.strip().replace("\r\n", "\n") for cell in row]
            number = lines_above + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"Line {number}: {error}. Check its quotes.") from None


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE_CHARACTERS + 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise ValueError(f"A line is over {MAX_LINE_CHARACTERS} characters.")
        yield line


def _request(header: list[str], columns: dict[str, list[int]], cells: list[str], delimiter: str) -> dict[str, Any]:
    if any(cell and not heading for heading, cell in zip_longest(header, cells)):
        raise ValueError(f"a cell has no heading above it. Put quotes around text that holds {delimiter!r}")
    if _TOTAL.fullmatch(cells[0]):
        raise ValueError(f"{cells[0]!r} looks like a row of totals. Delete it, or if it is meant, use JSON Lines")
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
