"""Holds the record of a timers' history against `timer_model`. It knows the stored format, and no product code.

A request takes effect in the transaction that writes its timer's row, so the record gives the order of those that
overlap. One that wrote nothing must be explained by some state that its timer had while it was under way.
"""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import product

from tests.simulation import checkers, endings
from tests.simulation.checkers import millis
from tests.simulation.timer_model import DAY, FOREVER, SECOND, Timer, answer, instant

CONTENT_DAYS = 1
OUTCOME_DAYS = 2
OPEN = ("pending", "queued", "sending")
WITHDRAWN = ("timer_changed", "timer_paused", "timer_cancelled")


@dataclass
class Commit:
    """The writes of one transaction, and the request that made it, if one did."""

    writes: list
    asked: object


@dataclass
class Look:
    """A read of a timer while the clock stood still."""

    at: datetime
    name: str
    reply: dict
    closed: frozenset  # the minutes of the day that the calendar then closed


@dataclass(eq=False)
class Reminder:
    """A step's reminder or its fallback, as last written."""

    row: dict
    event: "Event"
    made_at: datetime
    written_at: datetime
    attempted_until: float = 0  # when its last attempt ended

    @property
    def is_open(self):
        return self.row["s"] in OPEN

    @property
    def is_fallback(self):
        return "ff" in self.row

    @property
    def is_spent(self):
        """Say whether it has ended for a reason of its own, or may have arrived."""
        return "ms" in self.row or not (self.is_open or self.row.get("r") in WITHDRAWN)

    def may_have_arrived_since(self, since):
        return "ms" in self.row or self.attempted_until >= since


@dataclass(eq=False)
class Event:
    """What a step has to tell once. A change that does not make the step a new one carries it over."""

    step: str
    due: int
    is_owed: bool = False  # or else it is a warning that was set too late
    earlier: list = field(default_factory=list)  # its step's events, newest first, on a timer with started_at
    reminders: list = field(default_factory=list)  # without their fallbacks
    under_way_since: float = FOREVER

    @property
    def is_spent(self):
        return any(each.is_spent for each in self.reminders)

    @property
    def is_sent(self):
        """Say whether it is spent, or has an attempt in flight."""
        return self.is_spent or any(each.attempted_until == FOREVER for each in self.reminders)

    @property
    def is_under_way(self):
        return self.is_sent or any(each.is_open and int(each.row["n"]) for each in self.reminders)


@dataclass(frozen=True)
class Stored:
    """A timer, and the times from which it may lose its content and be forgotten."""

    timer: Timer = field(default_factory=Timer)
    content_until: float = FOREVER
    kept_until: float = FOREVER
    events: dict = field(default_factory=dict, repr=False)  # by step

    def is_left_alone_by(self, timer, until):
        """Say whether `timer` is the same, apart from the times of steps that were under way by `until`."""
        own = self.timer
        if replace(timer, closed=own.closed).appearance() != own.appearance():
            return False
        waiting = [name for name, event in self.events.items() if event.under_way_since > until]
        has_same_times = timer.at() == own.at() and all(timer.due(name) == own.due(name) for name in waiting)
        return has_same_times and timer.sequence == own.sequence

    def forms(self, now):
        """Return each form in which a request may find it, and whether it then has its content."""
        may_end = not self.timer.is_paused
        forms = [(self.timer, True)] + [(self.timer, False)] * (may_end and now >= self.content_until)
        return forms + [(Timer(), True)] * (may_end and now >= self.kept_until)


def _during(periods, asked):
    """Return the values that held at some time during a request. `periods` has each value with its beginning."""
    began, ended = millis(asked.began_at), millis(asked.ended_at)
    ends = [since for since, _ in periods[1:]] + [FOREVER]
    return [value for (since, value), until in zip(periods, ends, strict=True) if since <= ended and began <= until]


def _verb(asked):
    return "put" if asked.method == "PUT" else asked.path.rpartition("/")[2]


def _told(asked):
    return "ok" if asked.reply.status < 300 else "invalid" if asked.reply.status == 422 else asked.reply["code"]


