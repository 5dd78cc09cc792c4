"""Extracts the code examples from the README and the docs, and runs those in Python."""

import re

from tests.support.template import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = [page for page in PAGES if page.parent.name == "guides"]


def examples(page, language):
    return examples_in(page.read_text(), language)


def examples_in(text, language):
    """Return a page's code blocks in one language, except those that are marked "not run"."""
    found = re.findall(rf"(<!-- not run.*-->\n)?```{language}\n((?s:.*?))```", text)
    return [code for not_run, code in found if not not_run]


def run_python(page):
    """Run a page's Python examples in order, as one program, and return the names that they define."""
    names = {}
    for n, code in enumerate(examples(page, "python")):
        exec(code.replace('"8472"', f'"8472-{n}"'), names)
    return names
