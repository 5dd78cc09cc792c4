"""Decides which rows of an import are cancelled, and refuses a value that may be meant so but is not named."""

from collections import defaultdict
from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from duework.cli.import_columns import as_yes_or_no, is_set, normalize

_STEM_LETTERS = 5


class Conditions:
    """The values of --cancel-if and --send-if, by column."""

    def __init__(self, cancel_if: list[str], send_if: list[str]) -> None:
        self.cancelling = _parse("--cancel-if", cancel_if)
        self.sending = _parse("--send-if", send_if)
        self.headings = [flag.partition("=")[0] for flag in (*cancel_if, *send_if)]
        self.unnamed: dict[str, set[str]] = defaultdict(set)  # the values that have been let through, by heading

    def cancels(self, cells: Mapping[str, Any]) -> bool:
        """Say whether a row, given by its headings, matches a --cancel-if. Raise ValueError if that is in doubt."""
        unnamed = []
        for heading, cell in cells.items():
            name, text = normalize(heading), str(cell).strip()
            cancelling = self.cancelling.get(name, ())
            if text.casefold() in self.sending.get(name, ()):
                continue
            if text.casefold() in cancelling or ("*" in cancelling and is_set(text)):
                return True
            if text and (cancelling or name in self.sending):
                unnamed.append((heading, name, text))
        for heading, name, text in unnamed:
            if name in self.sending or any(_resembles(text, each) for each in self.cancelling[name]):
                flag = repr(f"{heading}={text}")
                raise ValueError(
                    f"{heading} is {text!r}, which no flag names. Add --cancel-if {flag} or --send-if {flag}"
                )
            self.unnamed[heading].add(text.casefold())
        return False


def _parse(option: str, flags: list[str]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for flag in flags:
        heading, _, value = (part.strip() for part in flag.partition("="))
        if not (heading and value):
            raise ValueError(f"{option} {flag!r}: write COLUMN=VALUE, as in Status=cancelled.")
        values.setdefault(normalize(heading), set()).add(value.casefold())
    return values


@lru_cache(maxsize=1024)
def _resembles(cell: str, value: str) -> bool:
    """Say whether a cell may be another way to write a cancelling value.

    Words are compared from their starts, since a prefix often turns one into its opposite, as in `inactive`.
    """
    if (answer := as_yes_or_no(value)) is not None and not (cell + value).isdigit():  # digits may be codes
        return as_yes_or_no(cell) is answer or (answer and is_set(cell) and as_yes_or_no(cell) is None)
    wanted, words = normalize(value).replace("_", ""), normalize(cell).split("_")
    if not wanted.isascii() and wanted in cell.casefold():  # some scripts put no spaces between words
        return True
    if len(wanted) < _STEM_LETTERS - 1 or not wanted.isalpha():
        return wanted in ("".join(words), *words)
    return any(
        rest.startswith(wanted[:_STEM_LETTERS])
        or (rest[0] == wanted[0] and SequenceMatcher(None, rest, wanted).ratio() >= 0.8)
        for rest in ("".join(words[start:]) for start in range(len(words)))
    )
