"""Maps the columns of an imported file to the fields of a request."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pydantic import TypeAdapter, ValidationError

from duework.cli.import_kinds import TIMER, Kind

# These apply to each message of a row, so a row keeps them beside its message until it is complete.
MESSAGE_SETTINGS = {"message_timezone": "timezone", "locale": "locale", "unsubscribe_url": "unsubscribe_url"}
_MESSAGE = {"title": "title", "text": "text", "html": "html", "message": "text"}
_ALIASES = {"message_locale": "locale", "message_unsubscribe_url": "unsubscribe_url"}
_TIMER_ALIASES = _ALIASES | {"key": "name", "due_at": "at"}
_YES_OR_NO = TypeAdapter(bool)


@lru_cache(maxsize=1024)
def normalize(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()
    return "_".join(re.findall(r"[^\W_]+", words)).replace("time_zone", "timezone") or heading.strip()


def is_set(value: str) -> bool:
    """Say whether a cell holds anything but a way of writing "nothing" or "no"."""
    is_zero_date = value.startswith("0000-00-00")  # which MySQL writes for none
    return not is_zero_date and value.casefold() not in ("", "-", "\\n", "null", "none", "n/a", "false", "no", "0")


@lru_cache(maxsize=1024)
def as_yes_or_no(value: str) -> bool | None:
    try:
        return _YES_OR_NO.validate_python(value)
    except ValidationError:
        return None


@dataclass(frozen=True)
class Columns:
    kind: Kind
    mapped: list[str]  # each `field=Heading`, or `field=Heading+Heading` for cells to join
    ignored: list[str]
    conditional: list[str]  # the headings that --cancel-if and --send-if name

    def name(self, heading: str) -> str:
        name = normalize(heading)
        return (_TIMER_ALIASES if self.kind is TIMER else _ALIASES).get(name, name)

    def leaves_out(self, heading: str) -> bool:
        """Say whether a column is ignored, or serves only a condition."""
        is_flag = normalize(heading) in map(normalize, self.conditional) and not self.field(heading)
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

    def is_header(self, cells: list[str]) -> bool:
        [name_heading, *_] = self.sources.get(self.kind.name, [self.kind.name])
        return len(cells) > 1 and self.name(name_heading) in map(self.name, cells)

    def positions(self, header: list[str]) -> tuple[dict[str, list[int]], list[int]]:
        """Return the positions of each field's cells in a row, and those of the columns that nothing accounts for."""
        for heading in self.conditional:
            _position(header, heading, "--cancel-if or --send-if")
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