def _row_agrees(row, timer):
    state = "paused" if timer.is_paused else "set" if timer.is_set else "cancelled"
    stored = (row["s"].replace("done", "set"), row.get("sq"), row.get("ta"))
    expected = (timer.sequence, timer.at() if timer.fields else None)
    return stored == (state, *(None if each is None else str(each) for each in expected))


def _likeness(timer, old, row):
    """Count the new times that a timer shares with its row. They show which side of a calendar edit a request read."""
    kept_keys = {step["key"] for step in json.loads(old.get("st", "[]"))} - {None}
    dues = {step["name"]: step["due"] for step in json.loads(row["st"]) if step["key"] not in kept_keys}
    length = round(json.loads(row["cd"])[1] * SECOND) if "cd" in row else 0
    return (timer.length == length) + sum(timer.due(name) == dues.get(name) for name in timer.steps)


def _is_too_late(timer, step, now):
    return timer.is_running and step in timer.steps and timer.offset(step) < 0 and timer.at() <= now


def _outlived(row, end):
    """Say whether a warning's row was written after the end that it was made to warn of."""
    return int(row["da"]) < int(row[end]) <= int(row["ua"])


class Follower:
    """Follows one timer through the record, and raises where the product and the model part."""

    def __init__(self, name, calendars, cases):
        self.name, self.calendars, self.cases = name, calendars, cases
        self.states = [(0, Stored())]
        self.events = {}  # by step
        self.removed = {}  # with started_at, the last event of each step that it no longer has
        self.all_events = []
        self.reminders = {}  # by pk, which another can take once its outcome has gone
        self.applied = set()  # the requests that wrote its row
        self.changed_since = 0  # when the request that last changed it began

    @property
    def stored(self):
        return self.states[-1][1]

    @property
    def timer(self):
        return self.stored.timer

    def take_commit(self, commit):
        own = [write for write in commit.writes if write.after["pk"] == f"timer#{self.name}"]
        before = self.timer
        if own and commit.asked:
            self._take_request(commit.asked, *own)
        steps = [write for write in commit.writes if write.after.get("ti") == self.name]
        for write in steps:
            self._take_reminder(write, before)
        if own or steps:
            self._check_no_step_is_lost(commit.writes[0])

    def _take_request(self, asked, write):
        assert asked not in self.applied, ("a request was applied twice", asked)
        self.applied.add(asked)
        old, row, verb = write.before, write.after, _verb(asked)
        is_revised = any(old.get(name) != row[name] for name in ("rv", "ua"))
        now = int(row["ua"]) if is_revised else millis(write.writer_at)
        forms = self.stored.forms(millis(write.writer_at))
        if old.get("ca") != row["ca"]:
            assert (Timer(), True) in forms, ("it was forgotten too soon", write.at, self.stored)
            assert not any(each.is_open for each in self.reminders.values()), ("it was forgotten while open", write.at)
            self.cases["a timer was forgotten and set again"] += bool(self.events)
            forms, self.events, self.removed = [(Timer(), True)], {}, {}
        before = forms[0][0]
        answers = [
            answer(before, verb, asked.body, now=now, closed=closed, has_content=has_content)
            for (timer, has_content), closed in product(forms, _during(self.calendars, asked))
            if timer == before
        ]
        fitting = [timer for told, timer in answers if told == "ok" and _row_agrees(row, timer)]
        fitting = [each for each in fitting if is_revised == (each.appearance() != before.appearance())] or fitting
        assert fitting, ("the model does not come to this row", asked, row, before, answers)
        timer = max(fitting, key=lambda each: _likeness(each, old, row))
        is_changed = timer.appearance() != before.appearance()
        content_until = now + CONTENT_DAYS * DAY if is_revised and timer.is_set else self.stored.content_until
        kept_until = now + OUTCOME_DAYS * DAY if timer != before else self.stored.kept_until
        self.states.append((millis(write.at), Stored(timer, content_until, kept_until)))
        self.cases[f"{verb}: {'changed' if is_changed else 'only the sequence'}"] += 1
        if is_changed and timer.is_set:
            self.changed_since = millis(asked.began_at)
            is_same_put = verb == "put" and replace(before, closed=timer.closed).appearance() == timer.appearance()
            self.cases["the same put moved a step after a calendar edit"] += is_same_put
            known = self.removed | self.events if timer.started_at else {}
            self.events = {name: self._event_after(name, before, verb, now) for name in timer.steps}
            self.removed = {name: event for name, event in known.items() if name not in timer.steps}
        self.stored.events.update(self.events)

    def _event_after(self, name, before, verb, now):
        """Return the event that a step stands for after a change: the one that it had, an earlier one or a new one."""
        timer, event = self.timer, self.events.get(name)
        due, now = timer.due(name), timer.stopped_at(now)
        has_same_terms = (timer.start, timer.length) == (before.start, before.length)
        is_recount = event and before.offset(name) == timer.offset(name)
        is_recount = is_recount and (verb in ("pause", "resume") or has_same_terms or timer.at() == before.at())
        must_not_repeat = timer.started_at and due <= now
        if not (event and (event.due == due or is_recount or (must_not_repeat and event.is_under_way))):
            last = event or self.removed.get(name)
            event = Event(name, due, earlier=[last, *last.earlier] if last else [])
            self.all_events.append(event)
        if not timer.started_at:
            event.earlier = []
        if event.is_sent or (event.is_under_way and timer.is_running):  # a pause withdraws one between attempts
            self.cases["a step that was under way outlived a change"] += 1
            return event
        event.due, event.is_owed = due, event.is_owed and before.is_set
        sent = [each for each in event.earlier if each.is_spent] or [each for each in event.earlier if each.is_sent]
        if must_not_repeat and not event.is_owed and sent:
            self.cases["a step that was sent moved away and back into the past"] += 1
            sent[0].due = due
            return sent[0]
        if before.started_at not in (None, timer.started_at):  # what was sent belongs to the earlier start
            event.earlier = []
        is_sent_late = timer.steps[name].get("if_past") == "send" and now < timer.at()
        event.is_owed = event.is_owed or timer.offset(name) >= 0 or due >= now or is_sent_late
        self.cases["a warning was set after its time"] += timer.offset(name) < 0 and due < now and is_sent_late
        return event

    def _take_reminder(self, write, timer_before):
        old, row, now = write.before, write.after, millis(write.writer_at)
        if old.get("ca") != row["ca"]:
            self.reminders[row["pk"]] = self._new_reminder(write)
        reminder = self.reminders[row["pk"]]
        reminder.row, reminder.written_at = row, write.at
        if int(row["n"]) or reminder.is_spent:
            reminder.event.under_way_since = min(reminder.event.under_way_since, millis(write.at))
        is_current = self.timer.is_set and self.events.get(row["ts"]) is reminder.event
        is_too_late = is_current and _is_too_late(self.timer, row["ts"], now)
        if int(row["n"]) > int(old.get("n", 0)):
            assert is_current, ("a step started that its timer no longer has", write.at, row)
            may_go_on = reminder.is_fallback or reminder.may_have_arrived_since(self.changed_since)
            assert self.timer.is_running or may_go_on, ("a step started while its timer was paused", write.at, row)
            is_after_at = is_too_late and self.timer.at() <= int(row["ua"])
            assert not is_after_at, ("a warning started after its timer's time", write.at, row)
            reminder.attempted_until = FOREVER
            kind = "fallback" if reminder.is_fallback else "warning"
            self.cases[f"a timer's {kind} outlived the time that it warned of"] += _outlived(row, "ta")
        elif reminder.attempted_until == FOREVER and "ao" not in row:
            reminder.attempted_until = millis(write.at)
        if row["s"] != old.get("s") and (row["s"] == "suppressed" or row.get("r") == "too_late"):
            self.cases[f"{row['s']} as {row['r']}" + " between attempts" * bool(int(row["n"]))] += 1
            if row["r"] == "too_late":
                # If its time passed before a caller's change, the change ends it as too late.
                was_too_late = row["s"] == "failed" and _is_too_late(timer_before, row["ts"], now)
                is_right = is_too_late or was_too_late or not is_current
                assert is_right, ("a step was dropped before it was too late", write.at, row)

    def _new_reminder(self, write):
        row = write.after
        if "ff" in row:
            return Reminder(row, self.reminders[f"reminder#{json.loads(row['ff'])['id']}"].event, write.at, write.at)
        event = self.events[row["ts"]]
        assert self.timer.is_running and event.is_owed, ("a step was made that is not owed", write.at, row)
        assert not event.is_spent, ("a step was made again", write.at, row)
        was_purged = any(float(each.row.get("ttl", FOREVER)) * SECOND < int(row["ca"]) for each in event.reminders[-1:])
        self.cases["a step was made again after its withdrawn reminder was purged"] += was_purged
        event.reminders.append(Reminder(row, event, write.at, write.at))
        return event.reminders[-1]

    def _check_no_step_is_lost(self, write):
        for name, event in self.events.items() if self.timer.is_running else ():
            waiting = [each.row for each in event.reminders if each.is_open]
            assert waiting or event.is_sent or not event.is_owed, ("a step was lost", self.name, name, write.at)
            for row in waiting if not event.is_under_way else ():
                is_sent_late = self.timer.steps[name].get("if_past") == "send" and event.due < int(row["ca"])
                allowed = {event.due, int(row["ca"])} if is_sent_late else {event.due}
                assert int(row["da"]) in allowed, ("a step waits for the wrong time", write.at, event.due, row)

    def take_look(self, look):
        timer, reply, now = self.timer, look.reply, millis(look.at)
        if reply.status == 404:
            assert (Timer(), True) in self.stored.forms(now), ("it was forgotten too soon", look.at, self.stored)
            return
        assert reply["sequence"] == timer.sequence, (look, timer)
        if not timer.is_set:
            assert reply["state"] == "cancelled", (look, timer)
            return
        assert reply["state"] in (["paused"] if timer.is_paused else ["set", "done"]), (look, timer)
        today = timer.on(look.closed)
        shown = today if timer.is_paused else timer
        pauses = tuple((instant(p["from"]), instant(p["to"]) if p["to"] else FOREVER) for p in reply["pauses"])
        started_at = reply["started_at"] and instant(reply["started_at"])
        assert (pauses, started_at) == (timer.pauses, timer.started_at), (look, timer)
        assert instant(reply["at"]) == shown.at(now), (look, timer)
        assert round(reply["remaining_seconds"] * SECOND) == today.running_time(now, shown.at(now), now), (look, timer)
        for step in reply["steps"]:
            event = self.events[step["name"]]
            assert (step["state"] == "skipped") == (not event.is_owed), (look, timer)
            if timer.is_paused and event.is_owed and not any(each.attempted_until for each in event.reminders):
                expected = ("paused", shown.due(step["name"], now))
                assert event.is_sent or (step["state"], instant(step["due_at"])) == expected, (look, timer)

    def check_answer(self, asked):
        """Raise unless a request was applied, or was told what the model says of one that changes nothing."""
        told = _told(asked)
        if told == "ok" and asked in self.applied:
            return
        times = [millis(at) + round(asked.skew_seconds * SECOND) for at in (asked.began_at, asked.ended_at)]
        states = _during(self.states, asked)
        for stored, closed, now in product(states, _during(self.calendars, asked), times):
            for timer, has_content in stored.forms(now):
                said, after = answer(timer, _verb(asked), asked.body, now=now, closed=closed, has_content=has_content)
                if said == told and (after == timer or stored.is_left_alone_by(after, millis(asked.ended_at))):
                    self.cases[f"answered {told.replace('ok', 'unchanged')}"] += 1
                    is_old = now > stored.content_until + (OUTCOME_DAYS - CONTENT_DAYS) * DAY and timer.is_set
                    self.cases["a sequence outlived its timer's last change"] += is_old and told == "stale_sequence"
                    return
        raise AssertionError("the model does not give this answer", asked, states)

    def check_arrivals(self, requests):
        """Raise if a receiver accepted one event under two ids. Under `retry`, a 502 is taken at its word."""
        accepted = defaultdict(list)
        for request in requests:
            if request.accepted and request.status != 502:
                accepted[f"reminder#{request.id}"].append(request.at)
        for event in self.all_events:
            arrived = [
                each.row["k"]
                for each in event.reminders
                if any(each.made_at <= at <= each.written_at for at in accepted[each.row["pk"]])
            ]
            assert len(arrived) <= 1, ("a step arrived twice", arrived)
            self.cases["a step arrived"] += len(arrived)


