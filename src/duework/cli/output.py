"""Prints to the terminal, and never lets a caller's text act as markup or as a control sequence."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def safe(text: str) -> str:
    """Return the text with its control characters escaped."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000  # a pipe has no width to wrap at
    return console


def say(text: str = "", style: str = "") -> None:
    _console().print(Text(safe(text), style), soft_wrap=True)


def warn(text: str) -> None:
    _console(stderr=True).print(Text(safe(text), "red"), soft_wrap=True)


def warnings(reply: object) -> None:
    """Print a reply's warnings, if it has any."""
    for warning in getattr(reply, "warnings", ()):
        warn(warning)


def effects(reply: object) -> None:
    """Print what the service says would follow, if the reply is of a dry run."""
    if (sentences := getattr(reply, "effects", None)) is not None:
        for sentence in (*sentences, "This was a dry run. Nothing was changed."):
            say(sentence)


def note(text: str) -> None:
    _console(stderr=True).print(safe(text), soft_wrap=True)


def as_json(data: Any) -> None:
    print(json.dumps(to_jsonable_python(data), indent=2))


def _cell(value: Any) -> str:
    """Return a value as a CSV cell. Text that starts like a formula is escaped, or a spreadsheet would run it."""
    text = safe("" if value is None else str(value))
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_csv(headers: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write each row as it comes, so that an export of any length takes the same memory."""
    # Quoted throughout, or a spreadsheet that splits at semicolons would find a formula inside a cell.
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL)
    writer.writerow(headers)
    writer.writerows(map(_cell, row) for row in rows)


def progress() -> Progress:
    """Return a display of progress, which shows only if standard error is a terminal."""
    stderr = Console(stderr=True)
    return Progress(console=stderr, transient=True, disable=not stderr.is_terminal, redirect_stdout=False)


def format_value(value: Any) -> str:
    value = to_jsonable_python(value)
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return safe(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def grid(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=None, pad_edge=False, show_header=any(headers))
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(format_value(value)) for value in row))
    _console().print(table)


def fields(data: Any) -> None:
    plain: Mapping[str, Any] = to_jsonable_python(data)
    grid(["", ""], ((name, value) for name, value in plain.items() if value not in (None, [])))


def columns(*names: str) -> Callable[[Sequence[Any]], None]:
    """Return a function that prints these fields of each item as a table."""

    def show(items: Sequence[Any]) -> None:
        if items:
            grid(
                [name.replace("_", " ") for name in names],
                ([item.get(name) for name in names] for item in to_jsonable_python(items)),
            )
        else:
            say("None.")

    return show


def keys(verb: str) -> Callable[[Sequence[str]], None]:
    """Return a function that prints keys one to a line, and then `verb` and their count."""

    def show(found: Sequence[str]) -> None:
        for key in found:
            say(key)
        say(f"{verb} {len(found)}.")

    return show


def first(items: Iterable[T], limit: int) -> list[T]:
    """Return the first `limit` items, or all if it is 0, and print a note if there are more."""
    if not limit:
        return list(items)
    found = list(islice(items, limit + 1))
    if len(found) > limit:
        note(f"There are more than these {limit}. --limit 0 shows all.")
    return found[:limit]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def first_and_more(items: Sequence[object]) -> str:
    return f"{items[0]} and {len(items) - 1} more" if len(items) > 1 else str(items[0])


def span(seconds: float) -> str:
    hours, rest = divmod(int(seconds), 3600)
    minutes, seconds = divmod(rest, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
