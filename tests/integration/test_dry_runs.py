"""A dry run stores nothing, and says what the request then does."""

import json
import re
from random import Random

import pytest

from duework_core.domain.times import after, stamp
from tests.support.world import calls

HOUR = 3600
STEPS = [{"name": "warn", "offset_seconds": -HOUR}, {"name": "due"}]


def rehearse(world, method, path, **body):
    """Return the dry run's reply, having checked that it wrote nothing to the table or a queue."""
    writing = calls("api", "PutItem", "UpdateItem", "DeleteItem", "TransactWriteItems", "SendMessageBatch")
    writes = world.before(writing, lambda call: None, times=99)
    reply = world.call(method, path, body | {"dry_run": True})
    assert not writes.fired
    return reply


def some_request(dice, world):
    soon = stamp(after(world.now, dice.choice([-60, 600, 2 * HOUR, 3 * HOUR])))
    timer = {"destination": "shop", "at": soon, "steps": STEPS, "recipient": "pat", "payload": {"n": dice.randrange(2)}}
    items = [{"pool": pool, "quantity": dice.randint(1, 3)} for pool in dice.sample("ab", dice.randint(1, 2))]
    hold = f"/v1/reservations/h{dice.randrange(3)}"
    return dice.choice(
        [
            *[("PUT", "/v1/timers/t", timer | {"fallback": {"destination": "other"}})] * 2,
            ("POST", "/v1/timers/t/move", {"by_seconds": dice.choice([300, 2 * HOUR, -HOUR])}),
            *[("POST", f"/v1/timers/t/{verb}", {}) for verb in ("pause", "resume", "cancel")],
            *[("POST", f"/v1/rules/r/{verb}", {}) for verb in ("pause", "resume")],
            ("POST", f"{hold}/cancel", {"notify": True}),
            ("POST", f"{hold}/release", {}),
            ("PATCH", hold, {"items": items}),
            ("PATCH", hold, {"expires_at": soon}),
        ]
    )


def available(world):
    return {each["name"]: each["available"] for each in world.items("/v1/pools")}


def reminders(world):
    return {row["k"]: row for row in world.emulator.rows() if row["pk"].startswith("reminder#") and "k" in row}


def said(effects, words):
    return [each for each in effects if re.search(words, each)]


@pytest.mark.parametrize("seed", range(8))
def test_what_a_dry_run_says_is_what_then_happens(world, shop, seed):
    dice = Random(seed)
    world.webhook("other")
    world.rule(cron="@hourly")
    for pool in "ab":
        world.put(f"/v1/pools/{pool}", capacity=5)
    for n in range(3):
        world.hold(f"h{n}", hold_seconds=9 * HOUR, items=[{"pool": "a", "quantity": 1}], notify_on=["changed"])
    world.post("/v1/reservations/h0/confirm")
    for _ in range(20):
        shop.answer = dice.choice([204, 204, 503, 400])
        world.advance(dice.choice([0.5, 400, 1700]))
        method, path, body = some_request(dice, world)
        stock, before = available(world), reminders(world)
        dry = rehearse(world, method, path, **body)
        real = world.call(method, path, body)
        effects = dry.pop("effects", [])
        assert (dry.status, json.dumps(dry)) == (200 if real.status < 300 else real.status, json.dumps(real))
        if real.status >= 300:
            continue
        for pool, now in available(world).items():
            verb = "go back to" if now > stock[pool] else "be taken from"
            expected = [f"{abs(now - stock[pool])} would {verb} the pool {pool}."] if now != stock[pool] else []
            assert said(effects, f"pool {pool}") == expected
        after_it = reminders(world)
        if "/rules/" not in path:
            assert len(said(effects, "would (not )?be sent")) == len(after_it.keys() - before.keys())
            ended = [key for key, row in before.items() if "ea" in after_it[key] and "ea" not in row]
            assert len(said(effects, "^The (step|warning).* dropped")) <= len(ended) <= len(effects)
        for step in real.get("steps", []):
            if sentences := said(effects, f"step {step['name']} would be sent"):
                assert f" at {step['sends_at']}" in sentences[0]


def test_snooze_says_which_steps_go_again_and_when(world, shop):
    world.put("/v1/timers/t", destination="shop", delay_seconds=2 * HOUR, steps=STEPS)
    world.advance(HOUR + 60)
    assert rehearse(world, "POST", "/v1/timers/t/move", by_seconds=HOUR)["effects"] == [
        "The step warn would be sent again to shop at 2026-10-24T16:00:00Z.",
        "The step due would be sent to shop at 2026-10-24T17:00:00Z, and not at 2026-10-24T16:00:00Z.",
    ]


def test_pause_of_a_rule_names_each_waiting_run_that_it_drops(world, shop):
    world.rule(cron="@hourly")
    world.post("/v1/pause", destination="shop")
    world.advance(3 * HOUR + 600)
    assert len(said(rehearse(world, "POST", "/v1/rules/r/pause")["effects"], "would be dropped, because")) == 3
    world.post("/v1/rules/r/pause")
    world.post("/v1/resume", destination="shop")
    world.advance(600)
    assert not shop.keys


def test_release_says_that_a_deleted_pool_gets_nothing(world, shop):
    world.put("/v1/pools/a", capacity=1)
    world.hold(items=[{"pool": "a", "quantity": 1}])
    world.post("/v1/reservations/8472/confirm")
    world.call("DELETE", "/v1/pools/a?forget_bookings=true")
    assert rehearse(world, "POST", "/v1/reservations/8472/release")["effects"] == [
        "Nothing would go back to the pool a, which has been deleted since."
    ]


def test_step_that_was_delivered_is_not_said_to_be_dropped(world, shop):
    timer = {"started_at": stamp(world.now), "delay_seconds": 2 * HOUR, "steps": STEPS[:1]}
    world.put("/v1/timers/t", destination="shop", **timer)
    world.advance(1.5 * HOUR)
    assert rehearse(world, "POST", "/v1/timers/t/move", by_seconds=600)["effects"] == []


@pytest.mark.parametrize(("recipient", "falls_back"), [("pat@example.com", True), ("+447700900123", False)])
def test_step_to_someone_who_has_opted_out_tells_of_its_fallback(world, shop, recipient, falls_back):
    world.webhook("spare")
    world.post("/v1/opt-outs", recipient="+447700900123")
    fields = {"recipient": "+447700900123", "fallback": {"destination": "spare", "recipient": recipient}}
    [effect] = world.put("/v1/timers/t", destination="shop", delay_seconds=600, dry_run=True, **fields)["effects"]
    assert "has opted out" in effect
    assert ("would be sent to spare at 2026-10-24T14:10:00Z" in effect) == falls_back
