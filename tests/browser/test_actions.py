"""An action does what its dialog said, though time passes and others act while it is open."""

import json

import pytest
from playwright.sync_api import expect

from duework.local import events
from duework_core.store.items import MAIN
from duework_core.store.restores import Restore
from tests.browser.operator import agree, ask, axe_violations, confirm, row, rows_under, screenshot
from tests.integration.test_timers import DAY, HOUR, at
from tests.support.restores import finish
from tests.support.world import HANG

CHANGED = "This has changed since the dialog opened."


@pytest.fixture
def texts(world, shop):
    """One reminder has an unknown outcome, as has each further attempt."""
    endpoint = world.webhook("texts", on_unknown="hold")
    endpoint.answer = HANG
    world.remind(destination="texts", fallback={"destination": "shop"}, deliver_by=at(HOUR))
    world.advance(20)
    return endpoint


def colleague_retries(world):
    assert world.post("/v1/reminders/retry", key="k", allow_duplicate=True).status == 200
    world.advance(80)


def test_second_operator_is_stopped_when_a_first_has_retried_meanwhile(page, world, show, texts):
    show("reminder&key=k")
    ask(page, "Retry k")
    colleague_retries(world)
    confirm(page, CHANGED, "warn")
    expect(page.locator("dialog")).to_contain_text("it has been retried before")
    colleague_retries(world)
    confirm(page, "Refused. The reminder has had 3 attempts, not 2", "bad")
    show("reminders&destination=texts&state=unknown")
    ask(page, "Retry all unknown of texts")
    colleague_retries(world)
    confirm(page, "Retried 0 of 1.", "warn")
    assert len(texts.requests) == 4


@pytest.mark.usefixtures("texts")
def test_fallback_is_promised_only_while_it_would_go_and_a_note_outlives_a_retry(page, world, show):
    show("reminder&key=k")
    ask(page, "Resolve as failed k", "not in the log")
    expect(page.locator("dialog")).to_contain_text("Its fallback then goes to shop.")
    confirm(page, "It is resolved as failed.")
    page.keyboard.press("Escape")
    colleague_retries(world)
    page.reload()
    expect(page.locator(".timeline")).to_contain_text("not in the log")
    ask(page, "Resolve as failed k")
    expect(page.locator("dialog")).to_contain_text("its fallback was made earlier")
    page.keyboard.press("Escape")
    ask(page, "Retry k")
    world.advance(2 * HOUR, outage=True)
    confirm(page, "Nothing changed. That no longer applies.", "warn")


def test_resume_all_asks_again_when_a_colleague_has_paused_one(page, world, shop, show):
    world.post("/v1/pause")
    show("status")
    ask(page, "Resume all destinations")
    world.post("/v1/pause", destination="shop")
    confirm(page, CHANGED, "warn")
    expect(page.locator("dialog")).to_contain_text("lifts the own pause of shop (paused by")
    assert world.get("/v1/status")["paused"]
    confirm(page, "Every destination is resumed.")


def test_retry_all_names_a_pause_and_the_audit_names_each_destination(page, world, show):
    for name in ("one", "two"):
        world.webhook(name).answer = 400
        world.remind_many(2, 0, name, prefix=name)
    world.advance(1)
    world.post("/v1/pause", destination="two")
    world.post("/v1/reminders/retry-all", destination="one", state="failed")
    world.advance(1)
    show("reminders&destination=two&state=failed")
    ask(page, "Retry all failed of two")
    expect(page.locator("dialog")).to_contain_text("two is paused, so it waits for a resume.")
    confirm(page, "Retried 2 of 2.")
    show("audit")
    expect(page.locator("td[data-label=What]")).to_contain_text(
        [f"Retried 2 failed reminders of {name}" for name in ("two", "one")]
    )


