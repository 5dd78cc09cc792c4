"""G17 under the same faults: a backup is taken, the stack goes on, and the backup is restored into a new folder.

The checks use what receivers heard, what callers were told and the stored rows. They ask nothing of the restore's code.
"""

import json
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest import mock

from duework.local.disk import FILE, Disk
from duework.restore import storage
from duework_core.domain.times import after, from_millis, stamp
from tests.simulation.faults import MAX_SKEW_SECONDS, FaultyWorld
from tests.support.restores import back_up, copy_folder, finish
from tests.support.world import START, Endpoint, World

WEBHOOKS = {"retry": "retry", "hold": "hold", "leaving": "retry"}  # each with its on_unknown
OPEN = ("pending", "queued", "sending")
BUSY_SECONDS = 300
TRIES = 5


class Killed(Exception):
    pass


@dataclass
class Subject:
    """One caller's reminder, timer, hold or rule, with all that was asked of it."""

    name: str
    destination: str
    requests: list = field(default_factory=list)  # each is when it is made, a method, a path and a body
    accepted: list = field(default_factory=list)  # each is when it was answered, and then the same

    def ask(self, at, path, method="POST", /, **body):
        self.requests.append((at, method, path, body))

    def was_asked(self, verb):
        return any(path.endswith(verb) for _, _, path, _ in self.requests)

    def accepted_after(self, at, verb=""):
        return [each for each in self.accepted if each[0] >= at and each[2].endswith(verb)]

    @property
    def secret(self):
        return f"secret-of-{self.name}."


def simulate(seed):
    """Return how often each case was met."""
    return _under_faults(seed) + _compare(seed)


# A message shows a time to the minute, which would not tell two steps apart.
@mock.patch("duework_core.domain.content._value", lambda field, name, content, times: stamp(times[name]))
def _under_faults(seed):
    dice = Random(f"restores {seed}")
    subjects = {each.name: each for each in _plan(dice)}
    with TemporaryDirectory() as folder:
        old_folder, backup, new_folder = (Path(folder, name) for name in ("old", "backup", "new"))
        with _world(seed, dice, disk := Disk(old_folder)) as old:
            _set_up(old)
            for subject in subjects.values():
                old.spawn(partial(_act, old, subject))
            old.faulty = True
            backup_at = old.advance(dice.uniform(20, 0.6 * BUSY_SECONDS))
            back_up(disk, backup)
            saved = _rows(old)
            stopped_at = old.advance(dice.uniform(60, 0.6 * BUSY_SECONDS))
            heard = _heard(old)
        _copy(dice, backup, old_folder, new_folder, after(stopped_at, MAX_SKEW_SECONDS))
        # Clocks that disagree can put an erasure before what was written just ahead of the backup.
        surely_later = after(backup_at, 2 * MAX_SKEW_SECONDS + 1)
        erased = [each for each in subjects.values() if each.accepted_after(surely_later, "erase")]
        _check_erased(erased, new_folder)
        with _world(-seed - 1, dice, Disk(new_folder)) as new:
            _check_all_was_copied(subjects, saved, _rows(new))
            new.advance(dice.choice([10, 100, 5000]), outage=True)
            new.faulty = True
            repeated = _repeat(new, dice, subjects, backup_at)
            _check_nothing_ran(saved, new)
            _finish(new, dice)
            _carry_on(new, dice, subjects)
            cases = _check_marks(saved, heard, new) + _check_ids(subjects, old, new)
            _check_all_has_ended(subjects, saved, new)
            cases += _check_holds(repeated, backup_at, new)
        _check_erased(erased, new_folder)
    in_backup = [each for each in erased if each.secret in json.dumps(saved)]
    return cases + Counter({"erased again": len(in_backup), "(faults)": (old.fired + new.fired).total()})


def _world(seed, dice, disk):
    options = {"fault_scale": dice.choice([0.1, 1]), "page_size": dice.choice([3, 100]), "retry_max_attempts": 3}
    world = FaultyWorld(seed, disk=disk, call_seconds=[0.004, 0.02], **options)
    world.endpoints = {f"https://{name}.example.com/hook": Endpoint(0.1, world.faulty_answer) for name in WEBHOOKS}
    return world


