"""A destination's history and its replay. The browser is in Tokyo, where the clock starts at 23:00."""

import pytest
from playwright.sync_api import expect

from duework_core.domain.errors import IndexNotReady
from duework_core.store import indexes
from tests.browser.operator import ask, confirm, rows_under, screenshot

SHOP = "#view=destination&name=shop"
REPLAY = "Replay this span of shop"


@pytest.fixture
def sent(duework_sandbox):
    """Make four reminders a minute apart, of which the third is cancelled, and one that is still to come."""
    client, receiver = duework_sandbox.client, duework_sandbox.webhook("shop")
    for n in (1, 2, 3, 4, 59):
        client.create_reminder(f"order-{n}", destination="shop", delay_seconds=60 * n, event_type="order.shipped")
    client.cancel_reminder("order-3")
    duework_sandbox.advance(300)
    return receiver


def listed(page):
    return page.locator("section", has_text="History").locator("tbody td:nth-child(2) > a")


def show_span(page, since, until=""):
    for label, value in (("Due from", since), ("Due up to", until)):
        day, _, time = value.partition("T")
        page.get_by_label(label, exact=True).fill(day)
        page.get_by_label(f"{label}, time of day").fill(time)
    page.get_by_role("button", name="Filter").click()


@pytest.mark.usefixtures("sent")
def test_history_is_newest_first_and_filters_by_time_in_the_shown_zone_and_by_state(page, duework_sandbox):
    page.goto(f"{duework_sandbox.url}/{SHOP}")
    expect(listed(page)).to_have_text(["order-59", "order-4", "order-3", "order-2", "order-1"])
    show_span(page, "2026-10-24T23:02", "2026-10-24T23:01")
    expect(page.locator("main input:invalid")).to_be_focused()
    show_span(page, "2026-10-24T23:02", "2026-10-24T23:04")
    expect(listed(page)).to_have_text(["order-3", "order-2"])
    page.get_by_role("link", name="delivered").click()
    expect(listed(page)).to_have_text(["order-2"])
    page.get_by_label("UTC").check()
    expect(page.get_by_label("Due from, time of day")).to_have_value("14:02:00")
    show_span(page, "2026-10-24T14:04")
    expect(listed(page)).to_have_text(["order-4"])
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.usefixtures("sent")
def test_half_typed_filter_outlives_a_change_in_the_list(page, duework_sandbox):
    page.goto(f"{duework_sandbox.url}/{SHOP}")
    page.get_by_label("Due from", exact=True).fill("2026-10-24")
    duework_sandbox.client.create_reminder("new", destination="shop", delay_seconds=9000)
    page.clock.fast_forward(4500)
    expect(listed(page).first).to_have_text("new")
    expect(page.get_by_label("Due from", exact=True)).to_have_value("2026-10-24")


def test_day_of_history_has_a_total_and_what_an_outage_delivered_on_it(page, world, shop, show):
    world.remind("on-time")
    world.remind("held-up", 1800)
    world.remind_many(51, 12 * 3600)
    world.remind("next-day", 26 * 3600)
    world.advance(1)
    world.advance(2 * 3600, outage=True)
    world.advance(120)
    show("destination&name=shop")
    show_span(page, "2026-10-25", "2026-10-25")
    late = rows_under(page, "Due earlier, and delivered in this span")
    expect(late.locator("td")).to_contain_text(["2026-10-24 23:30:00 GMT+92026-10-25 01:0", "held-up"])
    expect(late).to_have_count(1)
    page.get_by_role("button", name="Count this history").click()
    expect(page.get_by_role("status")).to_have_text("51 in all.")


def test_replay_shows_its_count_first_and_links_to_the_first_reminder(page, duework_sandbox, sent):
    page.goto(f"{duework_sandbox.url}/{SHOP}")
    page.get_by_role("button", name=REPLAY).click()
    expect(page.get_by_role("status")).to_contain_text("Filter by a Due from date first")
    page.get_by_role("button", name="Close").click()
    show_span(page, "2026-10-24T23:02")
    expect(listed(page)).to_have_count(4)
    ask(page, REPLAY)
    words = "2 delivered reminders, due from 2026-10-24 23:02:00 GMT+9 up to now, will be replayed. Left out: 1 not"
    expect(page.locator("dialog")).to_contain_text(words)
    screenshot(page, "replay")
    duework_sandbox.advance(1)
    assert len(sent.deliveries) == 3
    confirm(page, "Replayed 2 reminders")
    duework_sandbox.advance(1)
    assert sorted(each.event["data"]["key"] for each in sent.deliveries[3:]) == ["order-2", "order-4"]
    page.get_by_role("button", name="Close").click()
    expect(listed(page)).to_have_count(6)
    screenshot(page, "history")
    page.locator("tr", has_text="Replay of order-2").get_by_role("link").first.click()
    expect(page.locator("dl")).to_contain_text("order.shipped to shop")
    page.get_by_role("link", name="order-2", exact=True).click()
    expect(page.locator("h1")).to_have_text("order-2 delivered")
    page.get_by_role("link", name="Audit").click()
    expect(page.locator("main")).to_contain_text("Replayed the reminders of shop from 2026-10-24 23:02:00")


def test_replay_whose_answer_was_lost_is_not_sent_twice(page, duework_sandbox, sent):
    to_lose = ["an answer"]

    def lose_one(route):
        response = route.fetch()
        if to_lose and not route.request.post_data_json.get("dry_run"):
            to_lose.pop()
            return route.abort()
        return route.fulfill(response=response)

    page.route("**/v1/reminders/replay", lose_one)
    page.goto(f"{duework_sandbox.url}/{SHOP}&since=2026-10-24T14:00:00Z")
    ask(page, REPLAY)
    confirm(page, "Confirm again to finish.", "bad")
    confirm(page, "Replayed 3 reminders.")
    duework_sandbox.advance(1)
    assert len(sent.deliveries) == 6


@pytest.mark.parametrize(("channel", "sender"), [("email", "a@example.com"), ("sms", None)])
def test_replay_is_not_offered_for_people(page, duework_sandbox, channel, sender):
    duework_sandbox.client.put_destination("shop", channel=channel, sender=sender)
    page.goto(f"{duework_sandbox.url}/{SHOP}")
    expect(page.locator("main h2").last).to_have_text("History, latest due first")
    expect(page.get_by_role("button", name=REPLAY)).to_have_count(0)


@pytest.mark.usefixtures("sent")
def test_history_that_is_in_no_order_says_so(page, duework_sandbox, monkeypatch):
    def building(**options):
        raise IndexNotReady

    monkeypatch.setattr(indexes, "of_destination", lambda *arguments, **options: {"history": building})
    page.goto(f"{duework_sandbox.url}/{SHOP}")
    expect(page.locator("main p.warn")).to_contain_text("still building the history index")
    expect(page.locator("main h2").last).to_have_text("History")
