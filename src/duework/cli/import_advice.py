"""Decides whether an import may leave its unknown columns out, and if not, which flags would account for them.

The flags are only suggested. No column is ever mapped by a guess.
"""

import re
import shlex
from dataclasses import dataclass, field
from difflib import get_close_matches

from duework.cli.import_columns import Columns, normalize
from duework.cli.import_hints import Column

# The API's fields, and words for them, that a given kind of row has no column for.
_OTHER_FIELDS = re.compile(
    "deliver_by|started_at|sequence|calendar|steps?|pauses|restart|text|recipient|destination|channel"
    r"|(fallback|window|max_lateness|delay|send|remind|expires)(_\w+)?"
)
_FIELDS = ("title", "text", "html", "message", "locale", "unsubscribe_url")
_SYNONYMS = {"body": "text", "due": "due_at", "delay": "delay_seconds"}
_ANOTHER_TIME = (
    r"ends?|finish|created?|updated?|modified|booked|date_(re)?scheduled|cancel\w*|birth\w*|dob|duration|last"
)
_SOMEONE_ELSE = r"host|organi[sz]er|owner|staff|provider|user|agent|by"
_A_PERSON = "customer|client|patient|invitee|contact|member"


@dataclass
class Advice:
    columns: Columns
    known: dict[str, Column]  # by field
    unknown: list[Column]  # each is removed once a flag accounts for it
    channel: str | None  # that of the destination of --to
    causes: list[str] = field(default_factory=list)  # why the file is refused
    flags: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._find_misspelt_fields()
        if "timezone" in self.columns.kind.columns:
            self._find_zone()
            self._find_statuses()
            self._find_time()
            self._find_recipient()
        self._find_name()

    def _take(self, column: Column, seems: str, *flags: str) -> None:
        """Record that a column may change what is sent. With no flags for it, suggest that it is ignored."""
        self.unknown.remove(column)
        self.causes.append(f"{column.heading!r} looks like {seems}")
        self.flags += flags or [f"--ignore {shlex.quote(_spelled(column))}"]

    def _map(self, name: str, *sources: Column) -> list[str]:
        """Return the flag that maps these columns to a field, or none if the field has a column."""
        target = self.columns.field(name)
        if target is None or target in self.known:
            return []
        self.known[target] = sources[0]
        return [f"--column {shlex.quote(name + '=' + '+'.join(map(_spelled, sources)))}"]

    def _find_misspelt_fields(self) -> None:
        kind = self.columns.kind
        names = {each.replace("_", ""): each for each in (*kind.columns, *kind.aliases, *_FIELDS)}
        for column in list(self.unknown):
            name = normalize(column.heading)
            if self.columns.field(column.heading):  # --column has chosen another for its field
                continue
            typed = name.replace("_", "")
            first, _, rest = name.partition("_")
            close = get_close_matches(typed, [each for each in names if abs(len(each) - len(typed)) < 3], 1, 0.8)
            meant = _SYNONYMS.get(name) or (names[close[0]] if close else None)
            if rest and get_close_matches(first, ["payload"], 1, 0.8):
                meant = f"payload.{rest}"
            if meant and self.columns.field(meant):
                self._take(column, meant, *self._map(meant, column))
            elif meant or (_OTHER_FIELDS.fullmatch(name) and not (column.has_times and self._needs_time)):
                self._take(column, f"a field that no column sets for a {kind.noun}")

    def _find_zone(self) -> None:
        for column in sorted((each for each in self.unknown if each.has_zones), key=lambda each: each.says(_A_PERSON)):
            seems = "a time zone (if the file's times are not in it, map it to message.timezone and give their zone)"
            self._take(column, seems, *self._map("timezone", column))

    def _find_statuses(self) -> None:
        for column in [each for each in self.unknown if each.is_status]:
            conditions = (f"{_spelled(column)}={value}" for value in column.cancelling_values)
            self._take(column, "a status", *(f"--cancel-if {shlex.quote(each)}" for each in conditions))

    @property
    def _needs_time(self) -> bool:
        return not {self.columns.kind.time, "delay_seconds"} & self.known.keys()

    def _find_time(self) -> None:
        likely = [each for each in self.unknown if not each.says(_ANOTHER_TIME)]
        likely.sort(
            key=lambda each: (not each.says("starts?|begins?|due|appointment|when"), not each.says("date|time"))
        )
        parts = [each for each in likely if each.has_times][:1]
        if not (parts and parts[0].has_dates):
            parts = [each for each in likely if each.has_dates and not each.has_times][:1] + parts
        if self._needs_time and parts:
            flags = self._map(str(self.columns.kind.time), *parts)
            flags += [f"--date-order {order}"] if (order := parts[0].date_order) else []
            self._take(parts[0], "the time", *flags)
            self.unknown = [each for each in self.unknown if each not in parts]

    def _find_recipient(self) -> None:
        emails = [each for each in self.unknown if each.has_emails and self.channel != "sms"]
        phones = [each for each in self.unknown if each.has_phones and self.channel != "email"]
        likely = sorted(emails + phones, key=lambda each: (each.says(f"{_SOMEONE_ELSE}|home|work"), -len(each.values)))
        if likely and (flags := self._map("recipient", likely[0])):
            self._take(likely[0], "the recipient", *flags)

    def _find_name(self) -> None:
        # In an export, the column Name or Calendar is often a person's, and cannot be the field of that name.
        misfits = [name for name in ("name", "calendar") if name in self.known.keys() - self.columns.sources.keys()]
        for misfit in misfits:
            if self.causes and not self.known[misfit].has_names:
                self.unknown.append(column := self.known.pop(misfit))
                self._take(column, f"no {misfit} that duework takes")
        name = self.columns.kind.name
        likely = [each for each in self.unknown if each.has_ids]
        if name not in self.known and likely:
            best = min(likely, key=_rank_as_id)
            self._take(best, f"the {name}", *self._map(name, best))
        elif name not in self.known:
            self.causes.append(f"no column looks like the {name}")
            self.flags.append(f"--column {name}=HEADING")


def _rank_as_id(column: Column) -> tuple[object, ...]:
    """Rank first the column with the most distinct values, and then one that is a booking's and not a person's."""
    is_labelled = column.says("id|uuid|uid|guid|ref|reference")
    return -len(set(column.values)), column.says(f"{_A_PERSON}|{_SOMEONE_ELSE}"), not is_labelled, not column.has_names


def _spelled(column: Column) -> str:
    """Return a heading without the characters that a flag cannot hold. It still matches, since only words count."""
    return " ".join(re.sub(r"[+=\x00-\x1f]", " ", column.heading).split())