def _set_up(world):
    for name, on_unknown in WEBHOOKS.items():
        world.webhook(name, on_unknown=on_unknown)
    reports = {"destination": "retry", "on": ["unknown", "failed"]}
    world.put("/v1/destinations/sms", channel="sms", rate_per_second=5, reports=reports)
    hours = [{"days": "mon-sun", "from": "14:03", "to": "14:02"}]
    world.put("/v1/calendars/c", timezone="UTC", hours=hours)
    world.put("/v1/pools/dock", capacity=4)


# What callers do. They give absolute times, as docs/operating/restore.md tells them to when they repeat a request.


def _at(seconds):
    return stamp(after(START, seconds))


def _plan(dice):
    for n, plan in enumerate([_reminder] * 5 + [_timer, _hold] * 3 + [_rule] * 2):
        subject = Subject(f"s{n}", dice.choice(["retry", "hold", "sms", "sms"]))
        if n == 0:
            subject.destination = "leaving"
        times = sorted(dice.uniform(0, BUSY_SECONDS) for _ in range(3))
        plan(dice, subject, [dice.choice([0, 0, times[0]]), *times[1:]])
        if n == 0:
            subject.ask(times[-1], "/v1/destinations/leaving/erase")
        elif verb := dice.choice([None, None, None, "erase", "erase", "cancel"]):
            subject.ask(times[-1], f"/v1/subjects/{verb}", subject=subject.name)
        yield subject


def _content(dice, subject):
    """Return what to send. A text names its subject and its due time, so that two alike are the same event."""
    text = {"recipient": "+447700900123", "message": {"text": f"{subject.secret} {subject.name} {{{{due_at}}}}"}}
    content = {"destination": subject.destination, "subject": subject.name}
    content["payload"] = {subject.secret: "x" * dice.choice([0, 1500])}
    if dice.random() < 0.2:
        content["window"] = {"calendar": "c"}
    if subject.destination == "sms":
        return content | text
    return content | ({"fallback": {"destination": "sms", **text}} if dice.random() < 0.5 else {})


def _later(dice, seconds):
    return round(seconds) + dice.randint(20, 200)


def _reminder(dice, subject, times):
    due_at = _at(_later(dice, times[0]))
    subject.ask(times[0], "/v1/reminders", key=subject.name, due_at=due_at, **_content(dice, subject))
    if dice.random() < 0.2:
        subject.ask(times[1], "/v1/reminders/cancel", key=subject.name)
    elif subject.destination == "retry":
        subject.ask(times[1], "/v1/reminders/replay", key=subject.name, destination="retry")


def _timer(dice, subject, times):
    path, content = f"/v1/timers/{subject.name}", _content(dice, subject)
    steps = [{"name": "before", "offset_seconds": -15}, {"name": "due"}]
    first = _later(dice, times[0])
    subject.ask(times[0], path, "PUT", at=_at(first), steps=steps, sequence=1, **content)
    if verb := dice.choice([None, None, None, "cancel", "pause"]):
        subject.ask(times[1], f"{path}/{verb}", sequence=2)
    else:
        moved = dice.choice([first, max(first, _later(dice, times[1])) + 16])
        subject.ask(times[1], path, "PUT", at=_at(moved), steps=steps, sequence=2, **content | {"event_type": "moved"})


def _hold(dice, subject, times):
    path, end = f"/v1/reservations/{subject.name}", _later(dice, times[0])
    fields = {"expires_at": _at(end), "remind_before_seconds": [15], "notify_on": dice.choice([[], ["confirmed"]])}
    fields |= {"items": [{"pool": "dock", "quantity": dice.randint(1, 2)}], "expiry_destination": "retry"}
    subject.ask(times[0], "/v1/reservations", id=subject.name, **fields, **_content(dice, subject))
    soon, later = dice.uniform(times[0], end), _at(end + dice.randint(1, 400))
    match dice.choice(["extend", "patch", "adjust"]):
        case "extend":
            subject.ask(soon, f"{path}/extend", expires_at=later)
        case "patch":
            subject.ask(soon, path, "PATCH", expires_at=later, items=[{"pool": "dock", "quantity": 1}])
        case "adjust":
            subject.ask(soon, "/v1/pools/dock/adjust", key=subject.name, by=1)
    if verb := dice.choice([None, None, "confirm", "confirm", "cancel"]):
        subject.ask(dice.uniform(soon, end), f"{path}/{verb}")


