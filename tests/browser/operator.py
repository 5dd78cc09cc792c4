"""What an operator does on any screen."""

import os
from pathlib import Path

from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


def screenshot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def axe_violations(page):
    """Return each of axe's rules that the page breaks, with the first element that breaks it."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
    return {each["id"]: each["nodes"][0]["html"] for each in found}


def row(page, text):
    return page.locator("tbody tr", has_text=text)


def rows_under(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title)).locator("tbody tr")


def ask(page, button, value=None):
    page.get_by_role("button", name=button, exact=True).first.click()
    expect(page.locator("dialog .primary")).to_be_visible()
    if value is not None:
        page.locator("dialog input").fill(value)


def confirm(page, words, tone="good"):
    page.locator("dialog .primary").click()
    result = page.get_by_role("status")
    expect(result).to_contain_text(words)
    expect(result).to_have_class(tone)
    expect(result).to_be_in_viewport()


def agree(page, button, words, value=None):
    ask(page, button, value)
    confirm(page, words)
    page.get_by_role("button", name="Close").click()
