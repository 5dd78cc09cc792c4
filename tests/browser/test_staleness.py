"""The console when the service is slow, gone or ahead of it. The page's clock is moved, never waited for."""

from unittest.mock import patch

import pytest
from playwright.sync_api import expect

from duework_core.api import pages
from duework_core.store import indexes
from duework_core.store.reminders import Reminder
from duework_core.store.timers import Timer
from tests.browser.operator import agree, ask, confirm
from tests.support.gateway import refusal


def only_posts(trouble):
    return lambda request: trouble(request) if request.method == "POST" else None


def state(page, name):
    expect(page.locator("body")).to_have_attribute("data-state", name)


@pytest.fixture
def failed(night):
    """Three have failed at `shop`, and it fails whatever comes."""
    night.webhook("shop").fail(400, times=100)

    def fail(*keys):
        night.client.create_reminders({"key": key, "destination": "shop", "delay_seconds": 0} for key in keys)
        night.advance(1)

    fail("a", "b", "c")
    return fail


@pytest.mark.parametrize("route", ["", "view=rules", "view=reminder&key=pickup-1", "view=subject&name=ticket-4821"])
def test_screen_is_stale_within_ten_seconds_of_a_hang_and_recovers(page, gateway, route):
    page.goto(f"{gateway.link}#{route}")
    state(page, "fresh")
    gateway.before = gateway.hang
    for _ in range(2):
        page.clock.fast_forward(4800)
    expect(page.get_by_role("alert")).to_contain_text("Stale: this is how things stood at", timeout=1000)
    assert page.locator("main").evaluate("node => getComputedStyle(node).filter") == "grayscale(1)"
    gateway.released.set()
    state(page, "fresh")


def test_request_that_never_ends_is_given_up_and_made_again(page, gateway):
    gateway.before = gateway.hang
    with page.expect_request("**/v1/status?*"):
        page.goto(gateway.link)
    state(page, "loading")
    page.clock.fast_forward(9600)
    state(page, "failed")
    gateway.before = lambda request: None
    page.clock.fast_forward(11_000)
    expect(page.locator(".age")).to_be_visible()


def test_failure_cut_reply_and_expired_credentials_each_show_and_pass(page, gateway, monkeypatch):
    def polled(words):
        page.clock.fast_forward(4500)
        expect(page.get_by_role("alert")).to_contain_text(words)
        state(page, "stale")

    page.goto(gateway.link)
    state(page, "fresh")
    gateway.after = lambda request: refusal(503, "Service Unavailable")
    polled("Service Unavailable")
    gateway.after = gateway.cut
    polled("No answer from")
    gateway.after, gateway.keys = lambda request: None, {"renewed": "testing"}
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "renewed")
    polled("is expired")
    page.clock.fast_forward(4500)
    state(page, "fresh")


def test_token_is_needed_kept_out_of_sight_and_good_in_a_new_tab(page, gateway, night):
    night.client.create_reminder("a!(b)*", destination="support", delay_seconds=600)
    bare = gateway.link.partition("?")[0]
    page.goto(bare)
    expect(page.get_by_role("alert")).to_contain_text("with its token")
    page.goto(gateway.link)
    state(page, "fresh")
    assert "token" not in page.url
    tab = page.context.new_page()
    tab.goto(f"{bare}#view=search&q=a!(b)*")
    expect(tab.get_by_role("link", name="a!(b)*")).to_be_visible()


def test_retry_all_does_what_was_confirmed_and_is_one_line_of_the_audit(page, gateway, night, failed):
    page.goto(f"{gateway.link}#view=reminders&destination=shop&state=failed")
    gateway.before = only_posts(lambda request: refusal(503, "Service Unavailable"))
    page.get_by_role("button", name="Retry all").click()
    expect(page.get_by_role("status")).to_have_text("Nothing was done. Service Unavailable")
    page.get_by_role("button", name="Close").click()
    gateway.before = lambda request: None
    ask(page, "Retry all failed of shop")
    expect(page.locator("dialog")).to_contain_text("3 reminders will be retried.")
    failed("d")
    night.client.retry_reminder("a")
    confirm(page, "Retried 2 of 3. The others have changed since the dialog opened.", "warn")
    assert [night.client.get_reminder(key).state for key in "bcd"] == ["queued", "queued", "failed"]
    page.get_by_role("button", name="Close").click()
    page.get_by_role("link", name="Audit").click()
    expect(page.locator("tbody tr").first).to_contain_text("Retried 2 failed reminders of shop")


def test_list_is_right_after_an_action_while_the_index_lags(page, night, failed, monkeypatch):
    page.goto(f"{night.url}/#view=reminders&destination=shop&state=failed")
    before = list(indexes.oldest(("shop", 0), "failed"))
    monkeypatch.setattr(indexes, "in_order", lambda *arguments, **options: iter(before))
    agree(page, "Retry all failed of shop", "Retried 3 of 3.")
    expect(page.locator("main")).to_contain_text("None.")