def _rule(dice, subject, times):
    path = f"/v1/rules/{subject.name}"
    schedule = {"every_seconds": 90, "starts_at": _at(dice.randint(1, 59)), "ends_at": _at(2 * BUSY_SECONDS)}
    catch_up = dice.choice(["all", "latest", "skip"])
    subject.ask(times[0], path, "PUT", schedule=schedule, catch_up=catch_up, **_content(dice, subject))
    if dice.random() < 0.2:
        subject.ask(times[1], f"{path}/pause")


def _ask(world, method, path, body):
    """Make a request through its last page, with retries. Say whether it was accepted."""
    failures = 0
    while failures < TRIES:
        reply = world.call(method, path, body)
        if reply is None or reply.status == 503:
            failures += 1
        elif reply.get("next_cursor"):
            body = body | {"cursor": reply["next_cursor"]}
        else:
            assert reply.status in (200, 201, 202, 404, 409) or "now" in reply["detail"], (path, reply)
            return reply.status < 300
    return False


def _act(world, subject):
    for seconds, *request in subject.requests:
        world.clock.sleep_until(after(START, seconds))
        if _ask(world, *request):
            subject.accepted.append((world.now, *request))


# The restore


def _copy(dice, backup, old, new, ran_until):
    """Copy the backup in small pages. The first run dies at some write of its progress."""
    put, puts_left = storage.FolderStorage.put, iter(range(dice.randint(0, 5)))

    def put_or_die(self, row):
        if next(puts_left, None) is None:
            raise Killed
        put(self, row)

    run = partial(copy_folder, backup, new, "--erasures-from", old, "--ran-until", stamp(ran_until))
    with mock.patch.object(storage, "PAGE_ROWS", 15):
        with mock.patch.object(storage.FolderStorage, "put", put_or_die), suppress(Killed):
            run()
        run()


def _repeat(world, dice, subjects, backup_at):
    """Have most callers repeat their requests. Return the subjects for which all were accepted again."""
    repeated = []
    for subject in subjects.values():
        if not subject.was_asked("erase") and dice.random() < 0.8:
            answers = [_ask(world, *request) for _, *request in subject.accepted_after(backup_at)]
            repeated += [subject] if all(answers) else []
    world.advance(70)
    return repeated


def _finish(world, dice):
    """Stop the finish after a few pages, wait, and then run it to its end."""
    cursor = None
    for _ in range(dice.randint(1, 2)):  # it has at least three
        reply = world.post("/v1/restore/finish", limit=dice.choice([1, 3, 100]), cursor=cursor)
        cursor = (reply or {}).get("next_cursor")
    world.advance(70)
    assert not _heard(world), "something was sent before the finish"
    assert any(_ask(world, "POST", "/v1/restore/finish", {"limit": 5}) for _ in range(50)), "the finish never ends"


def _carry_on(world, dice, subjects):
    """Make new events under the old names, do what the manual leaves to an operator, and let it all settle."""
    world.advance(70)
    for subject in (each for each in subjects.values() if not each.was_asked("erase")):
        _, method, path, body = subject.requests[0]
        soon = stamp(after(world.now, 500))
        if "/timers/" in path:
            _ask(world, method, path, body | {"at": soon, "sequence": 3})
        elif "/reservations" in path:
            _ask(world, "PATCH", f"{path}/{subject.name}", {"expires_at": soon})
        elif "/rules/" in path and subject.destination == "retry":
            _ask(world, "POST", f"{path}/backfill", {"since": _at(0), "until": _at(BUSY_SECONDS)})
    for row in _rows(world).values():
        if row.get("s") == "unknown" and dice.random() < 0.5:
            _ask(world, "POST", "/v1/reminders/resolve", {"key": row["k"], "state": "failed", "note": "not in the log"})
    world.advance(70)
    world.faulty = False
    world.advance(3600)


# The checks


def _rows(world):
    return {f"{row['pk']} {row['sk']}": row for row in world.emulator.rows()}


def _reminders(rows):
    return {key: row for key, row in rows.items() if key.startswith("reminder#") and key.endswith(" main")}


def _requests(world):
    return [request for endpoint in world.endpoints.values() for request in endpoint.requests]


