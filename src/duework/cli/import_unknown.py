"""Decides whether a column that an import does not read could change what is sent, so that it must not be left out."""

import re
from collections import Counter
from difflib import get_close_matches

from duework.cli.import_columns import as_yes_or_no, is_set, normalize
from duework.cli.zone_labels import iana_name
from duework_core.models.common import Message
from duework_core.models.reminders import NewReminder
from duework_core.models.timers import PutTimer

_FIELDS = {name.replace("_", "") for model in (NewReminder, PutTimer, Message) for name in model.model_fields}
# Values alone cannot show a status: on a day when every row has the same one, it looks like any other constant.
_STATE_OR_PAYLOAD = re.compile(r"(^|_)(state|status)(_|$)|cancel|^pay\w{2,4}d_")
_ADDRESS = re.compile(r"\S+@\S+\.\S+|\+[\d ()./-]{7,}")
_LABEL = re.compile(r"[^\s\d]+|\d\d?")


def why_it_matters(heading: str, cells: Counter[str], *, has_recipient: bool) -> str | None:
    """Return what a column may be, given how many rows have each value. None means that it can be left out."""
    name = normalize(heading)
    values = [each for each in cells if is_set(each) or as_yes_or_no(each) is not None]
    if _STATE_OR_PAYLOAD.search(name) or get_close_matches(name.replace("_", ""), _FIELDS, 1, 0.85):
        return "is named like a field or a status"
    if not values:
        return None
    # A bare city is a zone's label too, but is more likely an address.
    if all(re.search(r"[/(]| Time|^[A-Z]{3}$", each) and iana_name(each) for each in values):
        return "holds time zones"
    if not has_recipient and any(map(_ADDRESS.fullmatch, values)):
        return "holds addresses, and no column gives the recipient"
    return "may say which rows are cancelled" if _sorts_rows(cells, values) else None


def _sorts_rows(cells: Counter[str], values: list[str]) -> bool:
    """Say whether a column puts rows into groups, as a status in any language does, and a name or a note does not."""
    if len(cells) == 1 < cells.total():
        return as_yes_or_no(values[0]) is not None
    has_repeats = 2 * len(values) <= sum(cells[each] for each in values)
    has_labels = 2 * sum(bool(_LABEL.fullmatch(each)) for each in values) >= len(values)
    dates_some_rows = len(values) < len(cells) and all(re.search(r"\d[-/.:]\d", each) for each in values)
    return has_repeats or has_labels or dates_some_rows
