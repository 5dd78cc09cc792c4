"""The console in Chromium, which must be on PATH or named by CHROMIUM."""

import os
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug import Response

from duework import console
from duework.loopback import LoopbackServer
from duework.transport import Transport

HOSTILE = '<img src=x onerror="window.pwned=1"><script>window.pwned=1</script>&"#'
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "Install chromium, or set CHROMIUM to a browser's path."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}, color_scheme="dark") as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


@pytest.fixture
def night(duework_sandbox):
    """A paused backlog, a throttled destination, and one with a failed and an unknown reminder."""
    sandbox, client = duework_sandbox, duework_sandbox.client
    sandbox.webhook("warehouse")
    carrier = sandbox.webhook("carrier", rate_per_second=5)
    support = sandbox.webhook("support", on_unknown="hold")
    client.put_destination("mail", channel="email", sender="holds@example.com")
    client.pause("warehouse")
    carrier.fail(429, retry_after=900, times=3)
    support.fail(503, text="upstream unavailable")
    support.lose_response()
    support.fail(422, text="ticket is closed")
    client.create_reminder("ticket-4821-nudge", destination="support", delay_seconds=0, subject="ticket-4821")
    client.create_reminder("ticket-4790-nudge", destination="support", delay_seconds=30)
    client.create_reminders(
        {"key": f"pickup-{n}", "destination": "warehouse", "delay_seconds": 60 + n} for n in range(120)
    )
    client.create_reminders({"key": f"slot-{n}", "destination": "carrier", "delay_seconds": 400} for n in range(3))
    client.create_reservation("8472", destination="warehouse", subject="ticket-4821")
    schedule = {"cron": "0 9 * * mon-fri", "timezone": "Europe/Berlin"}
    client.put_rule("ticket-4821", destination="support", schedule=schedule, subject="ticket-4821")
    sandbox.advance(492)
    return sandbox


def screenshot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def agree(page, button, value=None):
    page.get_by_role("button", name=button).click()
    if value is not None:
        page.locator("dialog input").fill(value)
    page.locator("dialog .primary").click()
    expect(page.get_by_role("status")).to_contain_text(f"Done. {button.split()[0]}")


def test_first_screen_leads_with_the_age_and_each_backlog(page, night):
    page.goto(night.url)
    expect(page.locator(".age")).to_have_text("7 min 12 s")
    expect(page.locator(".lead")).to_have_text("Late: over the 2 min allowed. The oldest is pickup-0.")
    cells = page.locator("tbody tr").nth(1).locator("td")
    # How many went before the first refusal was seen depends on how the queue batched them.
    [refused] = (each.throttled_last_hour for each in night.client.status().destinations if each.name == "carrier")
    assert 1 <= refused <= 3
    expect(cells).to_contain_text(
        ["carrier", "throttled", "1 min 32 s", "3", "5/s", "≥ 13 min 29 s", str(refused), "0", "0", "0"]
    )
    screenshot(page, "console")


def test_operator_resumes_changes_the_rate_and_retries(page, night):
    page.goto(night.url)
    agree(page, "Set rate warehouse", "80")
    agree(page, "Resume warehouse")
    saved = night.client.get_destination("warehouse")
    assert (saved.rate_per_second, saved.paused) == (80, False)
    agree(page, "Pause all destinations")
    expect(page.get_by_text("Every destination is paused.")).to_be_visible()
    page.get_by_role("link", name="1 failed support").click()
    agree(page, "Retry all failed of support")
    assert night.client.get_reminder("ticket-4790-nudge").state == "pending"


def test_search_timeline_and_resolve_work_by_keyboard_alone(page, night):
    def tab_to(name):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {name}")

    page.goto(night.url)
    expect(page.locator(".age")).to_be_visible()
    page.keyboard.type("/ticket-4821\n")
    expect(page.locator("main h2")).to_have_count(4)
    expect(page.locator("main")).to_contain_text("2026-10-27 08:00:00 UTC")
    screenshot(page, "search")
    tab_to("ticket-4821-nudge")
    expect(page.locator(".timeline li")).to_contain_text(["Created", "Due", "1: retryable (http_503)", "2: unknown"])
    screenshot(page, "reminder")
    tab_to("Resolve as delivered ticket-4821-nudge")
    expect(page.locator("dialog input")).to_be_focused()
    page.keyboard.type("seen in their log\n")
    expect(page.locator("h1 .badge")).to_have_text("delivered")


def test_holds_rules_and_reminders_can_be_ended_and_backing_out_changes_nothing(page, night):
    page.goto(f"{night.url}/#view=holds")
    page.get_by_role("button", name="Cancel hold 8472").click()
    page.keyboard.press("Escape")
    assert night.client.get_reservation("8472").state == "held"
    agree(page, "Cancel hold 8472")
    page.get_by_role("link", name="Rules").click()
    agree(page, "Pause rule ticket-4821")
    page.goto(f"{night.url}/#view=reminders&destination=warehouse&state=open")
    page.get_by_role("button", name="Show more").click()
    page.get_by_role("link", name="pickup-30", exact=True).click()
    agree(page, "Cancel pickup-30")
    client = night.client
    states = [client.get_reservation("8472"), client.get_rule("ticket-4821"), client.get_reminder("pickup-30")]
    assert [each.state for each in states] == ["cancelled", "paused", "cancelled"]


def test_hostile_text_stays_text(page, duework_sandbox):
    duework_sandbox.webhook("shop").fail(400, text=HOSTILE)
    duework_sandbox.client.create_reminder(
        HOSTILE, destination="shop", delay_seconds=0, subject=HOSTILE, payload={HOSTILE: 1}
    )
    duework_sandbox.advance(1)
    page.goto(duework_sandbox.url)
    page.get_by_role("searchbox").fill(HOSTILE)
    page.keyboard.press("Enter")
    page.get_by_role("link", name=HOSTILE).first.click()
    expect(page.locator(".timeline pre")).to_have_text(HOSTILE)
    agree(page, "Retry")
    page.get_by_role("link", name="Audit").click()
    expect(page.locator("main")).to_contain_text("onerror")
    assert (page.evaluate("window.pwned"), page.locator("body img, body script").count()) == (None, 0)


def test_signing_proxy_needs_its_token_and_shows_when_the_service_is_gone(page, duework_sandbox):
    transport = Transport(duework_sandbox.url, None, 0, 5)
    server, link = console.serve(transport)
    with closing(server):
        page.goto(server.url)
        expect(page.get_by_role("alert")).to_contain_text("with its token")
        page.goto(link)
        expect(page.locator(".age")).to_have_text("0 s")
        assert "token" not in page.url
        gone = LoopbackServer(lambda request: Response('{"message": "Service Unavailable"}', 503))
        transport.url = gone.url
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("Service Unavailable")
        gone.close()


def test_another_site_cannot_drive_it(page, duework_sandbox):
    with closing(LoopbackServer(lambda request: Response("<p>another site", mimetype="text/html"))) as other:
        page.goto(other.url)
        page.evaluate(
            "url => fetch(url + '/v1/pause', {method: 'POST', mode: 'no-cors', body: '{}'})", duework_sandbox.url
        )
    assert not duework_sandbox.client.status().paused