def _texts(world):
    return [("sms", *_subject_and_time(entry["text"])) for entry in world.emulator.outbox]


def _subject_and_time(text):
    _, subject, due_at = text.split(" ", 2)
    return subject, datetime.fromisoformat(due_at)


def _heard(world):
    """Return the ids that receivers have heard, and each event's destination, subject and due time."""
    events = [request.event for request in _requests(world) if "reminder" not in request.event["data"]]
    named = [(each["data"]["destination"], each["data"]["subject"], each["timestamp"]) for each in events]
    by_name = [(*names, datetime.fromisoformat(at)) for *names, at in named]
    return {*(request.id for request in _requests(world)), *by_name, *_texts(world)}


def _check_erased(erased, folder):
    with closing(Disk(folder)):  # this moves what the journal still has into the file
        pass
    stored = (folder / FILE).read_bytes()
    assert not [each.name for each in erased if each.secret.encode() in stored], "erased content is back"


def _check_all_was_copied(subjects, saved, copied):
    kept = ("reminder#", "reservation#", "rule#", "timer#", "pool#", "calendar#", "replay#", "audit", "lanes")
    for key, row in saved.items():
        subject = subjects.get(saved.get(f"{row['pk']} main", {}).get("su"))
        if subject and subject.was_asked("erase"):
            assert key in copied or row["sk"] == "content", row
        elif key.startswith(kept):
            if row.get("s") == "pending" and row["op"] != row["da"]:  # its wait for a window is worked out again
                row = {name: value for name, value in row.items() if name not in ("op", "na", "wa")}
            assert row.items() <= copied.get(key, {}).items(), row


def _check_nothing_ran(saved, world):
    assert not _heard(world), "something was sent before the finish"
    for key, row in _rows(world).items():
        assert row.get("s") != "expired" or saved.get(key, {}).get("s") == "expired", ("it expired", row)
        assert "ri" not in row or key in saved, ("a rule ran", row)


def _check_marks(saved, heard, new):
    cases = Counter()
    for key, row in _reminders(_rows(new)).items():
        before = saved.get(key, {"n": 0})
        was_sent, is_parked = int(row["n"]) > int(before["n"]), row["s"] == "unknown" or row.get("r") == "resolved"
        event = None if "ro" in row else (row["d"], row.get("su"), from_millis(int(row["da"])))
        if (was_sent or is_parked) and {row["pk"].partition("#")[2], event} & heard:
            assert row.get("ms"), ("the old stack sent it, and it is not marked", row)
            cases["sent again" if was_sent else "parked"] += 1
    texts = Counter(_texts(new))
    assert not [text for text, count in texts.items() if count > 1 or text in heard], "a text went twice"
    return cases


def _check_ids(subjects, old, new):
    """Check that an id stands for one event. A hold's notice and an erased event can differ only in their details."""
    bodies = {}
    for request in [*_requests(old), *_requests(new)]:
        event, data = request.event, request.event["data"]
        is_notice = data["reservation"] and event["type"] != "reservation.expiring"
        may_differ = is_notice or subjects[data["subject"]].was_asked("erase")
        body = (event["type"], data["key"], is_notice or event["timestamp"]) if may_differ else request.body
        assert bodies.setdefault(request.id, body) == body, ("one id has two events", bodies[request.id], body)
    return Counter({"a new revision": sum("/10000000" in request.key for request in _requests(new))})


def _is_late_warning(row):
    warned_of = row.get("la") or row.get("ta") or row.get("xa")
    return row.get("r") == "too_late" and warned_of and int(row["da"]) < int(warned_of) <= int(row["ea"])


def _check_all_has_ended(subjects, saved, new):
    rows, heard = _rows(new), _heard(new)
    assert not [row for row in rows.values() if row.get("s") in (*OPEN, "held")], "work is stuck"
    for key, before in _reminders(saved).items():
        row, subject = rows[key], subjects[before["su"]]
        if before["s"] in OPEN:
            event = row["d"], row["su"], from_millis(int(row["da"]))
            has_reason = {
                "delivered": {row["pk"].partition("#")[2], event} & heard or "rp" in row,
                "cancelled": subject.was_asked(("cancel", "erase")),
                "suppressed": row.keys() & {"hi", "ti", "ri"},
                "failed": int(row["n"]) > int(before["n"]) or row.get("r") == "resolved" or _is_late_warning(row),
                "unknown": row.get("ms") and row["d"] in ("hold", "sms"),
            }
            assert has_reason[row["s"]], ("it was lost", before, row)


