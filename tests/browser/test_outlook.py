"""A dialog tells what the engine's dry run said, and that is what then happens."""

import pytest
from playwright.sync_api import expect

from tests.browser.operator import ask, axe_violations, confirm, screenshot
from tests.integration.test_timers import HOUR, at

pytestmark = pytest.mark.usefixtures("shop")


def told(page):
    return page.locator("dialog .plan")


def test_snooze_follows_its_input_and_promises_no_step_that_will_not_go(page, world, shop, show):
    steps = [{"name": "warn", "offset_seconds": -HOUR}]
    world.put("/v1/timers/t", destination="shop", started_at=at(0), delay_seconds=2 * HOUR, steps=steps)
    world.advance(1.5 * HOUR)
    show("timer&name=t")
    expect(page.locator("td[data-label='Sent, or sends']")).to_have_text("Sent 2026-10-25 00:00:00 GMT+9")
    ask(page, "Snooze timer t")
    expect(told(page)).to_contain_text("The step warn would be sent again to shop at 2026-10-25 01:00:00")
    assert axe_violations(page) == {}
    screenshot(page, "snooze")
    page.locator("dialog input").fill("0")
    expect(page.locator("dialog .primary")).to_be_disabled()
    page.locator("dialog input").fill("10")
    expect(told(page)).to_contain_text("Its time would be 2026-10-25 01:10:00")
    expect(told(page).locator("li").first).to_contain_text("The step warn: Delivered on attempt 1")
    confirm(page, "It is set for 2026-10-25 01:10:00")
    world.advance(2 * HOUR)
    assert len(shop.requests) == 1


def test_snooze_says_that_a_cancelled_step_comes_back(page, world, shop, show):
    timer = world.put("/v1/timers/t", destination="shop", delay_seconds=HOUR)
    world.post("/v1/reminders/cancel", key=timer["steps"][0]["key"])
    show("timer&name=t")
    ask(page, "Snooze timer t")
    expect(told(page)).to_contain_text("to shop at 2026-10-25 01:00:00")
    confirm(page, "It is set for")
    world.advance(3 * HOUR)
    assert len(shop.requests) == 1


def test_time_that_passes_in_a_dialog_is_no_reason_to_ask_again(page, world, show):
    world.put("/v1/timers/t", destination="shop", delay_seconds=HOUR)
    world.post("/v1/timers/t/pause")
    show("timer&name=t")
    ask(page, "Resume timer t")
    world.advance(5)
    confirm(page, "It is set for 2026-10-25 00:00:05")


def test_retry_all_and_replay_say_that_they_go_at_once_to_a_failing_destination(page, world, shop, show):
    for key, answer in (("delivered", 200), ("failed", 400)):
        shop.answer = answer
        world.remind(key)
        world.advance(1)
    shop.answer = 503
    world.remind_many(6)
    world.advance(5)
    for route, button in {
        "reminders&destination=shop&state=failed": "Retry all failed of shop",
        f"destination&name=shop&since={at(0)}": "Replay this span of shop",
    }.items():
        show(route)
        ask(page, button)
        expect(told(page)).to_contain_text("1 of them: It goes at once under the same id, though shop is failing.")
        confirm(page, " 1 ")
    world.advance(1)
    assert [shop.keys.count(key) for key in ("delivered", "failed")] == [2, 2]


def test_replay_sends_only_what_it_counted(page, world, shop, show):
    world.remind_many(3)
    world.advance(1)
    show(f"destination&name=shop&since={at(0)}")
    ask(page, "Replay this span of shop")
    world.remind_many(20, prefix="new")
    world.advance(5)
    confirm(page, "Replayed 3 reminders.")
    world.advance(5)
    assert len(shop.requests) == 26


def test_pause_of_a_rule_tells_and_counts_the_waiting_runs_that_it_drops(page, world, show):
    world.rule(catch_up="all")
    world.post("/v1/pause", destination="shop")
    world.advance(40 * 60 + 1)
    show("rule&name=r")
    ask(page, "Pause rule r")
    expect(told(page).locator("li", has_text="would be dropped, because")).to_have_count(40)
    confirm(page, "It is paused.")
    world.post("/v1/resume", destination="shop")
    world.advance(600)
    page.reload()
    expect(page.locator("dl")).to_contain_text("Skipped50")


def test_pool_counts_the_holds_that_end_together_and_says_that_it_is_overbooked(page, world, show):
    world.put("/v1/pools/seats", capacity=5)
    for name, quantity, seconds in (("a", 1, 900), ("b", 3, 900), ("c", 1, 1800)):
        world.hold(name, hold_seconds=seconds, items=[{"pool": "seats", "quantity": quantity}])
    world.put("/v1/pools/seats", capacity=3, allow_overbooked=True)
    show("pool&name=seats")
    expect(page.locator("h1")).to_have_text("seats overbooked")
    expect(page.locator(".lead")).to_contain_text(["2 more held or confirmed", "Next, 4 will come back"])
    ask(page, "Cancel hold b")
    expect(told(page)).to_contain_text("3 would go back to the pool seats.")


def test_release_says_that_a_deleted_pool_gets_nothing_and_is_audited(page, world, show):
    world.put("/v1/pools/seat", capacity=1)
    world.hold(items=[{"pool": "seat", "quantity": 1}])
    world.post("/v1/reservations/8472/confirm")
    world.call("DELETE", "/v1/pools/seat?forget_bookings=true")
    show("hold&name=8472")
    ask(page, "Release hold 8472")
    expect(told(page)).to_contain_text("Nothing would go back to the pool seat")
    confirm(page, "It is released.")
    show("audit")
    expect(page.locator("tbody tr").first).to_contain_text("Released the booking 8472")
