"""Reads recipients from a file that has one on each line, or in a column of CSV."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from duework_core.channels.email import Email
from duework_core.channels.sms import in_e164

Row = tuple[int, list[str]]  # a line's number, and its cells

_ROWS_SAMPLED = 200
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}")


def address(text: str, country: str | None) -> str | None:
    """Return an email address, or a phone number in E.164. Return None for anything else."""
    text = text.removeprefix("'").removeprefix("mailto:")  # a spreadsheet's mark for text, and a copied link
    with suppress(ValueError):
        if not (_DATE.fullmatch(text) or _ROUNDED.fullmatch(text)):
            return Email().stored_address(text) if "@" in text else in_e164(text, country)
    return None


def read(
    path: Path, headings: list[str], country: str | None, *, takes_ids: bool
) -> Iterator[tuple[int, str | ValueError]]:
    """Yield a line's number with each recipient, or with what is wrong. `takes_ids` allows any text, such as user-7."""
    rows = _rows(_decoded(path.read_bytes()))
    if not rows:
        raise ValueError(f"{path} is empty.")
    positions, rows = _named_columns(rows, headings) if headings else _likely_column(rows, country)
    for number, cells in rows:
        if len(cells) <= min(positions):
            yield number, ValueError("it has too few cells")
        for cell in (cells[each] for each in positions if each < len(cells) and cells[each]):
            if _ROUNDED.fullmatch(cell):
                yield number, ValueError(f"a spreadsheet has rounded it to {cell}. Format the column as text")
            elif found := address(cell, country) or (cell if takes_ids else None):
                yield number, found
            else:
                hint = "A number with no country code needs --country, and an id of your own needs --to"
                yield number, ValueError(f"{cell!r} is no email address or whole phone number. {hint}")


def _decoded(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    if b"\0" in data:
        raise ValueError("This is not a text file. Save it as CSV.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")  # what Excel calls CSV


def _rows(text: str) -> list[Row]:
    start = [line for line in text.splitlines() if line.strip() and not line.startswith("#")][:_ROWS_SAMPLED]
    delimiter = max("\t;,|", key=lambda each: sum(each in line for line in start))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"Line {reader.line_num}: {error}. Check its quotes.") from None
    return [(number, cells) for number, cells in rows if any(cells) and not cells[0].startswith(("# ", "sep="))]


def _named_columns(rows: list[Row], headings: list[str]) -> tuple[list[int], list[Row]]:
    """Return the positions of these headings, and the rows below them."""
    wanted = [each.casefold() for each in headings]
    for n, (_, cells) in enumerate(rows[:_ROWS_SAMPLED]):
        found = [cell.casefold() for cell in cells]
        if set(wanted) <= set(found):
            return [position for position, each in enumerate(found) if each in wanted], rows[n + 1 :]
    raise ValueError(f"--column: no line has the headings {headings}. The first has {rows[0][1]}.")


def _likely_column(rows: list[Row], country: str | None) -> tuple[list[int], list[Row]]:
    """Return the one column of addresses, and the rows below any heading. Of two, one may hold the senders."""
    sample = [cells for _, cells in rows[:_ROWS_SAMPLED]]
    positions = sorted({n for cells in sample for n, cell in enumerate(cells) if address(cell, country)})
    if not positions and not any(any(cells[1:]) for cells in sample):
        return [0], rows
    if len(positions) != 1:
        problem = "Several columns have" if positions else "No column has"
        raise ValueError(f"{problem} whole addresses. Name each to load with --column. The first line has {sample[0]}.")
    has_heading = not re.search(r"@|\d{3}", "".join(sample[0][positions[0] :][:1]))
    return positions, rows[has_heading:]