def _check_holds(repeated, backup_at, new):
    rows, counts = _rows(new), Counter()
    for key, row in rows.items():
        if key.startswith("reservation#") and "it" in row:
            counts[row["s"]] += sum(quantity for _, quantity, _ in json.loads(row["it"]))
    pool = new.get("/v1/pools/dock/check")
    assert (pool["agrees"], pool["held"], pool["confirmed"]) == (True, 0, counts["confirmed"]), (pool, counts)
    assert pool["available"] == pool["capacity"] - counts["confirmed"] >= 0, pool
    paid = [each for each in repeated if each.accepted_after(backup_at, "confirm")]
    assert {rows[f"reservation#{each.name} main"]["s"] for each in paid} <= {"confirmed"}, "a paid hold was lost"
    return Counter({"confirmed again": len(paid)})


# The comparison with a stack that never stopped. It has no faults, so the two must agree exactly.

HOUR = 3600
BACKUP_AT, STOPPED_AT, REPEATED_AT, END_AT = 60, 600, 3 * HOUR + 600, 7 * HOUR


def _compare(seed):
    """Repeat every kind of request hours later. Return how often each of the finish's actions was met."""
    dice = Random(f"repeats {seed}")
    requests = sorted(_script(dice), key=lambda each: each[0])
    with World(seed=seed) as never_stopped:
        _run(_equipped(never_stopped), requests, END_AT)
        expected, left = _told(never_stopped), _left(never_stopped)
    with TemporaryDirectory() as folder:
        old_folder, backup, new_folder = (Path(folder, name) for name in ("old", "backup", "new"))
        lost = [each for each in requests if each[0] > BACKUP_AT]
        with World(seed=seed, disk=(disk := Disk(old_folder))) as old:
            _run(_equipped(old), requests[: len(requests) - len(lost)], BACKUP_AT)
            back_up(disk, backup)
            _run(old, lost, STOPPED_AT)
        copy_folder(backup, new_folder, "--erasures-from", old_folder, "--ran-until", _at(STOPPED_AT))
        with World(seed=-seed - 1, disk=Disk(new_folder)) as new:
            new.endpoints = {url: Endpoint() for url in old.endpoints}
            new.advance(REPEATED_AT - new.seconds_since_start(new.now), outage=True)
            _run(new, lost, REPEATED_AT + 70)
            listed = finish(new, dry_run=True)
            assert finish(new) == listed, "the dry run differs"
            _run(new, [], END_AT)
            told = _told(old) | _told(new)
            assert told == expected, ("lost", sorted(expected - told), "extra", sorted(told - expected))
            assert _left(new) == left, (_left(new), left)
            marked = {row["k"] for row in _reminders(_rows(new)).values() if row.get("ms")}
            assert marked == {key for key, action in listed.items() if action == "resend"}, (marked, listed)
    return Counter(" ".join(listed.values()).split())


def _equipped(world):
    world.webhook("retry")
    world.put("/v1/calendars/evening", timezone="UTC", hours=[{"days": "mon-sun", "from": "19:00", "to": "23:00"}])
    world.put("/v1/calendars/days", timezone="UTC")
    world.put("/v1/pools/dock", capacity=20)
    return world


def _run(world, requests, until):
    for seconds, method, path, body in requests:
        world.advance(max(0, seconds - world.seconds_since_start(world.now)))
        reply = world.call(method, path, body)
        assert reply.status < 300 or reply.status == 409, (method, path, body, reply)
    world.advance(until - world.seconds_since_start(world.now))


def _told(world):
    """Return the events that were sent. A notice of a request has the time of that request, which is left out."""
    events = (request.event for request in _requests(world))
    return {
        (each["data"]["subject"], each["type"], each["type"].endswith("confirmed") or each["timestamp"])
        for each in events
    }


def _left(world):
    holds = {key: row["s"] for key, row in _rows(world).items() if key.startswith("reservation#") and "s" in row}
    return holds, world.get("/v1/pools/dock")["available"]


