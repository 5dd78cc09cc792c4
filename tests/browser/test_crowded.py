"""The console leaves nothing out on a crowded stack. The tests share it, so none may change what another reads."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from duework.local.server import serve_api
from duework_core.api import status
from tests.browser import crowd
from tests.browser.operator import ask, axe_violations, row, rows_under, screenshot
from tests.support.world import World

TROUBLED = {"broken", "dead", "down", "idle", "parked"}


@pytest.fixture(scope="module")
def stack():
    with World(start=crowd.START) as world, closing(serve_api(world)) as server:
        world.url = server.url
        crowd.fill(world)
        yield world


@pytest.fixture
def show(page, stack):
    def go(route):
        page.goto(f"{stack.url}/#{route}")
        expect(page.locator("h1")).to_be_visible()
        return page.locator("main")

    return go


def test_trouble_leads_the_status_among_busy_destinations_and_a_namesake_keeps_its_page(page, stack, show):
    for name in crowd.BUSY:
        stack.remind(f"busy-{name}", 1, name)
    stack.advance(30, outage=True)
    show("")
    assert set(page.locator("tbody td:first-child a").all_text_contents()[:5]) == TROUBLED
    expect(page.locator("h2")).to_contain_text("100 of 300 destinations")
    causes = {"broken": "failed", "dead": "Attempts fail (http_503)", "idle": "Paused by", "parked": "unknown"}
    for name, cause in causes.items():
        expect(row(page, f"{name}webhook")).to_contain_text(cause)
    for name in ("dead", "down"):
        expect(row(page, f"{name}webhook")).to_contain_text("not draining")
    show("view=destination&name=cust")
    expect(rows_under(page, "cust").get_by_role("button")).to_have_text(["Pause", "Set rate"])
    stack.advance(65)


def test_status_counts_the_trouble_that_it_leaves_out(page, show, monkeypatch):
    monkeypatch.setattr(status, "MAX_LISTED", 3)
    expect(show("")).to_contain_text("5 destinations need attention, and the list leaves out 2 of them.")


def test_live_timer_is_listed_behind_hundreds_that_are_done(page, show):
    show("view=timers")
    expect(page.locator("tbody td:first-child")).to_have_text(["stale", "visit"])


def test_moved_timer_shows_what_it_sent_and_what_each_change_changed_in_its_own_zone(page, show):
    main = show("view=timer&name=visit")
    expect(page.locator("dl")).to_contain_text("2026-12-30 11:00:00 GMT-5 in America/New_York")
    expect(rows_under(page, "Everything sent")).to_contain_text(["2026-12-27 08:30:00 GMT-5"])
    changes = ["changed recipient", "moved from 2026-12-29 10:00:00", "moved from 2026-12-27 08:30:00", "set for"]
    expect(rows_under(page, "Changes")).to_contain_text(changes)
    expect(row(page, "week-before")).to_contain_text("skippedNot sent because its time had already passed")
    expect(main.locator("details")).to_contain_text("See you at")


def test_bounced_step_is_not_delivered_and_leads_to_its_fallback_and_report(page, show):
    show("view=timer&name=parcel")
    step = rows_under(page, "Steps")
    expect(step.locator(".badge")).to_have_text("bounced")
    expect(step).to_contain_text("Fell back to")
    step.get_by_role("link", name="timer/parcel/1/due", exact=True).click()
    expect(page.locator("h1 .badge")).to_have_text("bounced")
    page.locator(".quiet", has_text="Reported as").last.get_by_role("link").click()
    expect(page.locator("main")).to_contain_text("Report on timer/parcel/1/due")


def test_subject_has_its_newest_reminders_its_moves_and_its_deleted_rule(page, show):
    main = show("view=subject&name=patient-7")
    for words in ("note-59", "Timer visit moved from", "Timer visit changed recipient by", "Rule check-in deleted by"):
        expect(page.locator(".timeline")).to_contain_text(words)
    expect(main).to_contain_text("It has more reminders than these.")
    page.get_by_role("link", name="check-in").first.click()
    expect(page.locator("h1")).to_have_text("check-in deleted")


def test_retry_is_offered_only_where_something_would_be_sent(page, show):
    show("view=reminders&destination=broken&state=failed")
    expect(page.locator("tbody tr")).to_have_count(4)
    offered = page.locator("tbody button").evaluate_all("nodes => nodes.map(node => node.ariaLabel)")
    assert sorted(offered) == ["Retry broken-0", "Retry broken-1"]


def test_failing_destination_can_be_resumed_and_is_told_of_its_backoff(page, show):
    show("view=destination&name=down")
    ask(page, "Resume down")
    expect(page.locator("dialog")).to_contain_text("in backoff keeps the time of its next attempt")
    assert axe_violations(page) == {}
    screenshot(page, "dialog")


def test_sold_out_pool_says_who_holds_how_much_and_when_it_comes_back(page, show):
    main = show("view=pool&name=seats")
    expect(main).to_contain_text("Next, 2 will come back at 2026-12-27 01:00:00")
    expect(rows_under(page, "Who holds")).to_contain_text(["quick22026-12-27 01:00", "slow32026-12-27 02:00"])


@pytest.mark.parametrize(
    ("name", "past", "coming"),
    [("friday-skips", "it is skipped", "it is skipped"), ("friday-moves", "at Mon 2026-12-28", "at Mon 2027-01-04")],
)
def test_holiday_is_explained_before_and_after(page, show, name, past, coming):
    show(f"view=rule&name={name}")
    for title, day, why in (("Past runs", "Fri 2026-12-25", past), ("coming year", "Fri 2027-01-01", coming)):
        run = rows_under(page, title).filter(has_text=day)
        expect(run).to_contain_text("office is closed on that day (")
        expect(run).to_contain_text(why)


def test_hourly_rule_shows_its_newest_runs_first(page, show):
    show("view=rule&name=hourly")
    past = rows_under(page, "Past runs")
    expect(past.first).to_contain_text("Sat 2026-12-26 22:30:00")
    page.get_by_role("button", name="Show more").last.click()
    expect(past).to_have_count(73)


@pytest.mark.parametrize(
    ("route", "words"),
    [
        ("reminder&key=after-hours", "Windowoffice, in Europe/Berlin"),
        ("reminder&key=to-be-skipped", "is closed then, so it will be skipped"),
        ("calendar&name=office", "Thu 2026-12-3109:00 to 12:00"),
        ("rules", "last day"),
        ("timers&state=paused", "3 h 0 min remaining"),
    ],
)
def test_state_comes_with_its_reason(show, route, words):
    expect(show(f"view={route}")).to_contain_text(words)


def test_search_finds_odd_keys_keeps_a_result_fresh_and_is_not_reversed(page, stack, show):
    def search(text):
        page.get_by_label("Key, id or subject").clear()
        page.keyboard.insert_text(text)
        page.keyboard.press("Enter")

    main = show("view=search")
    for typed, key in [*((key, key) for key in crowd.ODD_KEYS), (" note-3\t", "note-3")]:
        search(typed)
        expect(page.locator("tbody a").first).to_have_text(key.replace("\u202e", "\\u202e"))
    search("\u2069\u202enothing")
    expect(main).to_contain_text("“\\u2069\\u202enothing”. To search")
    stack.remind("fleeting", crowd.DAY)
    search("fleeting")
    expect(page.locator(".badge")).to_have_text("pending")
    stack.post("/v1/reminders/cancel", key="fleeting")
    page.clock.fast_forward(4500)
    expect(page.locator(".badge")).to_have_text("cancelled")


def test_back_closes_a_dialog_and_returns_to_the_place_in_a_long_list(page, show):
    show("view=reminders&destination=shop")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("tbody tr")).to_have_count(100)
    key = page.locator("tbody td:first-child a").nth(90).text_content()
    page.get_by_role("link", name=key, exact=True).click()
    expect(page.locator("h1")).to_contain_text(key)
    ask(page, f"Cancel {key}")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name=f"Cancel {key}")).to_be_focused()
    ask(page, f"Cancel {key}")
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.get_by_role("link", name=key, exact=True)).to_be_in_viewport()
    expect(page.get_by_role("link", name=key, exact=True)).to_be_focused()


SCREENS = [
    *("status", "reminders&state=failed", "timers", "holds", "pools", "rules", "calendars", "audit"),
    *("destination&name=down", "reminder&key=parked-0", "timer&name=visit", "timer&name=sla", "hold&name=booked"),
    *("pool&name=seats", "rule&name=friday-moves", "calendar&name=office", "subject&name=patient-7"),
    *("search&q=parcel", "timer&name=missing"),
]


def test_every_screen_passes_axe_and_fits_a_wide_and_a_narrow_window(page, show):
    faults = {}
    for route in SCREENS:
        page.goto("about:blank")
        show(f"view={route}")
        for width, scheme in ((1120, "dark"), (390, "light")):
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(color_scheme=scheme)
            screenshot(page, f"{width}-{route}")
            found = axe_violations(page)
            if page.evaluate("document.documentElement.scrollWidth") > width:
                found["too wide"] = True
            if page.evaluate("[...document.querySelectorAll('tr')].some(row => row.offsetHeight > 300)"):
                found["tall row"] = True
            faults |= {(route, width): found} if found else {}
    assert faults == {}