def test_lists_under_index_lag_catch_up_and_a_retry_all_takes_only_what_it_counted(page, world, shop, show):
    shop.answer = 400
    world.remind_many(2)
    world.remind("hidden")
    world.advance(1)
    lagging = [Reminder.pk_of_key("hidden")]
    in_order = indexes.in_order

    def behind(*arguments, **options):
        return (row for row in in_order(*arguments, **options) if row.pk not in lagging)

    with patch.object(indexes, "in_order", behind):
        show("reminders&destination=shop&state=failed")
        expect(page.locator("tbody tr")).to_have_count(2)
        ask(page, "Retry all failed of shop")
        lagging.clear()
        confirm(page, "Retried 2 of 2.")
        expect(page.locator("tbody td:first-child")).to_have_text(["hidden"])


def test_timer_that_the_index_still_lists_as_set_is_not_shown_so(page, world, shop, show, monkeypatch):
    for name in ("a", "b"):
        world.put(f"/v1/timers/{name}", destination="shop", delay_seconds=600)
    before = pages.read(indexes.of_list(Timer.list_key_of("set")), None, 10)
    monkeypatch.setattr(pages, "read", lambda *arguments: before)
    show("timers")
    agree(page, "Pause timer a", "It is paused")
    expect(page.locator("tbody td:first-child")).to_have_text(["b"])


@pytest.mark.parametrize(("meanwhile", "words"), [("cancel", "Cancelled at"), ("send", "Delivered on attempt 1")])
def test_cancel_of_what_has_just_ended_says_so_where_the_operator_is(page, night, meanwhile, words):
    page.goto(f"{night.url}/#view=reminders&destination=warehouse")
    ask(page, "Cancel pickup-45")
    if meanwhile == "cancel":
        night.client.cancel_reminder("pickup-45")
    else:
        night.client.resume_destination("warehouse")
        night.advance(10)
    confirm(page, f"Nothing changed. That no longer applies. {words}", "warn")


def test_note_outlives_a_dropped_connection(page, gateway, night):
    page.goto(f"{gateway.link}#view=reminder&key=ticket-4821-nudge")
    ask(page, "Resolve as delivered ticket-4821-nudge", "seen in their log")
    gateway.after = only_posts(gateway.cut)
    confirm(page, "It is not known whether this happened.", "bad")
    expect(page.locator("dialog input")).to_have_value("seen in their log")
    gateway.after = lambda request: None
    confirm(page, "An operator resolved it as delivered", "warn")
    assert night.client.get_reminder("ticket-4821-nudge").note == "seen in their log"


def test_retry_all_whose_answer_was_lost_is_not_sent_twice(page, gateway, night, failed):
    page.goto(f"{gateway.link}#view=reminders&destination=shop&state=failed")
    ask(page, "Retry all failed of shop")
    gateway.after = only_posts(gateway.cut)
    confirm(page, "Retried 0 of 3. Confirm again for the rest.", "bad")
    night.advance(1)
    gateway.after = lambda request: None
    confirm(page, "The others were retried by the request that was cut off", "warn")
    assert len(night.client.get_reminder("a").retries) == 1


@pytest.mark.usefixtures("failed")
def test_retry_all_that_never_arrived_is_done_by_a_second_confirm(page, gateway):
    page.goto(f"{gateway.link}#view=reminders&destination=shop&state=failed")
    ask(page, "Retry all failed of shop")
    gateway.before = only_posts(gateway.cut)
    confirm(page, "It is not known whether this happened.", "bad")
    gateway.before = lambda request: None
    confirm(page, "Retried 3 of 3.")


def test_snooze_does_not_undo_a_move_made_meanwhile(page, night):
    night.client.put_timer("t", destination="support", delay_seconds=600)
    page.goto(f"{night.url}/#view=timers")
    ask(page, "Snooze timer t")
    night.client.move_timer("t", at="2026-11-01T00:00:00Z")
    confirm(page, "This has changed since the dialog opened.", "warn")
    expect(page.locator("dialog")).to_contain_text("Its time would be 2026-11-01 10:00:00")
    assert night.client.get_timer("t").revision == 2


def test_snooze_whose_answer_was_lost_moves_the_timer_once(page, gateway, night):
    timer = night.client.put_timer("t", destination="support", delay_seconds=600)
    page.goto(f"{gateway.link}#view=timers")
    ask(page, "Snooze timer t")
    gateway.after = only_posts(lambda request: None if b"dry_run" in request.get_data() else gateway.cut(request))
    confirm(page, "It is not known whether this happened.", "bad")
    gateway.after = lambda request: None
    confirm(page, "This has changed since the dialog opened.", "warn")
    assert (night.client.get_timer("t").at - timer.at).total_seconds() == 3600