def timers_follow_the_model(run, cases):
    world = run.world
    asked = [each for each in run.exchanges if each.path.startswith("/v1/timers/")]
    names = sorted({each.path.split("/")[3] for each in asked})
    followers = {name: Follower(name, world.calendars, cases) for name in names}
    for entry in world.record:
        if isinstance(entry, Look):
            followers[entry.name].take_look(entry)
        else:
            for follower in followers.values():
                follower.take_commit(entry)
    for each in asked:
        if each.reply is not None and each.reply.status < 500:
            followers[each.path.split("/")[3]].check_answer(each)
    for follower in followers.values():
        follower.check_arrivals(run.world.endpoints["https://desk.example.com/hook"].requests)


def a_holds_warning_is_kept_until_the_hold_ends(run, cases):
    warnings = [write.after for write in run.starts if write.after["t"] == "reservation.expiring"]
    cases["a hold's warning outlived the time that it warned of"] += sum(_outlived(row, "xa") for row in warnings)
    for write in run.writes:
        if write.after.get("r") == "reservation_not_held" and write.before["s"] != "suppressed":
            row, hold = write.after, write.others
            first_id = json.loads(row["ff"])["id"] if "ff" in row else row["pk"].partition("#")[2]
            is_listed = first_id in hold.get("li", ())
            assert hold["s"] != "held" or int(hold["xa"]) <= millis(write.writer_at) or not is_listed, write


