"""A caller's week, told through the CLI, plain HTTP and receivers, with everything that it is answered."""

import json
import shlex

import urllib3
from typer.testing import CliRunner

from duework import cli

SECRET = "whsec_" + "A" * 32
CONTENT = """--subject s --recipient a@example.com --title '{{due_at}}' --text '{{payload.a}}' --payload '{"a": 7}'"""
STEPS = f"""
destinations put mail --channel email --sender 'Desk <desk@example.com>' --rate 5 --on-unknown retry
destinations put text --channel sms
destinations put bus --channel eventbridge
destinations put spare --webhook-url https://example.com/hook --secret {SECRET}
destinations rotate-secret spare --secret {SECRET.replace("A", "B")}
destinations get spare
destinations delete spare
destinations list
reminders create refused --to shop --in 1s
reminders create lost --to careful --in 1s
reminders create doubted --to careful --in 2s
reminders create mail --to mail --at '2026-10-24 16:10' --timezone Europe/Berlin {CONTENT}
reminders create text --to text --in 11m --recipient +12025550123 --text Hi
reminders create late --to bus --in 1h --deliver-by 2026-10-24T15:01:00Z
reminders create gone --to shop --in 1d
reminders create gone --to shop --in 2d
reminders cancel gone
POST /v1/reminders {{"key": "gone", "destination": "shop", "delay_seconds": 86400}}
POST /v1/reminders {{"key": "timer/a/1/due", "destination": "bus", "due_at": "2026-10-24T14:12:00.0001+00:00"}}
POST /v1/reminders/batch {{"items": [{{"key": "b", "destination": "bus", "delay_seconds": 780}}, {{"key": "c"}}]}}
reservations create h --to shop --in 20m --remind-before 5m --expiry-destination bus {CONTENT}
reservations extend h --at 2026-10-24T14:22:00Z --expected-version 1
reservations confirm h --expected-version 1
POST /v1/reservations {{"id": "kept", "destination": "shop"}}
POST /v1/reservations/kept/extend {{"expires_at": "2026-10-24T14:01:00Z"}}
reservations confirm kept
reservations create dropped --to shop --remind-before none
reservations cancel dropped
rules preview --cron '30 2 * * *' --timezone Europe/Berlin --on-gap skip --after '2027-03-27 12:00' --count 2
rules put r --to shop --every 1h --starts-at 2026-10-24T14:25:00Z --ends-at 2026-10-25T00:00:00Z --catch-up skip
PUT /v1/rules/other {{"destination": "bus", "schedule": {{"cron": "@daily"}}, "subject": "t"}}
wait 1800
reminders retry lost
reminders retry lost --allow-duplicate
reminders resolve doubted failed --note checked
reminders retry-all shop --dry-run
reminders retry-all shop --yes
reminders cancel mail
wait 1
pause shop
rate 9 shop
outage 7200
status --check
resume
wait 60
rules compare r --since 2026-10-24T14:00:00Z
rules pause r
rules resume r
rules revisions r
rules list
DELETE /v1/rules/r
rules get r
subjects cancel t --yes
subjects erase s --dry-run
subjects erase s --yes
reservations list
reminders list --state delivered
GET /v1/reminders?key=late
GET /v1/reminders?colour=red
audit
wait 700000
why mail
GET /v1/archive?key=mail
archive sweep
"""
# Wording may improve, and these differ from run to run.
FREE = ("why", "detail", "url", "next_cursor", "last_pass_at", "not_reached")


def _settled(value):
    if isinstance(value, dict):
        free = (*FREE, "title") if "code" in value else FREE  # a problem's title is Python's name for its status
        return {name: _settled(each) for name, each in value.items() if name not in free}
    return list(map(_settled, value)) if isinstance(value, list) else value


def _step(sandbox, line):
    verb, _, rest = line.partition(" ")
    if verb in ("wait", "outage"):
        return sandbox.advance(int(rest), outage=verb == "outage")
    if verb.isupper():
        path, _, body = rest.partition(" ")
        reply = urllib3.request(verb, sandbox.url + path, body=body)
        return {"status": reply.status, "body": (reply.data and reply.json()) or None}
    result = CliRunner().invoke(cli.app, [*shlex.split(line), "--json", "--url", sandbox.url], catch_exceptions=False)
    return {"exit": result.exit_code, "printed": json.loads(result.stdout)}


def told(sandbox):
    shop, careful = sandbox.webhook("shop"), sandbox.webhook("careful", on_unknown="hold")
    shop.fail(400)
    careful.lose_response(times=2)
    story = {f"{n}. {line}": _settled(_step(sandbox, line)) for n, line in enumerate(STEPS.strip().splitlines())}
    for name, receiver in (("shop", shop), ("careful", careful)):
        story[f"sent to {name}"] = [
            {"at": each.at.isoformat(), "event": each.event, "headers": dict.fromkeys(each.headers)}
            for each in receiver.deliveries
        ]
    return story | {"sent through AWS": sandbox.outbox}
