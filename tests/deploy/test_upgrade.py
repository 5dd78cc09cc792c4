"""Today's code, deployed over a release that has work in every state."""

import platform
import threading
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from pydantic_core import to_json

from duework.local.receiver import Receiver
from duework_core import __version__
from duework_core.domain import keys, states
from tests.deploy.stacks import eventually
from tests.support import releases

# One attempt stays in flight for as long as the deploy takes.
PATIENT = "FunctionTimeoutSeconds=120 AttemptDeadlineSeconds=100 LeaseSeconds=130"


def now():
    return datetime.now(UTC)


@pytest.fixture(params=releases.COMMITS)
def released(request, sam, tmp_path):
    source = releases.unpack(request.param, tmp_path / "source")
    files = ("--template-file", source / "template.yaml", "--build-dir", tmp_path / "build")
    sam("build", *files, LAYER_MACHINE=platform.machine())
    return tmp_path / "build"


def send(client, method, path, **fields):
    """Call the API with no models, since today's do not fit an earlier release's replies."""
    body = None if method == "GET" else to_json({name: value for name, value in fields.items() if value is not None})
    reply = client._transport.send(method, path, body, repeatable=True)
    assert reply.status < 300, reply.data
    return reply.json()


def leave_work(call, shop, careful, hanging):
    """Returns the keys that are still to be sent."""

    def remind(key, state, destination="shop", delay_seconds=0):
        fields = {"destination": destination, "delay_seconds": delay_seconds, "payload": {"n": 7}}
        id = call("POST", "/v1/reminders", key=key, **fields)["id"]
        eventually(lambda: call("GET", f"/v1/reminders/{id}")["state"] == state, 60)

    def hold(id, seconds, warnings):
        call(
            "POST", "/v1/reservations", id=id, destination="shop", hold_seconds=seconds, remind_before_seconds=warnings
        )

    def rule(id, **schedule):
        call("PUT", f"/v1/rules/{id}", destination="shop", schedule=schedule, subject=id)

    for name, receiver in {"shop": shop, "careful": careful, "hanging": hanging}.items():
        fields = {"url": receiver.url, "secret": receiver.secret, "on_unknown": "hold" if name == "careful" else None}
        call("PUT", f"/v1/destinations/{name}", channel="webhook", **fields)
    remind("delivered", "delivered")
    shop.fail(400)
    remind("failed", "failed")
    careful.lose_response()
    remind("unknown", "unknown", "careful")
    remind("cancelled", "queued", delay_seconds=100)
    call("POST", "/v1/reminders/cancel", key="cancelled")
    hold("expired", 2, [])
    eventually(lambda: len(shop.events) == 2, 60)
    for id in ("confirmed", "cancelled", "held"):
        hold(id, 145, [55])
    call("POST", "/v1/reservations/confirmed/confirm")
    call("POST", "/v1/reservations/cancelled/cancel")
    at = now().replace(microsecond=0) + timedelta(seconds=160)
    for id in ("active", "paused", "deleted"):
        rule(id, every_seconds=86400, starts_at=at)
    call("POST", "/v1/rules/paused/pause")
    call("POST", "/v1/subjects/cancel", subject="deleted")
    last_at = at - timedelta(seconds=60)
    rule("ended", every_seconds=60, starts_at=last_at, ends_at=last_at)
    remind("pending", "pending", delay_seconds=155)
    remind("queued", "queued", delay_seconds=90)
    call("POST", "/v1/reminders", key="sending", destination="hanging", delay_seconds=0)
    eventually(lambda: hanging.deliveries, 60)
    assert {each["state"] for each in call("GET", "/v1/reminders")["items"]} == {*states.UNRESOLVED, *states.RESOLVED}
    made_by_rules = [keys.occurrence_key("active", at), keys.occurrence_key("ended", last_at)]
    return ["pending", "queued", "reservation-held-reminder", "reservation-held-expiry", *made_by_rules]


def test_work_that_a_release_left_finishes_once(stack, released, build):
    stack.deploy(released, overrides=PATIENT)
    client, answer = stack.client("operator"), threading.Event()
    with closing(Receiver(now)) as shop, closing(Receiver(now)) as careful, closing(Receiver(now)) as hanging:
        hanging.on_delivery = lambda delivery: answer.wait(100)
        call = partial(send, client)
        owed = leave_work(call, shop, careful, hanging)
        assert call("GET", "/v1/status").get("version") != __version__  # so this is the old code
        stack.deploy(build, overrides=PATIENT)
        answer.set()
        assert client.status().version == __version__
        client.retry_reminder("failed")
        client.resolve_reminder("unknown", state="delivered", note="in the receiver's log")
        eventually(lambda: {event["data"]["key"] for event in shop.events} >= set(owed), 300)
        eventually(lambda: not list(client.list_reminders(state="open")), 240)
    accepted = Counter(each.event["data"]["key"] for each in shop.deliveries if each.status == 204)
    assert accepted == dict.fromkeys([*owed, "delivered", "failed", "reservation-expired-expiry"], 1)
    assert (len(careful.deliveries), len(hanging.events)) == (1, 1)
    # If the deploy killed its worker, the attempt is repeated under the same id, and says so.
    sending = client.get_reminder("sending")
    assert (sending.state, sending.possible_duplicate) == ("delivered", len(hanging.deliveries) > 1)