def a_release_is_answered_by_the_state_of_its_hold(run, cases):
    for asked in run.exchanges:
        if not asked.path.endswith("/release") or asked.reply is None or asked.reply.status >= 500:
            continue
        pk = f"reservation#{asked.path.split('/')[3]}"
        rows = _during([(0, {}), *((millis(w.at), w.after) for w in run.writes if w.after["pk"] == pk)], asked)
        now = millis(asked.ended_at) + asked.skew_seconds * SECOND
        fits = {
            "ok": any(row.get("s") == "released" for row in rows),
            "reservation_not_confirmed": any(row.get("s") in ("held", "cancelled", "expired") for row in rows),
            "not_found": any(not row or int(row.get("ea", now)) + OUTCOME_DAYS * DAY <= now for row in rows),
        }
        assert fits[_told(asked)], (asked, rows)
    for write in run.writes:
        if (write.before.get("s"), write.after["s"]) == ("confirmed", "released"):
            cases["a booking was released" + " after it was archived" * ("ttl" in write.before)] += 1


def check(world, exchanges):
    """Raise if the history breaks a guarantee. Return how often each case came up."""
    run, cases = checkers.Run(world, exchanges), Counter()
    timers_follow_the_model(run, cases)
    a_holds_warning_is_kept_until_the_hold_ends(run, cases)
    a_release_is_answered_by_the_state_of_its_hold(run, cases)
    checkers.g6_a_hold_ends_once_and_an_expiry_has_one_notice(run)
    checkers.g14_a_pool_is_never_oversold_and_says_what_its_reservations_say(run)
    checkers.no_request_is_answered_500(run)
    for checker in endings.CHECKERS:
        checker(run)
    for row in run.last.values():
        assert row["s"] not in OPEN, ("a reminder was left open", row)
    return +cases
