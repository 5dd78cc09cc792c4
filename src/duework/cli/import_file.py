"""Reads the records of a CSV or JSON Lines file, and the fields that each gives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

from duework.cli import options, output
from duework.cli.import_cancels import Conditions
from duework.cli.import_columns import Columns
from duework.cli.import_kinds import Fields
from duework.cli.import_unknown import why_it_matters
from duework.errors import error_for

# A line number, and a call that returns that row's fields and whether it is cancelled, or raises its own error.
Record = tuple[int, Callable[[], tuple[Fields, bool]]]

MAX_LINE_CHARACTERS = 128 * 1024
_MAX_LINES_TO_HEADER = 50
_TOTAL = re.compile(r"(Grand |Sub)?(Totals?|TOTALS?):?")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")


def open_file(file: Path, columns: Columns, conditions: Conditions) -> "JsonLines | Csv":
    """Read a file once, so that the rows that are sent are those that were checked."""
    try:
        lines = io.StringIO(file.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise ValueError(f'{file} is not UTF-8 text. In Excel, save it as "CSV UTF-8". Nothing was created.') from None
    if any(len(line) > MAX_LINE_CHARACTERS for line in lines):
        raise ValueError(f"A line is over {MAX_LINE_CHARACTERS} characters.")
    start = "".join(lines[:_MAX_LINES_TO_HEADER]).lstrip()[:1]
    if start == "[":
        raise ValueError("This looks like a JSON array. Write one object a line, as `jq -c '.[]'` does.")
    if start == "{" and columns.mapped:
        raise ValueError("--column is for CSV. In JSON Lines, give each field its name.")
    return (JsonLines if start == "{" else Csv)(lines, columns, conditions)


@dataclass
class JsonLines:
    lines: list[str]
    columns: Columns
    conditions: Conditions

    def __iter__(self) -> Iterator[Record]:
        return ((number, partial(self._fields, line)) for number, line in enumerate(self.lines, 1) if line.strip())

    def _fields(self, line: str) -> tuple[Fields, bool]:
        given = options.json_object(line, "the line")
        if len(set(map(self.columns.name, given))) < len(given):
            raise ValueError("two fields have the same name")
        fields = {self.columns.name(name): value for name, value in given.items() if not self.columns.leaves_out(name)}
        return fields, self.conditions.cancels(given)


class Csv:
    def __init__(self, lines: list[str], columns: Columns, conditions: Conditions) -> None:
        self.lines, self.columns, self.conditions = lines, columns, conditions
        self.lines_above, self.delimiter = self._find_header()
        _, self.header = next(self._cells())
        self.positions, unknown = columns.positions(self.header)
        self._require_fields()
        if unknown:
            self._leave_out(unknown)

    def __iter__(self) -> Iterator[Record]:
        return ((number, partial(self._fields, cells)) for number, cells in self._rows())

    def _find_header(self) -> tuple[int, str]:
        """Return the number of lines above the header, and the delimiter that it uses.

        The header is the first line that has the name's column, or else the first of those with the most cells.
        """
        widest, width = None, 1
        for lines_above, line in enumerate(self.lines[:_MAX_LINES_TO_HEADER]):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if self.columns.is_header(cells):
                    return lines_above, delimiter
                if (count := sum(bool(cell.strip()) for cell in cells)) > width:
                    widest, width = (lines_above, delimiter), count
        if widest is None:
            raise ValueError(f"No header of two or more columns is in the first {_MAX_LINES_TO_HEADER} lines.")
        return widest

    def _cells(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the cells of each record from the header on, with the number of the line on which it starts."""
        lines = islice(self.lines, self.lines_above, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        number = self.lines_above + 1
        try:
            for cells in reader:
                yield number, [cell.strip() for cell in cells]
                number = self.lines_above + reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"Line {number}: {error}. Check its quotes.") from None

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        return ((number, cells) for number, cells in self._cells() if any(cells) and cells != self.header)

    def _require_fields(self) -> None:
        kind = self.columns.kind
        needed = [(kind.name,)] if self.conditions.cancelling else [(kind.name,), kind.needs]  # a cancel needs no time
        if any(not self.positions.keys() & names for names in needed):
            missing = [" or ".join(each) for each in ((kind.name,), kind.needs) if not self.positions.keys() & each]
            raise self._refusal(f"No column gives {', and none gives '.join(missing)}.", "Map each with")

    def _leave_out(self, unknown: list[int]) -> None:
        """Warn of the columns that nothing reads, or refuse those that could change what is sent."""
        values = {position: Counter[str]() for position in unknown}
        for _, cells in self._rows():
            for position, seen in values.items():
                seen[cells[position] if position < len(cells) else ""] += 1
        causes = [
            f"{self.header[position]!r} {why}"
            for position, seen in values.items()
            if (why := why_it_matters(self.header[position], seen, has_recipient="recipient" in self.positions))
        ]
        if causes:
            fix = "Name each in --cancel-if 'HEADING=VALUE' or in --ignore 'HEADING', or map it with"
            raise self._refusal(f"A column is not known, and may change what is sent: {'; '.join(causes)}.", fix)
        headings = ", ".join(repr(self.header[position]) for position in unknown)
        output.warn(f"Left out {output.counted(len(unknown), 'column')}: {headings}. --ignore hides this warning.")

    def _refusal(self, problem: str, fix: str) -> Exception:
        headings = ", ".join(map(repr, filter(None, self.header)))
        detail = f"{problem} {fix} --column 'FIELD=HEADING'. The headings are {headings}."
        return error_for(422, "invalid", f"{detail} {self.columns.known_fields_hint}")

    def _fields(self, cells: list[str]) -> tuple[Fields, bool]:
        if any(cell and not heading for heading, cell in zip_longest(self.header, cells)):
            raise ValueError(f"a cell has no heading above it. Put quotes around text that holds {self.delimiter!r}")
        if _TOTAL.fullmatch(cells[0]):
            raise ValueError(f"{cells[0]!r} looks like a row of totals. Delete it, or if it is meant, use JSON Lines")
        is_cancelled = self.conditions.cancels(dict(zip(self.header, cells, strict=False)))
        fields: Fields = {}
        for name, positions in self.positions.items():
            parts = [cells[each] for each in positions if each < len(cells) and cells[each]]
            if parts and (not is_cancelled or name in self.columns.kind.cancel_model.model_fields):
                _set(fields, name, parts)
        return fields, is_cancelled


def _set(fields: Fields, name: str, parts: list[str]) -> None:
    cell = " ".join(parts)
    if any(map(_ROUNDED.fullmatch, parts)):
        raise ValueError(f"{name}: a spreadsheet has rounded it to {cell}. Format the column as text")
    if name == "payload":
        fields.setdefault(name, {}).update(options.json_object(cell, name))
    elif name in ("delay_seconds", "delay_days", "sequence", "capacity"):
        if not re.fullmatch(r"\d+([.,]00?)?", cell):
            raise ValueError(f"{name}: {cell!r} is not a whole number without separators")
        fields[name] = int(re.split("[.,]", cell)[0])
    elif "." in name:
        whole, _, part = name.partition(".")
        fields.setdefault(whole, {})[part] = cell
    else:
        fields[name] = cell
