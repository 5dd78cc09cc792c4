"""Finds the kinds of event that an iCalendar file marks. A public one has days off, working days and mere festivals."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from icalendar import Component

_UNMARKED = "unmarked"
# A vendor's ids, counters and HTML differ from event to event too, and are no kinds.
_LABEL = re.compile(r"(?!.*\d.*\d.*\d)(?![\d\W]+$)[^<>\n]{1,40}")
_ALL_DAY = re.compile(r"X-MICROSOFT-\w+-ALLDAYEVENT")  # this is an event's timing


def choose(files: dict[Path, list[Component]], kinds: list[str]) -> dict[Path, list[bool]]:
    """Say of each event whether it closes its days. Raise ValueError if a file has several kinds and none is chosen."""
    wanted = {kind.strip().casefold() for kind in kinds}
    chosen = {}
    listed = []
    unused = set(wanted)
    for file, events in files.items():
        marks = _marks(events)
        counts = Counter(mark for each in marks for mark in sorted(each))
        listed.append(f"{file} has {', '.join(f'{mark!r} ({n})' for mark, n in counts.most_common()) or 'no days'}.")
        matches = [wanted & {name for mark in each for name in _names(mark)} for each in marks]
        unused.difference_update(*matches)
        has_several = any(each != marks[0] for each in marks)
        if has_several and not any(matches):
            raise ValueError(
                f"The events are of several kinds, and some may be working days. {listed[-1]} "
                "Choose each kind that closes a day with --kind. Nothing was changed."
            )
        chosen[file] = [bool(each) or not has_several for each in matches]
    if unused:
        raise ValueError(f"--kind: no event is of the kind {min(unused)!r}. {' '.join(listed)} Nothing was changed.")
    return chosen


def _names(mark: str) -> set[str]:
    """Return the ways to name a mark. That of a vendor's property may be named by its value alone."""
    return {mark.casefold(), re.sub(r"^X-[\w-]+:", "", mark).casefold()}


def _marks(events: list[Component]) -> list[set[str]]:
    """Return each event's marks. Descriptions are marks only if events with different titles share a first line."""
    first_lines = [str(event.get("DESCRIPTION", "")).strip().partition("\n")[0].strip() for event in events]
    titles = defaultdict(set)
    for line, event in zip(first_lines, events, strict=True):
        titles[line].add(str(event.get("SUMMARY", id(event))))
    are_marks = any(line and len(each) > 1 for line, each in titles.items())
    marks = [
        {*_labels(event), line if are_marks else ""} - {""} for line, event in zip(first_lines, events, strict=True)
    ]
    # An event that has only what all of them have must still be one that --kind can choose.
    shared = set.intersection(*marks) if marks else set()
    return [each | {_UNMARKED} if each == shared else each for each in marks]


def _labels(event: Component) -> Iterator[str]:
    for name, given in event.items():
        for value in given if isinstance(given, list) else [given]:
            if name == "CATEGORIES":
                yield from (str(each).strip() for each in value.cats)
            elif name.startswith("X-") and not _ALL_DAY.fullmatch(name) and _LABEL.fullmatch(str(value)):
                yield f"{name}:{value}"
