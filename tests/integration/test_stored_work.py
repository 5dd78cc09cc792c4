"""The work that release 1.2 left carries on rightly, from its table, its folder and a restore of that folder.

tests/formats/format_3.py and record.py made it. Its clock stands at 16:30:53 on Sunday 1 November 2026.
"""

import json
import sqlite3
from contextlib import closing

import pytest

from duework.local.disk import FILE, Disk
from duework_core.store.items import FORMAT
from tests.formats import format_3
from tests.integration.test_channels import verifies
from tests.integration.test_stored_format import SNAPSHOTS, endpoints, opened
from tests.support.restores import copy_folder, finish
from tests.support.template import ROOT

HOUR, DAY = 3600, 86400


@pytest.fixture(params=["table", "folder", "restore"])
def world(request, new_world, tmp_path):
    if request.param == "table":
        return opened(new_world, SNAPSHOTS["v3"])
    (folder := tmp_path / "old").mkdir()
    with closing(sqlite3.connect(folder / FILE)) as db:
        db.executescript((ROOT / "tests/formats/folder-3.sql").read_text())
    if request.param == "restore":
        copy_folder(folder, folder := tmp_path / "new", "--ran-until", *SNAPSHOTS["v3"]["now"])
    world = new_world(disk=Disk(folder), seed=1)
    world.endpoints = endpoints()
    if request.param == "restore":
        finish(world)
    return world


def requests(world, name):
    return world.endpoints[f"https://{name}.example.com/hook"].requests


def sent(world, prefix, name="desk"):
    """Return the time and the key of each request whose key has that prefix."""
    return [(f"{each.at:%a %H:%M:%S}", each.key) for each in requests(world, name) if each.key.startswith(prefix)]


def payloads(world, prefix):
    return [each.event["data"]["payload"] for each in requests(world, "desk") if each.key.startswith(prefix)]


def test_timers_holds_rules_and_retries_keep_their_times(world):
    rows_before = {(row["pk"], row["sk"]): row for row in world.emulator.rows()}
    world.advance(HOUR)
    assert sent(world, "timer/") == [
        ("Sun 16:38:28", "timer/step-removed/2/breach"),
        ("Sun 16:39:08", "timer/started/1/breach"),
        ("Sun 16:50:08", "timer/snoozed/2/due"),
    ]
    assert sent(world, "reservation-") == [
        ("Sun 16:45:10", "reservation-patched-reminder/2"),
        ("Sun 16:55:10", "reservation-patched-expiry"),
        ("Sun 17:00:10", "reservation-extended-reminder/2"),
        ("Sun 17:10:10", "reservation-extended-expiry"),
    ]
    assert payloads(world, "reservation-patched") == [{"dock": 8}] * 2
    assert sent(world, "reservation-held", "shop") == [
        ("Sun 16:50:53", "reservation-held-reminder"),
        ("Sun 17:00:53", "reservation-held-expiry"),
    ]
    pools = {each["name"]: (each["held"], each["confirmed"], each["available"]) for each in world.items("/v1/pools")}
    assert pools == {"seats": (0, 0, 5), "slots": (0, 2, 6), "van": (0, 1, 1)}
    assert sorted(each.key for each in requests(world, "down")) == [f"postponed {n}" for n in range(5)]
    assert sent(world, "fallback/") == []
    texts = [(each["recipient"], each["text"]) for each in world.emulator.outbox if each["channel"] == "sms"]
    assert texts == [("+447700900123", "Hi"), (format_3.PHONE, "See you at 16:55")]
    assert all(verifies(format_3.SECRET, each) for each in requests(world, "desk"))

    saved = [row for row in world.emulator.rows() if row != rows_before.get((row["pk"], row["sk"]))]
    # A pool's counters are changed in place, and keep their format.
    assert {row["pk"] for row in saved if int(row["f"]) != FORMAT} == {"pool#seats", "pool#slots"}

    for id in ("active", "weekly"):
        world.call("DELETE", f"/v1/rules/{id}")
    world.advance(3 * DAY)
    assert sent(world, "timer/on-calendar") == [
        ("Mon 11:50:00", "timer/on-calendar/1/warning"),
        ("Mon 12:00:00", "timer/on-calendar/1/breach"),
    ]
    assert sent(world, "waits for Monday") == [("Mon 08:00:00", "waits for Monday")]
    assert [at for at, _ in sent(world, "skipped/")] == ["Tue 16:32:52"]
    assert [at for at, _ in sent(world, "excluded/")] == ["Sun 16:40:52", "Tue 16:40:52"]
    assert [at for at, _ in sent(world, "on-calendar/")] == ["Mon 08:00:00"]
    assert sent(world, ("paused-ahead/", "deleted-ahead/", "timer/paused", "timer/cancelled")) == []
    # Release 1.2 did not record which revision followed a delete, so the first rule's waiting reminder goes.
    assert payloads(world, "put-again/") == [{"first": True}, *[{"first": False}] * 3]
    assert world.errors() == []