def _script(dice):
    """Yield requests with their times. Each warning's deadline comes after the finish, or it would be too late."""
    for n, plan in enumerate([_reminder_script, _hold_script, *[_timer_script, _rule_script] * 2] * 2):
        subject = Subject(f"s{n}", "retry")
        content = {"destination": "retry", "subject": subject.name}
        if dice.random() < 0.3:
            content["window"] = {"calendar": "evening"}
        times = [dice.choice([0, 100]), *sorted(dice.sample(range(110, 400), 3))]
        plan(dice, subject, content, times)
        yield from subject.requests
    if dice.random() < 0.5:
        yield 300, "PUT", "/v1/calendars/days", {"timezone": "UTC", "closed": [_at(0)[:10]]}


def _reminder_script(dice, subject, content, times):
    due_at = _at(dice.choice([500, HOUR, 4 * HOUR]))
    subject.ask(times[0], "/v1/reminders", key=subject.name, due_at=due_at, **content)
    if dice.random() < 0.3:
        subject.ask(times[1], "/v1/reminders/cancel", key=subject.name)


def _hold_script(dice, subject, content, times):
    path, end = f"/v1/reservations/{subject.name}", dice.choice([500, HOUR, 6 * HOUR])
    fields = {"remind_before_seconds": [5 * HOUR] * (end > HOUR), "notify_on": ["confirmed"]}
    items = [{"pool": "dock", "quantity": 1}]
    subject.ask(times[0], "/v1/reservations", id=subject.name, expires_at=_at(end), items=items, **fields, **content)
    dice.choice(
        [
            partial(subject.ask, times[1], f"{path}/extend", expires_at=_at(end + 60)),
            partial(subject.ask, times[1], path, "PATCH", expires_at=_at(end - 60)),
            partial(subject.ask, times[1], "/v1/pools/dock/adjust", key=subject.name, by=-1),
        ]
    )()
    for at, verb in zip(
        times[2:], dice.choice([[], [], ["cancel"], ["confirm"], ["confirm", "release"]]), strict=False
    ):
        subject.ask(at, f"{path}/{verb}")


def _timer_script(dice, subject, content, times):
    path = f"/v1/timers/{subject.name}"
    end, first = dice.choice([(6 * HOUR, -5 * HOUR), (HOUR, 600)])
    steps = [{"name": "first", "offset_seconds": first}, {"name": "due"}]
    when = dice.choice([{"at": _at(end)}, {"started_at": _at(0), "delay_seconds": end}])
    subject.ask(times[0], path, "PUT", steps=steps, **when, **content)
    match dice.choice(["none", "put", "move", "pause", "pause and resume", "cancel", "cancel and put"]).split(" and "):
        case ["put"]:
            subject.ask(times[1], path, "PUT", steps=steps, at=_at(end + 900), **content)
        case ["move"]:
            subject.ask(times[1], f"{path}/move", at=_at(end + 900))
        case ["cancel", "put"]:
            subject.ask(times[1], f"{path}/cancel")
            subject.ask(times[2], path, "PUT", steps=steps, **when, **content)
        case verbs if verbs != ["none"]:
            for at, verb in zip(times[1:], verbs, strict=False):
                subject.ask(at, f"{path}/{verb}", at=_at(at))


def _rule_script(dice, subject, content, times):
    path = f"/v1/rules/{subject.name}"
    hourly, once = {"cron": "0 * * * *"}, {"rrule": "FREQ=DAILY;COUNT=1", "starts_at": _at(HOUR)}
    schedules = [hourly, once, hourly | {"calendar": "days"}, {"every_seconds": HOUR - 500, "starts_at": _at(500)}]
    put = partial(subject.ask, catch_up="all", **content)
    put(times[0], path, "PUT", schedule=(first := dice.choice(schedules)))
    match dice.choice(["none", "edit", "pause", "resume", "skip", "delete", "put again"]):
        case "edit":
            put(times[1], path, "PUT", schedule=dice.choice(schedules))
        case "skip" if "calendar" not in first:
            subject.ask(times[1], f"{path}/skip", at=_at(HOUR))
        case "pause" | "resume" as last:
            subject.ask(times[1], f"{path}/pause")
            subject.ask(times[2], f"{path}/{last}")
        case "delete" | "put again" as last:
            subject.ask(times[1], path, "DELETE")
            if last != "delete":
                put(times[2], path, "PUT", schedule=first)
