"""Each screen, against the embedded stack."""

from contextlib import closing

import pytest
from playwright.sync_api import expect
from werkzeug import Response

from duework.loopback import LoopbackServer
from tests.browser.operator import agree, ask, row, rows_under, screenshot

HOSTILE = '<img src=x onerror="window.pwned=1"><script>window.pwned=1</script>&"#'


def test_first_screen_leads_with_the_age_and_each_backlog(page, night):
    page.goto(night.url)
    expect(page.locator(".age")).to_have_text("7 min 12 s")
    leads = [
        "Late: over the 2 min allowed. The oldest is pickup-0.",
        "Work is failing at support.",
        "3 destinations need attention.",
    ]
    expect(page.locator(".lead")).to_have_text(leads)
    expect(page.locator("tbody td:first-child a")).to_have_text(["warehouse", "support", "carrier", "mail"])
    cells = ["carrierwebhook, 5/s", "throttled", "1 min 32 s", "3≥ 13 min 29 s to drain", "throttledhttp_429"]
    expect(row(page, "carrier").locator("td")).to_contain_text(cells)
    expect(row(page, "support")).to_contain_text("2 rejected, 1 unanswered")
    page.get_by_label("Name starts with").fill("wa")
    page.keyboard.press("Enter")
    expect(page.locator("h2").first).to_have_text("Worst first: 1 of 4 destinations")


def test_chart_shows_a_drain(page, night):
    night.client.set_destination_rate("warehouse", 4)
    page.goto(night.url)
    expect(page.locator("figcaption").last).to_contain_text("123, and at most 123")
    for step in range(12):
        if step == 4:
            night.client.resume_destination("warehouse")
        night.advance(2)
        page.clock.fast_forward(4500)
        backlog = sum(each.backlog for each in night.client.status().destinations)
        expect(page.locator("figcaption").last).to_contain_text(f": {backlog}, and at most 123")
    assert backlog < 70 and page.locator("figure path").last.get_attribute("d").count("L") >= 8
    page.set_viewport_size({"width": 1280, "height": 800})
    screenshot(page, "console")


def test_pauses_say_what_will_happen_and_offer_only_what_can_work(page, night):
    page.goto(night.url)
    agree(page, "Set rate of warehouse", "is 80 a second", "80")
    agree(page, "Pause all destinations", "Every destination is paused")
    expect(row(page, "warehouse")).to_contain_text("/localAll are paused")
    expect(page.locator("tbody").get_by_role("button", name="Resume")).to_have_count(0)
    ask(page, "Resume all destinations")
    expect(page.locator("dialog")).to_contain_text("also lifts the own pause of warehouse (paused by user/local).")
    page.get_by_role("button", name="Go back").click()
    assert night.client.status().paused
    agree(page, "Resume all destinations", "resumed")
    saved = night.client.get_destination("warehouse")
    assert (saved.rate_per_second, saved.paused) == (80, False)


def test_backlog_list_agrees_with_its_count_and_shows_no_row_twice(page, night):
    page.goto(night.url)
    page.get_by_role("link", name="120 backlog warehouse").click()
    expect(page.locator("tbody tr")).to_have_count(50)
    page.get_by_role("button", name="Show more").evaluate("button => { button.click(); button.click() }")
    expect(page.locator("tbody tr")).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("tbody td:first-child")).to_have_text([f"pickup-{n}" for n in range(120)])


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
    expect(page.locator("main h2")).to_have_text(
        ["Rule with this name", "Subject ticket-4821, newest first", "Holds", "Rules", "Reminders"]
    )
    tab_to("ticket-4821-nudge")
    expect(page.locator(".timeline li")).to_contain_text(["Created", "Due", "1: retryable (http_503)", "2: unknown"])
    tab_to("Resolve as delivered ticket-4821-nudge")
    expect(page.locator("dialog input")).to_be_focused()
    page.keyboard.type("  \n")
    expect(page.locator("dialog input:invalid")).to_be_focused()
    page.keyboard.type("seen in their log\n")
    expect(page.get_by_role("button", name="Close")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("h1 .badge").first).to_have_text("delivered")
    expect(page.locator(".timeline pre").last).to_have_text("seen in their log")


