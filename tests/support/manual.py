"""Extracts the code examples from the README and the docs."""

import re

from tests.support.template import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    """Return a page's code blocks in one language, except those that are marked "not run"."""
    found = re.findall(rf"(<!-- not run.*-->\n)?```{language}\n((?s:.*?))```", page.read_text())
    return [code for not_run, code in found if not not_run]
