"""Emails under the same faults, with SES's events early, late, doubled and in any order."""

import json
from collections import Counter
from functools import partial

from duework.local import answers
from duework_core.domain.times import after, stamp
from tests.simulation.faults import FaultyWorld

FATES = [None, "bounced", "bounced", "complained"]


def simulate(seed):
    """How many receipts came before their email's finish, and how many after."""
    with FaultyWorld(seed, retry_max_attempts=4, page_size=3) as world:
        dice, fates = world.dice, {}
        world.settings.email_configuration_set = ""  # the events are this history's own
        app = world.webhook("app")
        reports = {"destination": "app", "on": ["bounced", "complained"]}
        world.put("/v1/destinations/mail", channel="email", sender="a@example.com", reports=reports, rate_per_second=5)
        apply = world.apply

        def with_events(call):
            if call.service == "ses":
                id = json.loads(call.body)["EmailTags"][0]["Value"]
                assert id not in fates, "an email was sent twice"
                fates[id] = dice.choice(FATES)
                for body in answers.receipts(
                    json.loads(call.body) | {"ConfigurationSetName": "s"}, fates[id], stamp(world.now)
                ) * dice.randint(1, 2):
                    late = dice.choice([0, 0, dice.uniform(0, 200)])
                    world.emulator.queues[world.settings.queue_url].send(body, after(world.now, late))
            return apply(call)

        world.apply = with_events
        content = {"message": {"text": "Hi"}, "fallback": {"destination": "app"}}
        for n in range(4):
            world.remind(
                f"k{n}", dice.randint(1, 20), "mail", subject=f"s{n}", recipient=f"b{n}@example.com", **content
            )
        world.race = lambda pk: world.clock.spawn(partial(world.post, "/v1/subjects/erase", subject="s0"))
        world.faulty = True
        world.advance(240)
        world.faulty = False
        world.advance(3600)
        _check(world, app, fates)
        heard = [write for write in world.writes if write.after.get("rc") != write.before.get("rc")]
        return Counter("after" if write.before["s"] == "delivered" else "before" for write in heard)


def _check(world, app, fates):
    events = {request.id: request.event for request in app.requests}.values()
    for id, fate in fates.items():
        row = world.row(pk=f"reminder#{id}")
        was_erased_while_unknown = row["su"] == "s0" and row["s"] == "cancelled" and row.get("ms")
        assert row["s"] == "delivered" or was_erased_while_unknown, row
        assert (fate or "accepted_by_server") in json.loads(row["rc"]), row
        reports = [each["type"] for each in events if each["data"].get("reminder", {}).get("id") == id]
        fallbacks = [each for each in events if each["data"].get("fallback_for", {}).get("id") == id]
        expected = [f"reminder.{fate}"] if fate else []
        is_exact = row["su"] != "s0"  # an erasure may have cancelled what followed
        assert reports == expected or not (is_exact or reports), (row, reports)
        assert len(fallbacks) == (fate == "bounced") or not (is_exact or fallbacks), (row, fallbacks)
