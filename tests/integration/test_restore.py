"""G17: a backup is taken, the stack goes on, and the backup is restored."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from unittest import mock

import pytest
from typer.testing import CliRunner

from duework.cli import app
from duework.local import events
from duework.local.disk import FILE, Disk
from duework.local.emulator import json_reply
from duework.local.server import serve_api
from duework.restore import storage
from duework.restore.rows import Backup
from duework.restore.storage import FolderStorage
from duework_core.domain.times import after
from tests.integration.test_channels import verifies
from tests.integration.test_deadlines import STEPS, count, do
from tests.integration.test_timers import DAY, HOUR, at
from tests.support.restores import back_up, copy_folder, finish
from tests.support.template import ROOT
from tests.support.world import HANG, Endpoint, World, aws_error, calls

SMS = {"destination": "sms", "recipient": "+447700900123", "message": {"text": "private words"}}
SECRET = "whsec_" + "A" * 32


class Stacks:
    """One stack after another, each on a folder of its own, with one receiver that hears them all."""

    def __init__(self, folder, cleanup):
        self.folder, self.cleanup, self.shop, self.count = folder, cleanup, Endpoint(0), 0
        self.live = folder / "first"
        self.start()
        self.world.webhook(secret=SECRET)
        self.world.put("/v1/destinations/sms", channel="sms", rate_per_second=50)

    def start(self):
        self.disk = Disk(self.live)
        self.world = self.cleanup.enter_context(World(disk=self.disk, seed=self.count))
        self.world.endpoints["https://shop.example.com/hook"] = self.shop
        return self.world

    def back_up(self):
        self.backup = back_up(self.disk, self.folder / "backup")

    def copy(self, *flags):
        self.cleanup.close()
        self.count += 1
        old, self.live = self.live, self.folder / f"restored-{self.count}"
        return copy_folder(self.backup, self.live, "--erasures-from", old, *flags)

    def restore(self, *flags):
        self.copy(*flags)
        return self.start()


@pytest.fixture
def stacks(tmp_path):
    with ExitStack() as cleanup:
        yield Stacks(tmp_path, cleanup)


def test_nothing_happens_until_the_finish_which_marks_what_the_old_stack_may_have_sent(stacks):
    old = stacks.world
    for name, seconds in (("went", 100), ("meanwhile", HOUR + 100), ("later", 3 * DAY)):
        old.remind(f"hook-{name}", seconds)
        old.remind(f"text-{name}", seconds, **SMS)
    old.hold(hold_seconds=600, remind_before_seconds=[])
    old.rule(cron="*/20 * * * *")
    stacks.back_up()
    old.advance(HOUR)
    before = list(stacks.shop.keys)

    new = stacks.restore()
    new.advance(2 * DAY + 480, outage=True)
    new.advance(120)
    assert (new.get("/v1/status")["restoring"], new.get("/v1/reservations/8472")["state"]) == (True, "held")
    assert "being restored" in new.reminder("text-went")["why"]
    expected = {"hook-went": "resend", "text-went": "park", "hook-meanwhile": "send", "text-meanwhile": "send"}
    expected |= {"8472": "expire", "reservation-8472-expiry": "resend", "r": "skip catch_up"}
    assert finish(new, dry_run=True) == expected
    new.advance(60)
    assert (stacks.shop.keys, new.emulator.outbox) == (before, [])

    assert finish(new, limit=1) == expected
    new.advance(5)
    latest = f"r/{at(2 * DAY + HOUR)}"
    assert sorted(stacks.shop.keys[len(before) :]) == ["hook-meanwhile", "hook-went", latest, "reservation-8472-expiry"]
    assert len(new.emulator.outbox) == 1
    for key, state in (("text-went", "unknown"), ("hook-went", "delivered"), ("reservation-8472-expiry", "delivered")):
        assert (new.reminder(key)["state"], new.reminder(key)["maybe_sent"]) == (state, True)
    assert (new.get("/v1/status")["restoring"], finish(new)) == (False, {})


def test_finish_does_not_promise_to_send_what_an_opt_out_or_a_shadow_withholds(stacks):
    stacks.world.put("/v1/destinations/trial", channel="eventbridge", shadow=True)
    stacks.world.remind("stopped", HOUR, **SMS)
    stacks.world.remind("shadowed", HOUR, "trial")
    stacks.back_up()
    stacks.world.post("/v1/opt-outs", recipient=SMS["recipient"])
    new = stacks.restore()
    new.advance(2 * HOUR, outage=True)
    assert finish(new, dry_run=True) == finish(new) == {"stopped": "drop", "shadowed": "drop"}
    new.advance(5)
    assert [new.reminder(key)["reason"] for key in ("stopped", "shadowed")] == ["opted_out", "shadow"]


HOURLY = {"cron": "0 * * * *", "catch_up": "all"}
THREE = [HOUR, 2 * HOUR, 3 * HOUR]


def hours_later(stacks, requests):
    """Back up, make some requests, stop after ten minutes, and repeat them three hours later."""
    stacks.world.advance(30)
    stacks.back_up()
    requests(stacks.world)
    stacks.world.advance(570)
    new = stacks.restore("--ran-until", at(600))
    new.advance(3 * HOUR + 600 - new.seconds_since_start(new.now), outage=True)
    requests(new)
    return new


@pytest.mark.parametrize(
    ("before", "requests", "sent"),
    [
        (None, lambda world: world.rule(**HOURLY), THREE),
        ("0 0 * * *", lambda world: world.rule(**HOURLY), THREE),
        ("0 * * * *", lambda world: [world.post(f"/v1/rules/r/{verb}") for verb in ("pause", "resume")], THREE),
        ("0 * * * *", lambda world: [world.call("DELETE", "/v1/rules/r"), world.rule(**HOURLY)], THREE),
        (None, lambda world: world.rule(schedule={"rrule": "FREQ=DAILY;COUNT=1", "starts_at": at(HOUR)}), [HOUR]),
        ("0 * * * *", lambda world: world.post("/v1/rules/r/skip", at=at(HOUR)), THREE[1:]),
    ],
    ids=["new", "edit", "pause and resume", "delete and put", "once", "skip"],
)
def test_rules_request_that_is_repeated_hours_later_loses_no_occurrence(stacks, before, requests, sent):
    if before:
        stacks.world.rule(cron=before, catch_up="all")
    new = hours_later(stacks, requests)
    assert finish(new) == {"r": "catch_up"}
    new.advance(5)
    assert sorted(stacks.shop.keys) == [f"r/{at(seconds)}" for seconds in sent]
    made = [each["at"] for each in new.items("/v1/rules/r/occurrences") if each["finding"] == "made"]
    assert made == list(map(at, sent))


def test_warning_that_fell_in_the_outage_is_sent_unless_its_deadline_did_too(stacks):
    def requests(world):
        for name, seconds in (("t", 5 * HOUR), ("over", 2 * HOUR)):
            steps = [{"name": "warn", "offset_seconds": HOUR - seconds}]
            world.put(f"/v1/timers/{name}", destination="shop", at=at(seconds), steps=steps)
        world.hold(expires_at=at(5 * HOUR), remind_before_seconds=[4 * HOUR])

    new = hours_later(stacks, requests)
    sent, late = ["reservation-8472-reminder/100000001", "timer/t/100000001/warn"], "timer/over/100000001/warn"
    assert finish(new) == dict.fromkeys(sent, "send") | {late: "drop"}
    new.advance(5)
    assert (sorted(stacks.shop.keys), new.reminder(late)["state"]) == (sent, "failed")


def test_calendars_edit_that_is_repeated_counts_from_the_backup(stacks):
    stacks.world.put("/v1/calendars/c", timezone="UTC")
    stacks.world.rule(schedule={"cron": "0 * * * *", "calendar": "c"}, catch_up="all")
    new = hours_later(stacks, lambda world: world.put("/v1/calendars/c", timezone="UTC", closed=[at(0)[:10]]))
    new.advance(130)
    assert (new.get("/v1/status")["calendar_edits"], finish(new)) == ([], {})
    new.advance(5)
    assert stacks.shop.keys == []


@pytest.mark.parametrize("when_closed", ["wait", "skip"])
def test_what_a_window_held_while_the_old_stack_ran_is_not_in_doubt(stacks, when_closed):
    old, held = stacks.world, SMS | {"window": {"calendar": "c", "when_closed": when_closed}}
    old.put("/v1/calendars/c", timezone="UTC", hours=[{"days": "mon-sun", "from": "18:00", "to": "22:00"}])
    old.remind("waiting", **held)
    old.remind("soon", 100, **held)
    old.rule(cron="5 14 * * *", catch_up="skip", **held)
    new = hours_later(stacks, lambda world: world.remind("repeated", **held))
    keys = ["waiting", "soon", "repeated"]
    listed = dict.fromkeys(keys, "send") if when_closed == "wait" else dict.fromkeys(keys[1:], "drop")
    assert finish(new, dry_run=True) == finish(new) == listed | {"r": "send"}
    new.advance(60)
    new.put("/v1/calendars/c", timezone="UTC", hours=[{"days": "mon-sun", "from": "18:00", "to": "23:00"}])
    new.advance(HOUR)
    sent_at = [new.reminder(key)["ended_at"] for key in (*keys, f"r/{at(300)}")]
    assert (sent_at == [at(4 * HOUR)] * 4) if when_closed == "wait" else not new.emulator.outbox
    assert new.items("/v1/reminders", destination="sms", maybe_sent="true") == []


@pytest.mark.parametrize("is_edited", [False, True])
def test_window_that_was_open_or_edited_since_the_backup_leaves_the_doubt(stacks, is_edited):
    def put_calendar(world, closes):
        world.put("/v1/calendars/c", timezone="UTC", hours=[{"days": "mon-sun", "from": "09:00", "to": closes}])

    put_calendar(stacks.world, "14:05")
    stacks.world.remind("text", 100, **SMS, window={"calendar": "c"})
    assert finish(hours_later(stacks, lambda world: is_edited and put_calendar(world, "10:00"))) == {"text": "park"}


def test_marked_reminder_that_still_waits_says_so_and_is_listed(stacks):
    stacks.world.remind("marked", 100)
    stacks.world.remind("later", HOUR)
    new = hours_later(stacks, lambda world: None)
    new.post("/v1/pause", destination="shop")
    finish(new)
    [marked] = new.items("/v1/reminders", destination="shop", maybe_sent="true")
    assert marked["why"].startswith("Before a restore, the old stack may have sent it; shop is paused")
    assert new.get("/v1/reminders", maybe_sent="true")["detail"].startswith("destination: is required")


def test_backfill_sends_what_the_finish_skipped_as_maybe_sent_but_not_what_a_caller_skipped(stacks):
    stacks.world.rule(cron="*/20 * * * *", **SMS)
    stacks.world.post("/v1/rules/r/skip", at=at(1200))
    stacks.back_up()
    stacks.world.advance(HOUR + 60)
    finish(new := stacks.restore())
    new.advance(1200)
    made = new.post("/v1/rules/r/backfill", since=at(0), until=at(HOUR))["items"]
    new.advance(5)
    assert made == [f"r/{at(2400)}", f"r/{at(HOUR)}"]
    assert [(new.reminder(key)["state"], new.reminder(key)["maybe_sent"]) for key in made] == [("delivered", True)] * 2


def test_what_the_indexes_hide_from_the_finish_is_marked_all_the_same(stacks):
    old = stacks.world
    old.remind("text", 600, **SMS)
    old.hold(hold_seconds=600, remind_before_seconds=[])
    old.rule(cron="10 * * * *", **SMS)
    stacks.back_up()
    old.advance(1200)
    new = stacks.restore()
    no_rows = json_reply(200, {"Items": [], "Count": 0, "ScannedCount": 0})
    new.before(calls("api", "Query", containing="IndexName"), lambda call: no_rows, times=99)
    assert finish(new) == {}
    new.advance(120)
    assert [new.reminder(key)["state"] for key in ("text", f"r/{at(600)}")] == ["unknown"] * 2
    assert (new.emulator.outbox, new.reminder("reservation-8472-expiry")["possible_duplicate"]) == ([], True)


def test_repeated_request_whose_work_is_due_at_once_is_in_doubt_and_reported(stacks):
    def work(world):
        world.remind("now", **SMS)
        steps = [{"name": "warn", "offset_seconds": -DAY, "if_past": "send"}]
        world.put("/v1/timers/t", at=at(DAY - 1), steps=steps, **SMS)
        world.post("/v1/reservations/8472/confirm")

    stacks.world.put("/v1/destinations/sms", channel="sms", reports={"destination": "shop", "on": ["unknown"]})
    stacks.world.hold(notify_on=["confirmed"])
    stacks.back_up()
    work(stacks.world)
    stacks.world.advance(60)
    new = stacks.restore()
    new.advance(60)
    work(new)
    new.remind("new", 1, **SMS)
    new.advance(1)
    parked = {"now": "park", "timer/t/100000001/warn": "park"}
    assert finish(new).items() >= (parked | {"reservation-8472-confirmed": "resend", "new": "send"}).items()
    new.advance(5)
    reports = [each.event["data"] for each in stacks.shop.requests if each.event["type"] == "reminder.unknown"]
    assert {each["reminder"]["key"] for each in reports} == set(parked) and len(new.emulator.outbox) == 1
    assert not any(new.reminder(each["key"])["maybe_sent"] for each in reports)


def test_repeat_that_comes_after_the_finish_is_in_doubt_if_its_time_is(stacks):
    stacks.back_up()
    stacks.world.advance(HOUR)
    finish(new := stacks.restore())
    new.advance(60)
    for key, seconds in (("old", HOUR), ("new", HOUR + 1)):
        new.post("/v1/reminders", key=key, due_at=at(seconds), **SMS)
    new.advance(5)
    assert [new.reminder(key)["state"] for key in ("old", "new")] == ["unknown", "delivered"]


@pytest.mark.parametrize("is_resumed", [False, True], ids=["put again", "resumed"])
def test_warning_that_is_sent_late_after_the_finish_is_in_doubt_if_its_own_time_is(stacks, is_resumed):
    deadline = {"started_at": at(0), "steps": [STEPS[0] | {"if_past": "send"}, STEPS[1]], **SMS}
    old = stacks.world
    if is_resumed:
        count(old, **deadline)
    stacks.back_up()
    count(old, **deadline)
    old.advance(3 * HOUR + 300)
    assert len(old.emulator.outbox) == 1
    new = stacks.restore("--ran-until", at(3 * HOUR + 300))
    new.advance(3 * HOUR + 900 - new.seconds_since_start(new.now))
    if is_resumed:
        do(new, "pause", at=at(3 * HOUR + 300))
    finish(new)
    timer = do(new, "resume") if is_resumed else count(new, **deadline)
    new.advance(120)
    assert (new.reminder(timer["steps"][0]["key"])["state"], new.emulator.outbox) == ("unknown", [])


def test_operator_is_told_that_a_fallback_of_what_was_parked_is_in_doubt_too(stacks):
    stacks.world.remind("k", 100, **SMS, fallback={"destination": "sms", "recipient": "+447700900124"})
    stacks.back_up()
    stacks.world.advance(HOUR)
    new = stacks.restore()
    finish(new)
    assert "then waits for an operator" in new.reminder()["actions"]["resolve_failed"]
    key = new.post("/v1/reminders/resolve", key="k", state="failed", note="not in the log")["fallback_key"]
    new.advance(200)
    assert new.reminder(key)["state"] == "unknown"


def test_damaged_rows_stop_neither_the_copy_nor_the_finish(stacks):
    old = stacks.world
    old.put("/v1/calendars/c", timezone="UTC", hours=[{"days": "mon-sun", "from": "00:00", "to": "24:00"}])
    old.rule(schedule={"cron": "10 * * * *", "calendar": "c"})
    old.remind("text", 600, **SMS)
    for pk, name in (("calendar#c", "tm"), (f"reminder#{old.remind('broken', DAY)['id']}", "ff")):
        damaged = old.stored(pk).to_json()["Attributes"] | {name: {"S": "[1]"}}
        old.runtime.aws.client("dynamodb").put_item(TableName=old.settings.table, Item=damaged)
    old.post("/v1/subjects/erase", subject="other")
    stacks.back_up()
    old.advance(HOUR, outage=True)
    new = stacks.restore()
    new.expected.add("Conflict")
    assert (finish(new), new.get("/v1/status")["restoring"]) == ({"text": "park"}, False)


def test_cursor_of_a_dry_run_cannot_end_the_restore(stacks):
    stacks.back_up()
    new = stacks.restore()
    cursor = new.post("/v1/restore/finish", dry_run=True)["next_cursor"]
    assert new.post("/v1/restore/finish", cursor=cursor).status == 422


def test_commands_say_that_the_stack_is_restoring_and_finish_only_when_told_to(stacks):
    stacks.world.remind("text", 60, **SMS)
    stacks.back_up()
    stacks.world.advance(61)
    stacks.restore().advance(1)

    def run(line, code=0):
        result = CliRunner().invoke(app, f"{line} --url {api.url}", catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    with closing(serve_api(stacks.world)) as api:
        assert "Pass --yes" in run("restore finish", code=2)
        assert "park   reminder text (sms)\n1 reminder would be parked" in run("restore finish --dry-run")
        assert run("status --check", code=6).startswith("RESTORING")
        assert "1 reminder is parked" in run("restore finish --yes")
        assert "RESTORING" not in run("status --check") and "nothing to finish" in run("restore finish")


def test_restored_stack_signs_with_the_old_secret(stacks):
    stacks.back_up()
    new = stacks.restore()
    finish(new)
    new.remind()
    new.advance(1)
    [request] = stacks.shop.requests
    assert verifies(SECRET, request) and not new.reminder()["maybe_sent"]


def test_hold_that_was_paid_for_after_the_backup_can_be_confirmed_again_and_is_not_sold_twice(stacks):
    old, items = stacks.world, [{"pool": "dock", "quantity": 1}]
    old.put("/v1/pools/dock", capacity=2)
    old.hold("before", items=items)
    stacks.back_up()
    old.hold("after", items=items, expires_at=at(600))
    old.advance(DAY)

    new = stacks.restore()
    new.hold("after", items=items, expires_at=at(600))
    new.advance(120)
    assert new.call("PATCH", "/v1/reservations/before", {"payload": {"gift": True}}).status == 200
    assert [new.post(f"/v1/reservations/{id}/confirm")["state"] for id in ("before", "after")] == ["confirmed"] * 2
    finish(new)
    assert (new.get("/v1/pools/dock/check")["agrees"], new.get("/v1/pools/dock")["available"]) == (True, 0)


def test_no_id_is_used_for_two_events_however_often_one_backup_is_restored(stacks):
    def work(world, number):
        for name in ("old", "new"):
            world.put(f"/v1/timers/{name}", destination="shop", delay_seconds=5, payload={"n": number})
        world.post("/v1/reservations", id="new", destination="shop", hold_seconds=DAY, remind_before_seconds=[DAY - 5])
        patch = {"expires_at": at(9 * DAY), "remind_before_seconds": [9 * DAY - 100 * number - 50]}
        assert world.call("PATCH", "/v1/reservations/old", patch).status == 200
        world.advance(100)

    stacks.world.put("/v1/timers/old", destination="shop", delay_seconds=DAY)
    stacks.world.hold("old", hold_seconds=DAY)
    stacks.back_up()
    work(stacks.world, 0)
    for number in (1, 2):
        finish(new := stacks.restore())
        work(new, number)
    ids = [each.headers["webhook-id"] for each in stacks.shop.requests]
    assert len(ids) == len(set(ids)) == 12
    assert [new.reminder(key)["reservation_id"] for key in new.get("/v1/reservations/old")["reminders"]] == ["old"] * 2


@pytest.mark.parametrize("erased", ["subject", "destination"])
def test_what_was_erased_after_the_backup_stays_erased(stacks, erased):
    old, own = stacks.world, SMS | {"subject": "sam@example.com"}
    old.put("/v1/pools/dock", capacity=1)
    old.remind("sent", **own, payload={"long": "private " * 300})
    old.remind("waiting", DAY, **own)
    old.put("/v1/timers/t", delay_seconds=DAY, **own)
    old.rule(cron="0 0 * * *", **own)
    old.hold(hold_seconds=DAY, expiry_destination="shop", items=[{"pool": "dock", "quantity": 1}], **own)
    old.remind("neighbour", DAY, subject="other", payload={"long": "kept " * 300})
    old.advance(5)
    stacks.back_up()
    old.advance(5)
    if erased == "subject":
        old.post("/v1/subjects/erase", subject=own["subject"])
    else:
        old.post("/v1/destinations/sms/erase")
    names = list(old.emulator.backend("s3").get_bucket(old.settings.archive_bucket).keys)
    assert names and all(re.fullmatch(r"erasures/[0-9a-f]{32}/\d+", name) for name in names)

    stacks.copy()
    assert b"private" not in (stacks.live / FILE).read_bytes()
    new = stacks.start()
    assert new.call("PATCH", "/v1/reservations/8472", {"payload": {"again": "private"}}).status == 200
    assert "private" not in json.dumps(new.emulator.rows())
    assert finish(new) == {"8472": "cancel", "reservation-8472-cancelled": "resend"}
    new.advance(2 * DAY)
    assert (new.emulator.outbox, new.get("/v1/pools/dock")["available"]) == ([], 1)
    assert stacks.shop.requests[-1].event["data"]["payload"]["long"].startswith("kept")
    new.advance(410 * DAY)
    assert [new.get(path).status for path in ("/v1/timers/t", "/v1/reservations/8472")] == [404, 404]
    assert new.reminder("waiting").status == 404


def test_copy_knows_holds_in_a_process_that_has_loaded_no_stack(stacks):
    for id in ("kept", "erased"):
        stacks.world.hold(id, subject=id, payload={"long": f"{id} " * 300, "short": 1}, remind_before_seconds=[])
    stacks.world.hold("short", subject="erased", payload={"private": 1})
    stacks.back_up()
    stacks.world.post("/v1/subjects/erase", subject="erased")
    stacks.cleanup.close()
    flags = ["--from-data", stacks.backup, "--erasures-from", stacks.live, "--to-data", stacks.folder / "new"]
    subprocess.run([sys.executable, "-m", "duework", "restore", "copy", *flags], check=True)
    stored = (stacks.folder / "new" / FILE).read_bytes()
    assert [words in stored for words in (b"kept kept", b"erased erased", b"private")] == [True, False, False]


def test_work_that_was_made_after_an_erasure_is_kept(stacks):
    stacks.world.post("/v1/subjects/erase", subject="sam")
    stacks.world.advance(1)
    stacks.world.remind("new", DAY, subject="sam", payload={"n": 1})
    stacks.back_up()
    assert stacks.restore().reminder("new")["payload"] == {"n": 1}


def test_backup_that_is_taken_during_an_erasure_is_erased_too(stacks):
    def work_and_back_up(call):
        old.clock.time = after(old.now, 1)
        old.rule(cron="0 1 * * *", subject="sam", **SMS)
        stacks.back_up()

    (old := stacks.world).rule(cron="0 0 * * *", subject="sam", **SMS)
    old.before(calls("api", "BatchGetItem", containing="rule#r"), work_and_back_up)
    old.post("/v1/subjects/erase", subject="sam")
    stacks.copy()
    assert b"private" not in (stacks.live / FILE).read_bytes()


def test_erasure_is_not_acknowledged_until_its_line_is_written(world, shop):
    world.before(calls("api", service="s3"), lambda call: aws_error("InternalError", 500), times=99)
    assert [world.post("/v1/subjects/erase", subject="s").status, world.post("/v1/destinations/shop/erase").status] == [
        503
    ] * 2


def test_backup_with_leases_an_open_attempt_and_a_failing_destination_starts_afresh_and_on_time(stacks):
    old = stacks.world
    stacks.shop.answer = 503
    old.remind_many(6, prefix="failing")
    old.advance(30)
    stacks.shop.answer = HANG
    old.remind("open")
    old.remind("leased", 100)
    old.advance(1)
    stacks.back_up()

    new = stacks.restore()
    stacks.shop.answer, tried = 204, len(stacks.shop.requests)
    assert new.get("/v1/status")["destinations"][0]["health"] == "healthy"
    finish(new)
    new.advance(100)
    assert sorted(stacks.shop.keys[tried:]) == sorted([*(f"failing{n}" for n in range(6)), "leased", "open"])
    assert new.seconds_since_start(stacks.shop.requests[-1].at) == 130
    assert [each["outcome"] for each in new.reminder("open")["attempts"]] == ["unknown", "delivered"]


def test_copy_that_is_stopped_cannot_be_finished_and_goes_on_where_it_stopped(stacks, monkeypatch):
    stacks.world.remind_many(30, DAY)
    stacks.back_up()
    monkeypatch.setattr(storage, "PAGE_ROWS", 10)
    page = FolderStorage.page

    def dies_on_the_third(self, cursor):
        if cursor and json.loads(cursor)[1] > "reminder#rem_8":
            raise OSError(5, "killed")
        return page(self, cursor)

    with mock.patch.object(FolderStorage, "page", dies_on_the_third), pytest.raises(AssertionError, match="killed"):
        stacks.copy()
    half = stacks.start()
    assert half.post("/v1/restore/finish")["code"] == "copy_unfinished"
    assert half.post("/v1/subjects/erase", subject="sam")["code"] == "copy_unfinished"
    [first, *_] = half.items("/v1/reminders", destination="shop")
    half.post("/v1/reminders/cancel", key=first["key"])
    stacks.cleanup.close()

    assert "10 rows" not in copy_folder(stacks.backup, stacks.live)
    whole = stacks.start()
    assert len(whole.items("/v1/reminders", destination="shop")) == 30
    assert whole.reminder(first["key"])["state"] == "cancelled"
    finish(whole)
    stacks.cleanup.close()
    copy_folder(stacks.backup, stacks.live)
    assert stacks.start().get("/v1/status")["restoring"] is False


def test_second_run_keeps_the_time_and_the_erasures_that_the_first_was_given(stacks):
    stacks.world.remind("erased", DAY, subject="sam", **SMS)
    stacks.back_up()
    stacks.world.post("/v1/subjects/erase", subject="sam")
    killed = mock.patch.object(Backup, "restored", side_effect=OSError(5, "killed"))
    with killed, pytest.raises(AssertionError, match="killed"):
        stacks.copy("--ran-until", at(100))
    assert f"due by {at(100)}" in copy_folder(stacks.backup, stacks.live)
    assert stacks.start().reminder("erased")["state"] == "cancelled"


def test_copy_that_stopped_before_the_switch_refuses_a_target_that_was_used_meanwhile(stacks):
    stacks.back_up()
    killed = mock.patch.object(FolderStorage, "add", side_effect=OSError(5, "killed"))
    with killed, pytest.raises(AssertionError, match="killed"):
        stacks.copy()
    stacks.start().webhook("smoke")
    stacks.cleanup.close()
    assert "has been used" in copy_folder(stacks.backup, stacks.live, code=2)


def test_folder_of_the_first_release_is_restored_with_its_secret_and_its_archive(tmp_path, new_world):
    (backup := tmp_path / "backup").mkdir()
    with closing(sqlite3.connect(backup / FILE)) as db:
        db.executescript((ROOT / "tests/formats/folder-1.sql").read_text())
    copy_folder(backup, tmp_path / "new", "--ran-until", "2026-11-08T14:30:00Z")
    new = new_world(disk=Disk(tmp_path / "new"))
    shop = new.endpoints["https://shop.example.com/hook"] = Endpoint()
    new.advance(HOUR, outage=True)
    assert finish(new) == {"queued": "resend", "timer/t/1/due": "resend", "scripted": "park"}
    new.advance(5)
    assert [verifies(SECRET, each) for each in shop.requests] == [True, True]
    # The marker of "marked" had left the table, and was only in the old stack's stream. That is why there is a sweep.
    new.post("/v1/retention/sweep")
    new.advance(DAY)
    assert [len(new.items("/v1/archive", key=key)) for key in ("archived", "marked")] == [1, 1]


def test_copy_refuses_a_target_that_has_been_used_and_a_source_that_is_no_backup(stacks, tmp_path):
    stacks.back_up()
    stacks.cleanup.close()
    assert "has been used" in copy_folder(stacks.backup, stacks.live, code=2)
    assert "is not a folder of" in copy_folder(tmp_path / "misspelt", tmp_path / "new", code=2)
    Disk(tmp_path / "empty").close()
    assert "has no rows" in copy_folder(tmp_path / "empty", tmp_path / "new", code=2)
    with closing(Disk(stacks.live)):
        assert "Another duework dev" in copy_folder(
            stacks.backup, tmp_path / "new", "--erasures-from", stacks.live, code=2
        )


def test_ran_until_decides_what_is_in_doubt(stacks):
    for seconds in (100, 101):
        stacks.world.remind(f"k{seconds}", seconds, **SMS)
    stacks.back_up()
    stacks.world.advance(HOUR, outage=True)
    assert finish(stacks.restore("--ran-until", at(100))) == {"k100": "park", "k101": "send"}


def test_rule_that_is_put_during_a_restore_makes_nothing_that_the_old_stack_may_have_sent(stacks):
    stacks.world.rule(cron="*/10 * * * *", catch_up="all")
    stacks.back_up()
    stacks.world.advance(HOUR)
    new = stacks.restore()
    assert new.rule(cron="*/10 * * * *", catch_up="all")["open_reminders"] == []
    assert new.rule(cron="* * * * *", catch_up="all")["open_reminders"] == []
    assert finish(new) == {"r": "skip"}
    assert {each["finding"] for each in new.items("/v1/rules/r/occurrences", until=at(HOUR))} == {"restored"}


def test_purge_waits_for_the_finish_since_a_marker_may_be_copied_before_its_rows(stacks):
    stacks.world.remind(payload={"n": 1})
    stacks.world.advance(1)
    stacks.back_up()
    new = stacks.restore()
    new.advance(10 * DAY)
    assert "c" in new.row()
    finish(new)
    new.advance(3 * DAY)
    assert "c" not in new.row()


def test_purge_that_cannot_read_the_switch_purges_nothing_and_counts_its_failures(world, shop):
    pk = f"reminder#{world.remind(payload={'n': 1})['id']}"
    world.advance(1)
    world.advance(8 * DAY, outage=True)
    world.before(calls("purge", containing='"_all"'), lambda call: aws_error("AccessDeniedException"))
    reply = world.invoke("purge", {"Records": [events.ttl_removal(pk, "purge#main", 1, world.now)]})
    assert (len(reply["batchItemFailures"]), world.metric("PurgeFailures"), "c" in world.row()) == (1, [1], True)


@pytest.mark.parametrize("had_one", [False, True])
def test_opt_outs_and_their_removals_after_the_backup_survive(stacks, had_one):
    old, other = stacks.world, "+447700900999"
    if had_one:
        old.post("/v1/opt-outs", recipient=other)
    old.remind("stopped", DAY, **SMS)
    old.remind("started", DAY, **SMS | {"recipient": other})
    stacks.back_up()
    before = old.post("/v1/opt-outs", recipient=SMS["recipient"])
    old.post("/v1/opt-outs/remove", recipient=other)
    new = stacks.restore()
    finish(new)
    new.advance(2 * DAY)
    assert [each["recipient"] for each in new.emulator.outbox] == [other]
    assert new.post("/v1/opt-outs/check", recipient=SMS["recipient"]) == before


def test_alarm_that_a_heartbeat_had_put_off_past_the_stop_is_not_in_doubt(stacks):
    old = stacks.world
    old.put("/v1/timers/t", delay_seconds=HOUR, restart=True, **SMS)
    old.advance(HOUR / 2)
    old.put("/v1/timers/t", delay_seconds=HOUR, restart=True, **SMS)
    stacks.back_up()
    old.advance(HOUR * 3 / 4)
    new = stacks.restore()
    assert "park" not in finish(new).values()
    new.advance(HOUR)
    assert len(new.emulator.outbox) == 1