def test_snooze_counts_on_the_timers_calendar_and_leaves_a_pause(page, duework_sandbox):
    client, hours = duework_sandbox.client, [{"days": "mon-fri", "from": "09:00", "to": "17:00"}]
    client.put_destination("desk", channel="eventbridge")
    client.put_calendar("office", timezone="Europe/Berlin", hours=hours)
    client.put_timer("ahead", destination="desk", calendar="office", at="2026-10-26T17:00:00+01:00")
    client.put_timer("overdue", destination="desk", calendar="office", at="2026-10-23T12:00:00+02:00")
    page.goto(f"{duework_sandbox.url}/#view=timer&name=overdue")
    agree(page, "Snooze timer overdue", "It is set for 2026-10-26 19:00:00", "120")  # 11:00 in Berlin
    page.goto(f"{duework_sandbox.url}/#view=timer&name=ahead")
    agree(page, "Snooze timer ahead", "It is set for 2026-10-27 19:00:00", "120")
    client.pause_timer("ahead")
    page.get_by_role("link", name="Timers").click()
    page.get_by_role("link", name="paused").click()
    page.get_by_role("link", name="ahead").click()
    expect(page.locator("dl")).to_contain_text("since 2026-10-24 23:00:00")
    agree(page, "Snooze timer ahead", "It is paused, with 11 h 0 min remaining.", "60")
    agree(page, "Cancel timer ahead", "It is cancelled by")


def test_subject_has_one_timeline_with_who_cancelled_what(page, night):
    night.client.put_timer("visit", destination="mail", recipient="a@example.com", message={"title": "t", "text": "t"},
                           delay_seconds=3600, subject="ticket-4821")  # fmt: skip
    page.goto(f"{night.url}/#view=subject&name=ticket-4821")
    agree(page, "Snooze timer visit", "It is set for 2026-10-25 00:38:12", "30")
    agree(page, "Cancel timer visit", "It is cancelled by")
    agree(page, "Cancel hold 8472", "It is cancelled.")
    actor = "user/local"
    for line in (f"Timer visit cancelled by {actor}", f"Hold 8472 cancelled by {actor}", "Rule ticket-4821 runs next"):
        expect(page.locator(".timeline")).to_contain_text(line)
    page.get_by_role("link", name="visit", exact=True).first.click()
    expect(page.locator("section", has_text="Changes").locator("tbody tr")).to_contain_text(
        ["cancelled", "moved", "set"]
    )
    page.get_by_role("link", name="Holds").click()
    page.get_by_role("link", name="cancelled").click()
    page.get_by_role("link", name="8472").click()
    expect(page.locator("dl")).to_contain_text(f"by {actor}")


def test_rule_shows_both_zones_and_what_a_pause_passed_over(page, night):
    page.goto(f"{night.url}/#view=rules")
    expect(row(page, "ticket-4821")).to_contain_text(
        "Mon 2026-10-26 17:00:00 GMT+9Mon 2026-10-26 09:00:00 CET in Europe/Berlin"
    )
    page.get_by_label("UTC").check()
    expect(row(page, "ticket-4821")).to_contain_text("2026-10-26 08:00:00 UTC")
    agree(page, "Pause rule ticket-4821", "It is paused.")
    night.advance(4 * 86400, outage=True)
    page.get_by_role("link", name="ticket-4821").first.click()
    expect(page.locator("dl")).to_contain_text("Skipped3")
    expect(rows_under(page, "Past runs").filter(has_text="paused")).to_have_count(3)


