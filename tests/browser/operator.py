"""What an operator does with any action."""

import os

from playwright.sync_api import expect


def screenshot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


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
