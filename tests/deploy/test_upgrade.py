"""Today's code, deployed over a release that has work in every state."""

import platform
import subprocess
import threading
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from duework.local.receiver import Receiver
from duework_core import __version__
from duework_core.domain import keys, states
from tests.deploy.stacks import eventually
from tests.support.template import ROOT

RELEASES = [path.stem for path in (ROOT / "tests/releases").glob("*.json")]
# One attempt stays in flight for as long as the deploy takes.
PATIENT = "FunctionTimeoutSeconds=120 AttemptDeadlineSeconds=100 LeaseSeconds=130"


def now():
    return datetime.now(UTC)


@pytest.fixture(params=RELEASES)
def released(request, sam, tmp_path):
    archive = subprocess.run(["git", "archive", request.param], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this clone does not have the commit {request.param}")
    (source := tmp_path / "source").mkdir()
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    files = ("--template-file", source / "template.yaml", "--build-dir", tmp_path / "build")
    sam("build", *files, LAYER_MACHINE=platform.machine())
    return tmp_path / "build"


def leave_work(client, shop, careful, hanging):
    """Returns the keys that are still to be sent."""

    def remind(key, state, destination="shop", delay_seconds=0, **fields):
        client.create_reminder(key, destination=destination, delay_seconds=delay_seconds, payload={"n": 7}, **fields)
        eventually(lambda: client.get_reminder(key).state == state, 60)

    remind("delivered", "delivered")
    shop.fail(400)
    remind("failed", "failed")
    careful.lose_response()
    remind("unknown", "unknown", "careful")
    remind("cancelled", "queued", delay_seconds=100)
    client.cancel_reminder("cancelled")
    client.create_reservation("expired", destination="shop", hold_seconds=2, remind_before_seconds=[])
    eventually(lambda: len(shop.events) == 2, 60)
    for id in ("confirmed", "cancelled", "held"):
        client.create_reservation(id, destination="shop", hold_seconds=145, remind_before_seconds=[55])
    client.confirm_reservation("confirmed")
    client.cancel_reservation("cancelled")
    at = now().replace(microsecond=0) + timedelta(seconds=160)
    for id in ("active", "paused", "deleted"):
        client.put_rule(id, destination="shop", schedule={"every_seconds": 86400, "starts_at": at}, subject=id)
    client.pause_rule("paused")
    client.cancel_subject("deleted")
    last_at = at - timedelta(seconds=60)
    client.put_rule(
        "ended", destination="shop", schedule={"every_seconds": 60, "starts_at": last_at, "ends_at": last_at}
    )
    remind("pending", "pending", delay_seconds=155)
    remind("queued", "queued", delay_seconds=90)
    client.create_reminder("sending", destination="hanging", delay_seconds=0)
    eventually(lambda: hanging.deliveries, 60)
    assert {each.state for each in client.list_reminders()} == {*states.UNRESOLVED, *states.RESOLVED}
    made_by_rules = [keys.occurrence_key("active", at), keys.occurrence_key("ended", last_at)]
    return ["pending", "queued", "reservation-held-reminder", "reservation-held-expiry", *made_by_rules]


def test_work_that_a_release_left_finishes_once(stack, released, build):
    stack.deploy(released, overrides=PATIENT)
    client, answer = stack.client("operator"), threading.Event()
    with closing(Receiver(now)) as shop, closing(Receiver(now)) as careful, closing(Receiver(now)) as hanging:
        hanging.on_delivery = lambda delivery: answer.wait(100)
        client.put_destination("shop", url=shop.url, secret=shop.secret)
        client.put_destination("careful", url=careful.url, secret=careful.secret, on_unknown="hold")
        client.put_destination("hanging", url=hanging.url, secret=hanging.secret)
        owed = leave_work(client, shop, careful, hanging)
        assert client.status().version != __version__  # so this is the old code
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
