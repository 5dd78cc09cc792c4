"""Each of the manual's diagrams is drawn by Mermaid."""

import pytest
from playwright.sync_api import Error

from tests.support.manual import PAGES, examples
from tests.support.template import ROOT


def test_every_diagram_renders(page):
    page.add_script_tag(path=ROOT / "node_modules/@mermaid-js/tiny/dist/mermaid.tiny.js")

    def drawn(text):
        return page.evaluate("async (text) => (await mermaid.render('diagram', text)).svg", text)

    diagrams = [text for each in PAGES for text in examples(each, "mermaid")]
    assert diagrams
    assert all(drawn(text).count("<g") > 5 for text in diagrams)
    with pytest.raises(Error, match="Parse error"):
        drawn("flowchart LR\n  a --> --> b")
