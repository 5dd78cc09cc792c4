"""What the screens say of shadows, opt-outs, receipts, calendars' edits, doubts and causes."""

import pytest
from playwright.sync_api import expect

from duework_core.api import status
from tests.browser.operator import ask, confirm, row, rows_under
from tests.browser.test_console import HOSTILE
from tests.integration.test_timers import DAY, HOUR, at
from tests.support.world import HANG

PHONE = "+12025550123"
TEXT = {"destination": "texts", "recipient": PHONE, "message": {"text": HOSTILE}}


def test_shadow_destination_shows_its_exceptions_and_what_it_would_have_sent(page, world, show):
    world.put("/v1/destinations/texts", channel="sms", shadow=True, shadow_except=["+12025550199"])
    world.remind(**TEXT)
    world.advance(1)
    show("destination&name=texts")
    expect(rows_under(page, "texts").locator(".badge")).to_have_text("shadow")
    expect(page.locator("dl")).to_contain_text("Nothing is sent, except to +12025550199")
    page.get_by_role("link", name="k", exact=True).click()
    expect(page.locator("section", has_text="would have sent").locator("dd")).to_have_text([PHONE, HOSTILE])


def test_opt_out_is_looked_up_with_no_recipient_in_any_url(page, world, show):
    world.post("/v1/opt-outs", recipient=PHONE)
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    show("status")
    ask(page, "Look up an opt-out", "+1 202 555 0123")
    confirm(page, "It opted out of every destination at 2026-10-24 23:00:00 GMT+9 by user/local.", "warn")
    for recipient, words, tone in (
        ("a@example.com", "has not opted out", "good"),
        ("202 555 0123", "recipient", "bad"),
    ):
        page.locator("dialog input").fill(recipient)
        confirm(page, words, tone)
    assert not [url for url in (*urls, page.url) if "0123" in url or "example" in url]


def test_text_shows_its_receipt(page, world, show):
    world.put("/v1/destinations/texts", channel="sms")
    world.remind(**TEXT)
    world.advance(1)
    world.post("/v1/reminders/receipt", key="k", status="bounced")
    show("reminder&key=k")
    expect(page.locator("h1")).to_have_text("k bounced")
    expect(page.locator("dl")).to_contain_text("Receiptbounced")


@pytest.mark.usefixtures("shop")
def test_edit_of_a_calendar_is_shown_until_it_has_been_applied(page, world, show):
    def put(closes):
        world.put("/v1/calendars/office", timezone="UTC", hours=[{"days": "mon-fri", "from": "09:00", "to": closes}])

    put("17:00")
    world.put("/v1/timers/t", destination="shop", calendar="office", delay_seconds=10 * HOUR)
    world.advance(1)
    put("18:00")
    for route in ("status", "calendar&name=office"):
        show(route)
        expect(page.locator("main")).to_contain_text("The edit of office at")
    world.advance(600)
    page.clock.fast_forward(4500)
    expect(page.locator("main")).not_to_contain_text("The edit of office at")


def test_text_in_doubt_has_a_badge_a_list_a_lasting_cause_and_its_own_time(page, world, show):
    world.webhook("texts", on_unknown="hold").answer = HANG
    world.remind(destination="texts", subject="s")
    world.remind("later", DAY, "texts")
    steps = [{"name": "early", "offset_seconds": -2 * DAY}, {"name": "due", "offset_seconds": 0}]
    world.put("/v1/timers/t", destination="texts", delay_seconds=DAY, steps=steps, subject="s")
    world.advance(3 * HOUR)
    show("destination&name=texts")
    expect(rows_under(page, "texts")).to_contain_text("Oldest unknown: ")
    page.get_by_role("link", name="those that may have been sent").click()
    expect(page.locator("tbody .badge")).to_have_text(["unknown", "maybe sent"])
    world.post("/v1/reminders/resolve", key="k", state="delivered", note="in their log")
    show("subject&name=s")
    expect(page.locator(".timeline li", has_text="Reminder k ").locator("> time")).to_contain_text("23:00:00")
    expect(page.locator(".timeline")).to_contain_text("Timer t skipped its step early")


def test_status_says_that_all_is_well_when_it_lists_none_and_finds_any_case(page, world, show, monkeypatch):
    monkeypatch.setattr(status, "MAX_LISTED", 1)
    for name in ("shop", "desk"):
        world.webhook(name)
    show("status")
    expect(page.locator("h2")).to_have_text("All 2 destinations are idle, and none is in trouble")
    show("status&prefix=SH")
    expect(row(page, "shop")).to_be_visible()


@pytest.mark.usefixtures("shop")
def test_rule_names_its_excluded_dates_and_follows_the_services_clock(page, world, show):
    world.rule(schedule={"rrule": "RRULE:FREQ=DAILY;COUNT=4\nEXDATE:20261026", "starts_at": at(HOUR)})
    show("rule&name=r")
    expect(page.locator("dl")).to_contain_text("ExcludedMon 2026-10-26")
    expect(rows_under(page, "coming year")).to_have_count(3)
    world.advance(2 * HOUR)
    page.clock.fast_forward(4500)
    expect(rows_under(page, "Past runs")).to_have_count(1)
    expect(rows_under(page, "coming year")).to_have_count(2)


@pytest.mark.usefixtures("shop")
def test_refresh_keeps_selected_text_and_a_phone_has_links_that_a_finger_hits(page, world, show):
    world.remind("chosen", HOUR)
    show("reminders")
    page.get_by_role("link", name="chosen").evaluate("node => getSelection().selectAllChildren(node)")
    world.remind("sooner", 60)
    page.clock.fast_forward(4500)
    expect(page.locator("tbody tr")).to_have_count(2)
    assert page.evaluate("String(getSelection())") == "chosen"
    page.set_viewport_size({"width": 360, "height": 700})
    assert min(link.bounding_box()["height"] for link in page.locator("nav a").all()) >= 44
