"""What today's code breaks of the latest release's contract. Each break is one line of BREAKS, emptied at a release."""

from fnmatch import fnmatchcase
from typing import NamedTuple


class Changed(NamedTuple):
    """A route, field, parameter or output that has gone or narrowed."""

    name: str  # as the failing test prints it, where * stands for any text
    changelog: str  # words of the changelog's row that gives the upgrade step

    def covers(self, name):
        return fnmatchcase(name, self.name.replace("[", "[[]"))


class Rewritten(NamedTuple):
    """Text of the release's examples that runs only once the upgrade step has been applied to it."""

    old: str
    new: str
    changelog: str


BREAKS = [
    Changed("stack takes KeepFirstReleaseNames", changelog="The parameter `KeepFirstReleaseNames` is gone"),
    Changed("* /v1/calendars* gives 20? body*.warnings*", changelog="A calendar's reply has no `warnings`"),
]


def of_kind(kind):
    return [each for each in BREAKS if isinstance(each, kind)]


def upgraded(code):
    """Return an example with the listed upgrade steps applied."""
    for each in of_kind(Rewritten):
        code = code.replace(each.old, each.new)
    return code
