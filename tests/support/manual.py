import re

from tests.support.template import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    found = re.findall(rf"(<!-- not run.*-->\n)?```{language}\n((?s:.*?))```", page.read_text())
    return [code for not_run, code in found if not not_run]
