"""examples/node against a real `duework dev` process."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import urllib3
from standardwebhooks.webhooks import Webhook

from duework import Client
from tests.support.node import server

SECRET = "whsec_" + "A" * 32


def test_node_creates_a_hold_and_acts_on_each_event_once(project):
    dev = (sys.executable, "-m", "duework", "dev", "--port", "0", "--clock", "2026-10-24T14:00:00Z")
    with (
        server(project, *dev) as (_, url),
        server(project, "node", "receiver.js", PORT="0", DUEWORK_SECRET=SECRET) as (receiver, hook),
    ):
        client = Client(url)
        client.put_destination("shop", url=hook, secret=SECRET)
        environ = os.environ | {"DUEWORK_URL": url}
        created = subprocess.check_output(["node", project / "create-hold.js", "8472"], env=environ, text=True)
        assert created == "8472 is held until 2026-10-24T14:30:00Z\n"
        urllib3.request("POST", f"{url}/dev/clock", json={"advance_seconds": 1800}, timeout=60)

        id, now = client.get_reminder("reservation-8472-expiry").id, datetime.now(UTC)
        body = json.dumps({"type": "reservation.expired", "data": {"id": id, "key": "a repeat"}})
        headers = {"webhook-id": id, "webhook-timestamp": str(int(now.timestamp()))}
        headers["webhook-signature"] = Webhook(SECRET).sign(id, now, body)
        assert urllib3.request("POST", hook, body=body, headers=headers).status == 204
        assert urllib3.request("POST", hook, body=body.replace(id, "forged"), headers=headers).status == 401
        receiver.terminate()
        assert receiver.stdout.read().splitlines() == [
            "reservation.expiring reservation-8472-reminder",
            "reservation.expired reservation-8472-expiry",
        ]