def test_pools_calendars_receipts_reports_and_fallbacks_are_shown(page, duework_sandbox):
    sandbox, client = duework_sandbox, duework_sandbox.client
    client.put_pool("seats", capacity=2)
    client.put_calendar(
        "office", timezone="Europe/Berlin", holidays="DE", hours=[{"days": "mon-fri", "from": "09:00", "to": "17:00"}]
    )
    client.put_destination("bus", channel="eventbridge")
    client.put_destination("sms", channel="sms")
    client.put_destination("mail", channel="email", sender="a@example.com", reports={"destination": "bus"})
    client.create_reservation("h", destination="bus", items=[{"pool": "seats", "quantity": 2}])
    sandbox.answer("b@example.com", "bounced")
    content = {"recipient": "b@example.com", "message": {"title": "t", "text": "t"}, "subject": "s"}
    client.create_reminder(
        "k",
        destination="mail",
        delay_seconds=0,
        fallback={"destination": "sms", "recipient": "+12025550123"},
        **content,
    )
    sandbox.advance(10)
    for route, words in {
        "pools": "seats sold out0202",
        "calendar&name=office": "2026-12-25",
        "calendars": "officeclosed",
        "destination&name=mail": "to bus",
        "reminder&key=k": "Receipt: bounced",
        "reminders&state=delivered": "Report on k",
        "subject&name=s": "Fallback for k",
        "timers": "None.",
        "audit": "Set the capacity of seats to 2",
        "search&q=+": "Type a key",
    }.items():
        page.goto(f"{sandbox.url}/#view={route}")
        expect(page.locator("main")).to_contain_text(words)


@pytest.mark.parametrize(("channel", "recipient"), [("email", "b@example.com"), ("sms", "+12025550123")])
def test_unknown_email_or_text_warns_of_a_duplicate(page, duework_sandbox, channel, recipient):
    client, sender = duework_sandbox.client, {"email": "a@example.com"}.get(channel)
    client.put_destination("out", channel=channel, sender=sender)
    duework_sandbox.answer(recipient, "unknown")
    client.create_reminder(
        "k", destination="out", delay_seconds=0, recipient=recipient, message={"title": "t", "text": "t"}
    )
    duework_sandbox.advance(1)
    page.goto(duework_sandbox.url)
    expect(row(page, "out")).to_contain_text("1 unansweredconnection_lost")
    page.get_by_role("link", name="1 unknown out").click()
    ask(page, "Retry all unknown of out")
    expect(page.locator("dialog")).to_contain_text("1 reminder will be retried.1 of them: It may already have arrived")


def test_hostile_text_stays_text_and_long_numbers_keep_their_digits(page, duework_sandbox):
    duework_sandbox.webhook("shop").fail(400, text=HOSTILE)
    payload = {HOSTILE: 7615900000000000123}
    duework_sandbox.client.create_reminder(
        HOSTILE, destination="shop", delay_seconds=0, subject=HOSTILE, payload=payload
    )
    duework_sandbox.advance(1)
    page.goto(duework_sandbox.url)
    page.get_by_label("Key, id or subject").fill(HOSTILE)
    page.keyboard.press("Enter")
    page.get_by_role("link", name=HOSTILE).first.click()
    expect(page.locator(".timeline pre")).to_have_text(HOSTILE)
    expect(page.locator("details pre")).to_contain_text(": 7615900000000000123\n")
    agree(page, f"Retry {HOSTILE}", "open again")
    page.get_by_role("link", name="Audit").click()
    expect(page.locator("main")).to_contain_text(f"Retried the failed reminder {HOSTILE}")
    assert (page.evaluate("window.pwned"), page.locator("body img, body script").count()) == (None, 0)


def test_phone_fits_long_ids(page, night):
    long = "x" * 128
    night.client.put_destination(long, channel="eventbridge")
    night.client.create_reminder(long * 2, destination=long, delay_seconds=600, subject=long)
    page.set_viewport_size({"width": 360, "height": 700})
    for route in (f"view=reminder&key={long * 2}", f"view=subject&name={long}", "view=audit", ""):
        page.goto(f"{night.url}/#{route}")
        expect(page.locator("main")).to_contain_text(long)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, route


def test_another_site_cannot_drive_it(page, duework_sandbox):
    with closing(LoopbackServer(lambda request: Response("<p>another site", mimetype="text/html"))) as other:
        page.goto(other.url)
        page.evaluate(
            "url => fetch(url + '/v1/pause', {method: 'POST', mode: 'no-cors', body: '{}'})", duework_sandbox.url
        )
    assert not duework_sandbox.client.status().paused
