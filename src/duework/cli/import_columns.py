"""Maps the columns of an imported file to the fields of a request."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

from duework.cli.import_kinds import Kind

_MESSAGE = {"title": "title", "text": "text", "html": "html", "message": "text"}
# These only suggest flags in an error message. No column is ever mapped by a guess.
_HINTS = {"recipient": "mail|phone|mobile", "time": "date|time|start|when", "name": r"(^|_)(id|ref|no|number)$"}


def _normalize(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()
    return "_".join(re.findall(r"[^\W_]+", words)).replace("time_zone", "timezone")


@dataclass(frozen=True)
class Columns:
    kind: Kind
    mapped: list[str]  # each `field=Heading`, or `field=Heading+Heading` for cells to join
    ignored: list[str]

    def name(self, heading: str) -> str:
        return self.kind.aliases.get(_normalize(heading), _normalize(heading))

    def ignores(self, heading: str) -> bool:
        return self.name(heading) in map(self.name, self.ignored)

    def _field(self, heading: str) -> str | None:
        name = self.name(heading)
        if self._has_content:
            if part := re.fullmatch(r"payload[._ ](.+)", heading, re.I):
                return f"payload.{part[1]}"
            if part_name := _MESSAGE.get(name.removeprefix("message_")):
                return f"message.{part_name}"
        return name if name in self.kind.columns else None

    @property
    def _has_content(self) -> bool:
        return "payload" in self.kind.columns

    @property
    def _known_fields_hint(self) -> str:
        content = ", payload.<field>, title, text, html" if self._has_content else ""
        return f"Known: {', '.join(self.kind.columns)}{content}."

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        sources = {}
        for flag in self.mapped:
            name, _, headings = flag.partition("=")
            field = self._field(name.strip())
            if not field or not headings or field in sources:
                raise ValueError(
                    f"--column {flag!r}: name each field once, as in key=appointment_id. {self._known_fields_hint}"
                )
            sources[field] = [each.strip() for each in headings.split("+")]
        return sources

    def is_header(self, cells: list[str]) -> bool:
        [name_heading, *_] = self._sources.get(self.kind.name, [self.kind.name])
        return len(cells) > 1 and self.name(name_heading) in map(self.name, cells)

    def positions(self, header: list[str]) -> dict[str, list[int]]:
        """Return the positions of each field's cells in a row."""
        positions = {
            field: [self._position(header, each) for each in sources] for field, sources in self._sources.items()
        }
        taken = {position for each in positions.values() for position in each}
        unknown = []
        for position, heading in enumerate(header):
            if heading and position not in taken and not self.ignores(heading):
                if (field := self._field(heading)) is None:
                    unknown.append(heading)
                elif positions.setdefault(field, [position]) != [position]:
                    raise ValueError(f"Two columns stand for {field}.")
        if unknown:
            advice = self.advice(unknown, has=set(positions))
            raise ValueError(f"The column {unknown[0]!r} is not known. {advice} {self._known_fields_hint}")
        return positions

    def _position(self, header: list[str], heading: str) -> int:
        found = [position for position, each in enumerate(header) if _normalize(each) == _normalize(heading)]
        if len(found) != 1:
            raise ValueError(f"--column: {len(found) or 'no'} columns are headed {heading!r}. The header is {header}.")
        return found[0]

    def advice(self, headings: list[str], *, has: set[str]) -> str:
        """Return a sentence that suggests flags for the unknown headings. `has` is the fields already mapped."""
        unmapped, flags = [each for each in headings if not self._field(each)], []
        has = has | {self.name(each) for each in headings}
        for role, pattern in _HINTS.items():
            field = getattr(self.kind, role, role)
            likely = [each for each in unmapped if re.search(pattern, _normalize(each))]
            date = [each for each in likely if _normalize(each).endswith("date")][:1]
            time = [each for each in likely if _normalize(each).endswith("_time") or _normalize(each) == "time"][:1]
            chosen = date + time if date and time else likely[:1]
            if field in self.kind.columns and field not in has and (chosen or role == "name"):
                flags.append(f"--column {shlex.quote(field + '=' + ('+'.join(chosen) or 'HEADING'))}")
                unmapped = [each for each in unmapped if each not in chosen]
        flags += [f"--ignore {each!r}" for each in unmapped]
        return f"Map each column with --column field=Heading, or leave it out. Perhaps: {' '.join(flags)}"