def test_two_callers_are_told_apart_in_dialogs_and_in_the_audit(page, world, shop, show):
    def as_dana(path, **body):
        event = events.http("POST", path, json.dumps(body).encode(), world.now)
        event["requestContext"]["authorizer"]["iam"]["userArn"] = "arn:aws:sts::000000008600:assumed-role/ops/dana"
        assert world.invoke("api", event)["statusCode"] == 200

    shop.answer = 400
    world.remind_many(3)
    world.put("/v1/timers/t", destination="shop", delay_seconds=HOUR)
    world.advance(1)
    show("reminders&destination=shop&state=failed")
    ask(page, "Retry all failed of shop")
    as_dana("/v1/reminders/retry-all", destination="shop", state="failed", keys=["k0"])
    confirm(page, "Retried 2 of 3.", "warn")
    show("timer&name=t")
    ask(page, "Snooze timer t")
    as_dana("/v1/timers/t/cancel")
    confirm(page, "It is cancelled by assumed-role/ops/dana.", "warn")
    show("audit")
    expect(row(page, "Retried 1 failed")).to_contain_text("ops/dana")
    expect(row(page, "Retried 2 failed")).to_contain_text("user/local")


@pytest.mark.usefixtures("shop")
def test_deadline_keeps_its_time_through_a_pause_and_has_no_actions_once_purged(page, world, show):
    world.put("/v1/timers/t", destination="shop", started_at=at(0), delay_seconds=4 * HOUR)
    world.advance(HOUR)
    show("timer&name=t")
    agree(page, "Pause timer t", "It is paused, with 3 h 0 min remaining.")
    expect(page.get_by_role("button", name="Resume timer t")).to_be_focused()
    world.advance(DAY)
    agree(page, "Resume timer t", "It is set for 2026-10-26 03:00:00")
    expect(rows_under(page, "Changes")).to_contain_text(["resumed, for", "paused", "set for"])
    world.advance(9 * DAY)
    page.clock.fast_forward(4500)
    expect(page.locator("h1 .badge")).to_have_text("done")
    expect(page.locator("main button")).to_have_count(0)


@pytest.mark.usefixtures("shop")
def test_booking_is_released_from_its_sold_out_pool(page, world, show):
    world.put("/v1/pools/seat", capacity=1)
    world.hold(items=[{"pool": "seat", "quantity": 1}])
    world.post("/v1/reservations/8472/confirm")
    show("pool&name=seat")
    expect(page.locator(".lead")).to_contain_text("only if a booking is released")
    agree(page, "Release hold 8472", "It is released.")
    expect(page.locator("dl")).to_contain_text("Available1")
    expect(page.locator("main")).to_be_focused()


@pytest.mark.usefixtures("shop")
def test_run_that_a_pause_loses_at_the_last_minute_is_counted(page, world, show):
    world.rule(cron="5 14 * * *")
    world.advance(240)
    show("rule&name=r")
    agree(page, "Pause rule r", "It is paused.")
    world.advance(HOUR)
    agree(page, "Resume rule r", "It is resumed.")
    expect(page.locator("dl")).to_contain_text("Skipped1")


@pytest.mark.usefixtures("shop")
def test_restore_is_announced_as_soon_as_the_page_reconnects(page, world, show):
    with page.expect_response("**/v1/status?*"):
        show("timers")
    expect(page.locator("body")).to_have_attribute("data-state", "fresh")
    page.route("**/v1/**", lambda route: route.abort())
    page.clock.fast_forward(4500)
    expect(page.locator("body")).to_have_attribute("data-state", "stale")
    world.tamper("lanes", "_all", ro={"BOOL": True})
    page.unroute("**/v1/**")
    page.clock.fast_forward(4500)
    expect(page.locator("#restoring")).to_be_visible()


@pytest.mark.usefixtures("shop")
def test_restore_is_announced_on_every_screen_until_it_is_finished(page, world, show):
    world.tamper("lanes", "_all", ro={"BOOL": True})
    Restore(Restore.KIND, MAIN, source="backup", ran_until=world.now, is_copied=True).save()
    banner = page.get_by_role("alert").filter(has_text="being restored")
    for route in ("timers", "search&q=k", "status"):
        page.goto("about:blank")
        show(route)
        expect(banner).to_be_in_viewport()
    expect(page.locator("tbody .badge")).to_have_text("restoring")
    assert axe_violations(page) == {}
    screenshot(page, "restoring")
    show("audit")
    expect(page.locator("h1")).to_contain_text("Audit")
    finish(world)
    page.clock.fast_forward(4500)
    expect(banner).to_be_hidden()
    expect(page.locator("main")).to_contain_text("Finished the restore")
