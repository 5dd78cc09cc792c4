"""Runs two examples on the embedded stack, and prints only what the API or the receiver really saw."""

from collections.abc import Callable
from datetime import datetime

from duework.errors import Conflict
from duework.local.receiver import Delivery
from duework.local.sandbox import Sandbox
from duework_core.domain.times import zone

Say = Callable[[str], object]


def play(say: Say) -> None:
    say("duework runs here in memory, on an AWS emulator and a clock that we move by hand.")
    with Sandbox(start="2026-10-23T14:00:00Z") as sandbox:
        _hold(sandbox, say)
        _rule(sandbox, say)
    say("\nA retry may repeat an attempt, never the business event. Next: duework dev")


def _hold(sandbox: Sandbox, say: Say) -> None:
    def line(who: str, what: str) -> None:
        say(f"  {sandbox.now:%H:%M:%S}  {who:<9} {what}")

    def received(delivery: Delivery) -> None:
        seen = sum(each.id == delivery.id for each in receiver.deliveries) > 1
        line("receiver", f"gets {delivery.event['type']}, signature good, id {delivery.id[:12]}")
        then = "has seen that id, so it does nothing more" if seen else "acts on it"
        ending = ", but its response is lost" if delivery.status is None else f", and answers {delivery.status}"
        line("", then + ending)

    say("\n1. A hold is reminded, then expires once (times in UTC)\n")
    client = sandbox.client
    receiver = sandbox.webhook("warehouse")
    receiver.on_delivery = received
    receiver.lose_response()
    hold = client.create_reservation("8472", destination="warehouse", hold_seconds=1800, payload={"dock": 7})
    line("caller", f"holds dock 7 as reservation {hold.id}, until {hold.expires_at:%H:%M}")
    sandbox.advance(1200)
    line("duework", client.get_reminder(hold.reminders[0]).why)
    sandbox.advance(660)
    try:
        client.confirm_reservation(hold.id)
    except Conflict as refusal:
        line("caller", f"confirms too late: {refusal.status}, {refusal.detail}")
    say(f"\n  {len(receiver.deliveries)} requests arrived, for {len(receiver.events)} business events.")


def _rule(sandbox: Sandbox, say: Say) -> None:
    def local(at: datetime) -> str:
        return f"{at.astimezone(zone('Europe/Berlin')):%a %d %b %H:%M %Z}"

    say("\n2. A weekday rule keeps its local time across a clock change\n")
    receiver = sandbox.webhook("support")
    schedule = {"cron": "0 17 * * mon-fri", "timezone": "Europe/Berlin"}
    rule = sandbox.client.put_rule("ticket-4821", destination="support", schedule=schedule)
    say(f"  {rule.description}. Berlin's clocks go back on Sunday 25 October.\n")
    receiver.on_delivery = lambda each: say(f"  {local(each.at):<22} {each.at:%H:%M} UTC  {each.event['data']['key']}")
    sandbox.advance(4 * 86400 + 3 * 3600)
