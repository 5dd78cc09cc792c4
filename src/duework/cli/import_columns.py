"""Maps the columns of an imported file to the fields of a request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from duework.cli.import_kinds import Kind

# These apply to each message of a row, so a row keeps them beside its message until it is complete.
MESSAGE_SETTINGS = {"message_timezone": "timezone", "locale": "locale", "unsubscribe_url": "unsubscribe_url"}
_MESSAGE = {"title": "title", "text": "text", "html": "html", "message": "text"}
_ALIASES = {"message_locale": "locale", "message_unsubscribe_url": "unsubscribe_url"}


@lru_cache(maxsize=1024)
def normalize(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()
    return "_".join(re.findall(r"[^\W_]+", words)).replace("time_zone", "timezone") or heading.strip()


def is_set(value: str) -> bool:
    """Say whether a cell holds anything but a way of writing "nothing" or "no"."""
    is_zero_date = value.startswith("0000-00-00")  # which MySQL writes for none
    return not is_zero_date and value.casefold() not in ("", "-", "\\n", "null", "none", "n/a", "false", "no", "0")


@dataclass(frozen=True)
class Columns:
    kind: Kind
    mapped: list[str]  # each `field=Heading`, or `field=Heading+Heading` for cells to join
    ignored: list[str]
    cancel_if: list[str]  # each `Heading=value`

    def name(self, heading: str) -> str:
        name = normalize(heading)
        return self.kind.aliases.get(name) or _ALIASES.get(name, name)

    def leaves_out(self, heading: str) -> bool:
        """Say whether a column is ignored, or serves only --cancel-if."""
        is_flag = self.is_cancel_flag(heading) and not self.field(heading)
        return is_flag or self.name(heading) in map(self.name, self.ignored)

    def field(self, heading: str) -> str | None:
        name = self.name(heading)
        if self._has_content:
            if part := re.fullmatch(r"payload[._ ](.+)", heading, re.I):
                return f"payload.{part[1]}"
            if part_name := _MESSAGE.get(name.removeprefix("message_")):
                return f"message.{part_name}"
            if name in MESSAGE_SETTINGS:
                return name
        return name if name in self.kind.columns else None

    @property
    def _has_content(self) -> bool:
        return "payload" in self.kind.columns

    @property
    def known_fields_hint(self) -> str:
        content = ", payload.<field>, title, text, html, locale, unsubscribe_url" if self._has_content else ""
        return f"Known: {', '.join(self.kind.columns)}{content}."

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        """Return the headings that --column gives for each field."""
        sources = {}
        for flag in self.mapped:
            name, _, headings = flag.partition("=")
            field = self.field(name.strip())
            if not field or not headings or field in sources:
                raise ValueError(
                    f"--column {flag!r}: name each field once, as in key=appointment_id. {self.known_fields_hint}"
                )
            sources[field] = [each.strip() for each in headings.split("+")]
        return sources

    @cached_property
    def _cancelling_values(self) -> dict[str, set[str]]:
        values: dict[str, set[str]] = {}
        for flag in self.cancel_if:
            heading, _, value = (part.strip() for part in flag.partition("="))
            if not (heading and value):
                raise ValueError(f"--cancel-if {flag!r}: write COLUMN=VALUE, as in Status=cancelled.")
            values.setdefault(normalize(heading), set()).add(value.casefold())
        return values

    def is_cancel_flag(self, heading: str) -> bool:
        return normalize(heading) in self._cancelling_values

    def cancels(self, cells: Mapping[str, Any]) -> bool:
        """Say whether a row, given by its headings, matches a --cancel-if. The value * matches any that is set."""
        for heading in filter(self.is_cancel_flag, cells):
            value = str(cells[heading]).strip().casefold()
            wanted = self._cancelling_values[normalize(heading)]
            if value in wanted or ("*" in wanted and is_set(value)):
                return True
        return False

    def is_header(self, cells: list[str]) -> bool:
        [name_heading, *_] = self.sources.get(self.kind.name, [self.kind.name])
        return len(cells) > 1 and self.name(name_heading) in map(self.name, cells)

    def positions(self, header: list[str]) -> tuple[dict[str, list[int]], list[int]]:
        """Return the positions of each field's cells in a row, and those of the columns that nothing accounts for."""
        for flag in self.cancel_if:
            _position(header, flag.partition("=")[0], "--cancel-if")
        positions = {
            field: [_position(header, each, "--column") for each in sources] for field, sources in self.sources.items()
        }
        taken = {position for each in positions.values() for position in each}
        unknown = []
        for position, heading in enumerate(header):
            if heading and position not in taken and not self.leaves_out(heading):
                if (field := self.field(heading)) is None or field in self.sources:
                    unknown.append(position)
                elif positions.setdefault(field, [position]) != [position]:
                    raise ValueError(f"Two columns stand for {field}. Choose one with --column, or rename the other.")
        return positions, unknown


def _position(header: list[str], heading: str, option: str) -> int:
    found = [position for position, each in enumerate(header) if normalize(each) == normalize(heading)]
    if len(found) != 1:
        raise ValueError(f"{option}: {len(found) or 'no'} columns are headed {heading!r}. The header is {header}.")
    return found[0]
