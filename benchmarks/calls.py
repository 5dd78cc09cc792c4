"""One use of each client method, command and screen, in an order that works on the stack of `interfaces`.

The client changes the records whose names start with `py`, and the commands those that start with `cli`.
"""

from unittest.mock import call

from duework_core.domain.keys import reminder_id

FROM, TO = "2026-10-01T00:00:00Z", "2026-12-01T00:00:00Z"
MIDNIGHT = "2026-11-05T00:00:00Z"
PERIOD = {"since": FROM, "until": TO}
LATER = {"destination": "shop", "delay_seconds": 7200}

# Filters that take another path through a route than the client's call does.
PAGES = (
    "reminders?subject=big&limit=20",
    "reminders?subject=py&limit=20",
    "reminders?state=cancelled&limit=20",
    "reminders?state=open&limit=20",
    "reminders?state=failed&limit=20",
    "reminders?destination=shop&order=desc&limit=20",
    "reminders?destination=shop&state=cancelled&limit=20",
    "reservations?state=held&limit=20",
    "reservations?state=confirmed&limit=20",
    "reservations?pool=seats&limit=20",
    "timers?state=done&limit=20",
    "status?destination=shop",
)

METHODS = (
    *(call.status(), call.openapi(), call.list_audit(), call.search_archive(subject="old"), call.sweep()),
    *(call.list_reminders(), call.list_timers(), call.list_reservations(), call.list_rules(), call.list_pools()),
    *(call.list_calendars(), call.list_destinations()),
    call.put_destination("py-new", channel="eventbridge"),
    *(call.get_destination("shop"), call.rotate_secret("py"), call.delete_destination("py-new")),
    *(call.pause_destination("py"), call.resume_destination("py"), call.pause_all(), call.resume_all()),
    *(call.set_destination_rate("py", 50), call.set_all_rates(60)),
    call.create_reminder("py-new", **LATER),
    call.create_reminders([{"key": f"py-batch{n}", **LATER} for n in range(10)]),
    *(call.get_reminder("py-new"), call.cancel_reminder("py-new"), call.add_receipt("py-sent0", status="bounced")),
    call.get_reminder(id=reminder_id("sent")),
    call.resolve_reminder("py-unknown", state="delivered", note="seen"),
    *(call.retry_reminder("py-failed0"), call.retry_all("py"), call.replay_reminders("py", key="py", **PERIOD)),
    *(call.add_opt_out("py@example.com"), call.check_opt_out("py@example.com"), call.remove_opt_out("py@example.com")),
    call.add_opt_outs([{"recipient": f"py{n}@example.com"} for n in range(10)]),
    *(call.put_calendar("py", timezone="UTC"), call.get_calendar("py"), call.delete_calendar("py")),
    *(call.put_timer("py", **LATER), call.put_timers([{"name": f"py-batch{n}", **LATER} for n in range(10)])),
    *(call.move_timer("py", by_seconds=60), call.pause_timer("py"), call.resume_timer("py"), call.cancel_timer("py")),
    *(call.get_timer("main"), call.list_timer_revisions("main"), call.list_timer_sent("main")),
    *(call.put_pool("py", capacity=5), call.put_pools([{"name": f"py{n}", "capacity": 5} for n in range(10)])),
    *(call.adjust_pool("py", key="a", by=1), call.get_pool("seats"), call.check_pool("seats"), call.delete_pool("py")),
    *(call.create_reservation("py-new", destination="shop"), call.get_reservation("py-new")),
    *(call.update_reservation("py-new", payload={"n": 1}), call.extend_reservation("py-new", expires_at=MIDNIGHT)),
    *(call.confirm_reservation("py-new"), call.release_reservation("py-new"), call.cancel_reservation("py")),
    *(
        call.preview_schedule({"cron": "@daily"}),
        call.put_rule("py-new", destination="shop", schedule={"cron": "@daily"}),
    ),
    *(call.get_rule("main"), call.list_revisions("main"), call.list_occurrences("main", **PERIOD)),
    *(call.skip_occurrence("py-new", at=MIDNIGHT), call.pause_rule("py-new"), call.resume_rule("py-new")),
    *(call.backfill_rule("py", since=FROM, until="2026-11-01T00:00:00Z"), call.delete_rule("py-new")),
    *(call.cancel_subject("py"), call.erase_subject("py"), call.erase_destination("py")),
)
METHODS_IN_A_RESTORE = (call.finish_restore(dry_run=True),)

COMMANDS = f"""
status
why cli-failed0
audit
openapi
archive export --subject old
archive sweep
reminders list
timers list
reservations list
rules list
pools list
calendars list
destinations list
destinations put cli-new --channel eventbridge
destinations get shop
destinations shadow cli-new on
destinations history shop --since {FROM}
destinations rotate-secret cli
destinations delete cli-new
pause cli
resume cli
rate 50 cli
import {{folder}}/reminders.csv --destination shop
reminders create cli-new --destination shop --in 2h
reminders get cli-new
reminders cancel cli-new
reminders receipt cli-sent0 bounced
reminders resolve cli-unknown delivered --note seen
reminders retry cli-failed0
reminders retry-all cli --yes
reminders replay cli --since {FROM} --yes
opt-outs add cli@example.com
opt-outs check cli@example.com
opt-outs remove cli@example.com
opt-outs load {{folder}}/opt-outs.csv
calendars put cli --timezone UTC
calendars get cli
calendars delete cli
timers put cli --destination shop --in 2h
timers move cli --by 1m
timers pause cli
timers resume cli
timers cancel cli
timers get main
timers revisions main
pools put cli --capacity 5
pools adjust cli --by 1 --key a
pools get seats
pools check seats
pools delete cli
reservations create cli-new --destination shop --in 1h
reservations get cli-new
reservations update cli-new --in 2h
reservations extend cli-new --in 3h
reservations confirm cli-new
reservations release cli-new
reservations cancel cli
rules preview --cron @daily
rules put cli-new --destination shop --cron @daily
rules get main
rules revisions main
rules compare main --since {FROM}
rules skip cli-new --at {MIDNIGHT}
rules pause cli-new
rules resume cli-new
rules backfill cli --since {FROM} --until 2026-11-01T00:00:00Z --yes
rules delete cli-new
subjects cancel cli --yes
subjects erase cli --yes
destinations erase cli --yes
""".strip().splitlines()
COMMANDS_IN_A_RESTORE = ("restore finish --dry-run",)

# What a screen shows, by its view in the console's address. A view that is not here is opened with no argument.
SCREENS = {
    **dict.fromkeys(("timer", "hold", "rule", "calendar"), "name=main"),
    "destination": "name=shop",
    "pool": "name=seats",
    "subject": "name=big",
    "reminder": "key=py-failed0",
    "search": "q=py-failed0",
}

LEFT_OUT = {
    "method from_stack": "asks CloudFormation, and not the stack",
    "method with_options": "makes no request",
    "command dev": "runs a stack of its own",
    "command demo": "runs a stack of its own",
    "command console": "serves the screens",
    "command smoke": "waits for the real clock",
    "command restore copy": "has a benchmark of its own",
}
