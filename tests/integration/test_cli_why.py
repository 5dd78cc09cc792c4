"""`status` and `why` leave out nothing that the console shows."""

import json
import re

from duework_core.api import status

DAY = 86400


def test_status_has_troubles_first_and_counts_those_that_it_leaves_out(cli, duework_sandbox, monkeypatch):
    client = duework_sandbox.client
    client.put_destination("calm", channel="eventbridge")
    client.put_destination("idle", channel="eventbridge")
    client.pause_destination("idle")
    duework_sandbox.webhook("dead").fail(503, times=100)
    client.create_reminder("k", destination="dead", delay_seconds=0)
    duework_sandbox.advance(30)
    rows = r"dead +retrying after http_503 .*not draining.*\nidle +paused by \S+user/local.*\ncalm +on"
    assert re.search(rows, cli("status").stdout)
    monkeypatch.setattr(status, "MAX_LISTED", 1)
    assert "Not listed: 1 more in trouble." in cli("status").stdout


def test_why_tells_all_that_a_timer_sent_and_the_whole_of_its_subject(cli, duework_sandbox):
    client, message = duework_sandbox.client, {"text": "At {{at}}.", "timezone": "Europe/Berlin"}
    client.put_destination("texts", channel="sms")
    steps = [{"name": "day-before", "offset_seconds": -DAY}]
    timer = {"destination": "texts", "steps": steps, "message": message, "subject": "p"}
    client.put_timer("t", at="2026-10-25T14:01:00Z", recipient="+12025550123", **timer)
    client.put_rule("r", destination="texts", schedule={"cron": "0 9 * * *"}, recipient="+12025550123",
                    message={"text": "Any news?"}, subject="p")  # fmt: skip
    duework_sandbox.advance(90)
    client.move_timer("t", at="2026-10-28T10:00:00Z")
    client.put_timer("t", at="2026-10-25T14:01:00Z", recipient="+12025550199", **timer)
    client.delete_rule("r")
    named = "2026-10-25T14:01:00Z (Sun 2026-10-25 15:01 CET)"
    assert re.search(
        rf"(?s)timer/t/1/day-before +{re.escape(named)} +Delivered.*changed recipient", cli("why t").stdout
    )
    told = cli("why p").stdout
    for words in (f"delivered, naming {named}", "timer t moved from", "timer t changed recipient", "rule r deleted by"):
        assert words in told
    assert [each["id"] for each in json.loads(cli("--json why p").stdout)["rules"]] == ["r"]
    assert cli("why r").stdout.startswith("r: deleted.")


def test_why_explains_a_rules_runs_on_holidays(cli, duework_sandbox):
    client = duework_sandbox.client
    client.put_destination("bus", channel="eventbridge")
    client.put_calendar("office", timezone="Europe/Berlin", holidays="DE")
    schedule = {"cron": "0 9 * * fri", "timezone": "Europe/Berlin", "calendar": "office"}
    client.put_rule("r", destination="bus", schedule=schedule, subject="r")
    duework_sandbox.advance(63 * DAY, outage=True)
    order = (
        r"coming runs.*Fri 2027-01-01 09:00 CET +closed.*past runs.*\(Christmas Day\).*Fri 2026-12-18.*The subject r"
    )
    assert re.search(f"(?s){order}", cli("why r").stdout)


def test_retry_and_resolve_are_refused_after_an_attempt_that_was_not_seen(cli, duework_sandbox):
    duework_sandbox.webhook("shop", on_unknown="hold").lose_response(times=2)
    duework_sandbox.client.create_reminder("k", destination="shop", delay_seconds=0)
    duework_sandbox.advance(1)
    cli("reminders resolve k failed --note unlogged --expected-attempt-count 1")
    cli("reminders retry k --expected-attempt-count 1")
    duework_sandbox.advance(80)
    for line in ("retry k --allow-duplicate", "resolve k failed --note n"):
        assert "has had 2 attempts, not 1" in cli(f"reminders {line} --expected-attempt-count 1", 1).stderr
    assert re.search(r"resolved as failed by \S+: unlogged", cli("why k").stdout)
