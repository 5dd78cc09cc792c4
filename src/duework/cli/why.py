"""The `duework why` command, which finds what a word names."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from duework.cli import output, stories
from duework.cli.archive import Day
from duework.cli.command import Limit, Service
from duework.client import Client
from duework.errors import NotFound, error_for
from duework_core.domain import keys

T = TypeVar("T")


def _find(get: Callable[[str], T], word: str) -> T | None:
    with suppress(NotFound):
        return get(word)
    return None


def _in_the_table(client: Client, word: str, limit: int) -> dict[str, stories.Story]:
    """Return the story of each thing that the word names, by its kind."""
    found = {}
    if reminder := _find(client.get_reminder, word):
        found["reminder"] = stories.of_reminder(reminder)
    if re.fullmatch(keys.NAME, word):
        if timer := _find(client.get_timer, word):
            found["timer"] = stories.of_timer(client, timer, limit)
        if _find(lambda id: next(client.list_revisions(id), None), word):  # which a deleted rule still has
            found["rule"] = stories.of_rule(client, word, _find(client.get_rule, word), limit)
    if subject := stories.of_subject(client, word, limit):
        found["subject"] = subject
    return found


def _show_archived(line: dict[str, Any]) -> None:
    reason = f" ({line['reason']})" if line.get("reason") else ""
    output.say(f"{line['key']}: {line['state']}{reason} at {line['ended_at']}, from the archive", "bold")
    output.fields(line)


def _not_found_hint(client: Client, id: str) -> str:
    if hold := _find(client.get_reservation, id) if re.fullmatch(keys.NAME, id) else None:
        return f"It is a hold, now {hold.state}. Its reminders: {', '.join(hold.reminders) or 'none'}."
    return "A hold or rule may not have made it: see `duework reservations get` and `duework rules compare`."


def why(service: Service, key: str, since: Day = None, until: Day = None, limit: Limit = 50) -> None:
    """Tell the story of a reminder, timer, rule or subject. --since and --until narrow a search of the archive."""
    found = _in_the_table(service.client, key, limit)
    if not found.keys() & {"reminder", "timer"}:
        if found and not (since or until):
            output.note("The archive was not searched for a reminder with this key. --since searches it.")
        else:
            output.note("It is not in the table. Searching the archive, which --since and --until make quicker.")
            lines = service.client.search_archive(key=key, since=since and since.date(), until=until and until.date())
            if archived := [line for line in lines if line["kind"] in ("reminder", "timer")]:
                latest = max(archived, key=lambda line: line["ended_at"][:19])
                found = {"archived": stories.Story(latest, lambda: _show_archived(latest))} | found
    if not found:
        hint = _not_found_hint(service.client, key)
        raise error_for(404, "not_found", f"No reminder has the key {key!r}, in the table or the archive. {hint}")
    first, *others = found.values()

    def show(_: object) -> None:
        first.show()
        for story in others:
            output.say()
            story.show()

    service.show(first.data, show)
    if service.json and others:
        output.note(f"A {' and a '.join(list(found)[1:])} of this name can be seen without --json.")