def test_timers_and_holds_can_be_changed(world):
    assert world.get("/v1/timers/started")["remaining_seconds"] == 495
    assert world.post("/v1/timers/started/pause")["remaining_seconds"] == 495
    assert world.post("/v1/timers/snoozed/move", by_seconds=60)["at"] == "2026-11-01T16:51:08Z"
    world.post("/v1/reservations/held/extend", expires_at="2026-11-01T17:20:00Z")
    world.call("PATCH", "/v1/reservations/extended", {"payload": {"dock": 9}})
    world.post("/v1/reservations/patched/confirm")
    world.advance(100)
    assert world.post("/v1/timers/paused/resume")["at"] == "2026-11-01T16:52:31Z"  # it had 1,198 seconds left
    assert world.post("/v1/timers/started/resume")["at"] == "2026-11-01T16:40:48Z"
    world.advance(HOUR)

    def times(prefix, name="desk"):
        return [at.removeprefix("Sun ") for at, _ in sent(world, prefix, name)]

    assert times("timer/started") == ["16:40:48"]  # its warning had gone
    assert times("timer/paused") == ["16:42:31", "16:52:31"]
    assert times("timer/snoozed") == ["16:51:08"]
    assert times("reservation-held", "shop") == ["17:10:00", "17:20:00"]
    assert times("reservation-extended") == ["17:00:10", "17:10:10"]
    assert payloads(world, "reservation-extended") == [{"dock": 9}] * 2
    assert (times("reservation-patched"), world.errors()) == ([], [])


def test_reused_names_show_and_replay_only_their_own(world):
    since = "2026-11-01T00:00:00Z"
    assert [each["key"] for each in world.items("/v1/reminders", destination="acme", since=since)] == [
        "second customer"
    ]
    assert [each["id"] for each in world.items("/v1/reservations", pool="van")] == ["second-van"]
    world.post("/v1/reminders/replay", key="again", destination="acme", since=since)
    world.advance(5)
    [request] = requests(world, "acme")
    assert json.loads(request.body)["data"]["payload"] == {"customer": 2}
    assert verifies(format_3.SECRET, request) and verifies("whsec_" + "C" * 32, request)


@pytest.mark.parametrize("world", ["table"], indirect=True)
def test_row_of_a_later_format_is_left_alone_and_counted_in_the_age(world):
    pk = world.row("in words")["pk"]
    world.tamper(pk, f={"N": str(FORMAT + 1)})
    before = world.row(pk=pk)
    world.advance(657 + 600)  # it is due at 16:41:50
    assert (sent(world, "in words"), world.row(pk=pk)) == ([], before)
    assert world.get("/v1/status")["oldest_due_age_seconds"] == 600


@pytest.mark.parametrize("world", ["table"], indirect=True)
def test_reminder_keeps_its_format_while_an_old_worker_has_its_lease(world):
    before = world.row("sending")
    assert world.post("/v1/reminders/cancel", key="sending").status in (200, 202)
    assert (world.row("sending")["v"] > before["v"], world.row("sending")["f"]) == (True, before["f"])
    world.advance(600)
    assert int(world.row("sending")["f"]) == FORMAT
