"""Holds the record of a timers' history against the four rules for steps. It knows the stored format, and no code.

Requests about timers take no time, so the record orders them among the writes of the other functions. How each attempt
ended is taken from the record. What is owed, when, to whom and under which id is worked out from the rules.
"""

import json
from collections import Counter
from dataclasses import dataclass, field, replace

from tests.simulation import checkers, endings
from tests.simulation.checkers import millis
from tests.simulation.faults import Write
from tests.simulation.timer_model import DAY, FOREVER, MINUTE, SECOND, Timer, answer, instant

CONTENT_DAYS = 1
OUTCOME_DAYS = 2
OPEN = ("pending", "queued", "sending")
WITHDRAWN = ("timer_changed", "timer_paused", "timer_cancelled")
SLIP = 15 * MINUTE


@dataclass(eq=False)
class Event:
    """What a step has to tell once, under one webhook-id."""

    due: int
    is_owed: bool  # or else it is a warning that was set too late
    id: str | None = None  # from its first attempt on
    tried_at: int | None = None
    row: dict = field(default_factory=dict)  # its latest reminder, as last written
    is_falling_back: bool = False

    @property
    def is_open(self):
        return self.row.get("s") in OPEN

    @property
    def is_sent(self):
        return "ao" in self.row or bool(self.row and not self.is_open and not self.is_withdrawn)

    @property
    def is_withdrawn(self):
        return self.row["s"] == "suppressed" and self.row["r"] in WITHDRAWN

    @property
    def sent_at(self):
        return int(self.row.get("fa", self.row["ua"]))


def _during(periods, asked):
    """Return the values that held at some time during a request. `periods` has each value with its beginning."""
    began, ended = millis(asked.began_at), millis(asked.ended_at)
    ends = [since for since, _ in periods[1:]] + [FOREVER]
    return [value for (since, value), until in zip(periods, ends, strict=True) if since <= ended and began <= until]


def _told(asked):
    return "ok" if asked.reply.status < 300 else "invalid" if asked.reply.status == 422 else asked.reply["code"]


def _outlived(row, end):
    """Say whether a warning's row was written after the end that it was made to warn of."""
    return int(row["da"]) < int(row[end]) <= int(row["ua"])


class Follower:
    """Follows one timer through the record, and raises where the product and the rules part."""

    def __init__(self, cases):
        self.cases, self.timer, self.calendar = cases, Timer(), ()
        self.created_at, self.changed_at, self.set_at = None, 0, 0
        self.events = {}  # by step, oldest first. A step that is removed keeps them.
        self.terms = {}  # by step, the last timer that had it
        self.event_of = {}  # by the pk of a reminder
        self.attempts = []  # when each began, its webhook-id, and its recipient and payload

    def take_edit(self, calendar, now):
        self.calendar = calendar
        if self.timer.is_paused or any(self.events[name][-1].is_open for name in self.timer.steps):
            self._change(self.timer.on(calendar), "edit", now)  # it reaches only a timer that is open

    def take_request(self, asked):
        now, reply, verb = millis(asked.began_at), asked.reply, asked.verb
        if self.created_at and (reply.status == 404 or reply.get("created_at", self.created_at) != self.created_at):
            assert now >= self.changed_at + OUTCOME_DAYS * DAY and not self.timer.is_paused, ("forgotten early", asked)
            self.cases["a timer was forgotten and set again"] += verb == "put"
            self.timer, self.events, self.terms, self.created_at = Timer(), {}, {}, None
        self.created_at = reply.get("created_at", self.created_at)
        if verb == "get" or (_told(asked) == "content_purged" and now >= self.set_at + CONTENT_DAYS * DAY):
            return
        if reply.get("result", "unchanged") != "unchanged":
            self._catch_up(verb, now)
        told, timer = answer(self.timer, verb, asked.body, now=now, calendar=self.calendar)
        assert told == _told(asked), ("the model answers otherwise", told, asked, self.timer)
        self.cases[f"{verb}: {reply.get('result', told)}"] += 1
        if reply.get("result", "unchanged") != "unchanged":
            self.changed_at, self.set_at = now, self.set_at if verb == "cancel" else now
        self._change(timer, verb, now)

    def _catch_up(self, verb, now):
        """Apply the edits that a timer has missed since it ended. A move counts from the time that it shows."""
        timer = self.timer.on(self.calendar)
        if timer != self.timer:
            self.timer = timer.moved_to(self.timer.at(now), now) if verb == "move" else timer

    def _change(self, timer, verb, now):
        before, self.timer = self.timer, timer
        if replace(timer, sequence=None, numbered=None) == replace(before, sequence=None, numbered=None):
            return
        for name in timer.steps if timer.is_set else ():
            if verb == "edit" and all(
                (before.at(now), before.due(each, now)) == (timer.at(now), timer.due(each, now)) for each in timer.steps
            ):
                continue  # an edit that moves nothing changes nothing
            was = replace(self.terms.get(name, timer), pauses=timer.pauses).on(self.calendar)
            if "pauses" not in timer.put or timer.start != was.start or not before.is_set:
                was = self.terms.get(name, timer).on(self.calendar)
            times = [(each.at(now), each.due(name, now)) for each in (was, timer)]
            if before.put and name not in before.steps:
                times[0] = before.on(self.calendar).at(now), times[0][1]
            self._plan(name, now, is_moved=verb in ("put", "move") and times[0] != times[1], before=before, verb=verb)
            self.terms[name] = timer

    def _plan(self, name, now, *, is_moved, before, verb):
        timer, events = self.timer, self.events.setdefault(name, [])
        at, due, event = timer.at(now), timer.due(name, now), events[-1] if events else Event(0, is_owed=False)
        sends = [each for each in events if each.is_sent and each.sent_at >= timer.start]  # rule 1
        if event in sends and not is_moved:  # rule 2
            event.due = due  # in case it is tried again
            return
        is_waiting = event.is_owed and not event.is_sent and before.is_set and name in before.steps
        is_tried = event.tried_at and not event.is_sent and event.tried_at >= timer.start
        is_under_way = is_tried or (is_waiting and before.due(name, now) <= now and not event.tried_at)
        if sends and not is_tried and (is_moved or not is_waiting):  # its two exceptions
            is_slip = due < at and abs(at - int(sends[-1].row["ta"])) <= min(SLIP, at - due) and timer.content(name)[0]
            if is_slip or ("started_at" in timer.put and due <= now and not is_under_way):
                self.cases["a slip was no news" if is_slip else "a sent step moved into the past"] += 1
                sends[-1].due = due
                events.append(sends[-1])
                return
        is_carried = is_waiting and not is_moved and not event.tried_at
        goes_late = timer.steps[name].get("if_past") == "send" or is_under_way or is_carried or event.is_falling_back
        is_owed = bool(due >= min(at, now) or (goes_late and now < at))
        if not is_owed and sends and "ao" in sends[-1].row:  # `if_past` never drops an open reminder
            sends[-1].due = due
            events.append(sends[-1])
        elif is_tried and not (is_moved and due > now):
            self.cases[f"a step kept its id through a {verb}"] += 1  # rule 3
            event.due, event.is_owed = due, is_owed
        elif is_carried:
            event.due, event.is_owed = due, is_owed
        else:
            self.cases["a step that was sent goes again"] += event.is_sent and is_owed
            events.append(Event(due, is_owed))

    def take_write(self, write):
        old, row, name, now = write.before, write.after, write.after["ts"], millis(write.writer_at)
        if "ff" in row:
            self.cases["a step's fallback was made"] += not old
            self.event_of[f"reminder#{json.loads(row['ff'])['id']}"].is_falling_back = row["s"] in OPEN
            return
        current = self.events.get(name, [None])[-1] if self.timer.is_set and name in self.timer.steps else None
        if old.get("ca") != row["ca"]:
            assert self.timer.is_running and current and current.is_owed, ("not owed", name, write.at, current)
            assert not current.is_sent, ("a step was made again", name, write.at, current)
            self.event_of[row["pk"]], current.row = current, row
        event = self.event_of[row["pk"]]
        if not event.is_open or int(row["tv"]) >= int(event.row["tv"]):
            event.row = row if row["s"] in OPEN or row["pk"] == event.row["pk"] else event.row
        event.is_owed |= (old.get("s"), row["s"]) == ("failed", "pending")  # an operator has retried it
        if int(row["n"]) > int(old.get("n", 0)):
            assert event is current and row is event.row, ("a step started that its timer no longer has", write)
            assert self.timer.is_running, ("a step started while its timer was paused", write)
            assert event.due <= now, ("a step started early", event, write)
            event.id, event.tried_at = event.id or row["pk"].partition("#")[2], event.tried_at or int(row["ua"])
            self.attempts.append((write.at, event.id, self.timer.content(name)))
            self.cases["a timer's warning outlived the time that it warned of"] += _outlived(row, "ta")
        elif int(old.get("n", 0)) > int(row["n"]) == 0 and not row.keys() & {"ev", "ft"}:  # it gave up before sending
            event.id = event.tried_at = None
        if row["s"] == "suppressed" != old.get("s"):
            self.cases[f"suppressed as {row['r']}" + " between attempts" * bool(int(row["n"]))] += 1

    def check_reply(self, asked):
        """Raise unless a reply shows the model's timer, and each step that is owed waits for its time."""
        timer, reply, now = self.timer, asked.reply, millis(asked.began_at)
        if reply.status >= 300:
            return
        states = ["paused"] if timer.is_paused else ["set", "done"] if timer.is_set else ["cancelled"]
        assert reply["state"] in states and reply["sequence"] == timer.sequence, ("state", asked, timer)
        if not timer.is_set:
            return
        at = timer.at(now)
        assert instant(reply["at"]) == at, ("at", at, asked, timer)
        left = timer.on(self.calendar).running_time(now, at, now)
        assert round(reply["remaining_seconds"] * SECOND) == left, ("left", left, asked, timer)
        for step in reply["steps"] if timer.is_running else ():
            event = self.events[step["name"]][-1]
            self._keep_reminder_that_is_put_off(step)
            is_over = event.due < at <= now  # a warning can no longer go, and the rules give that no one label
            is_either = is_over or event.tried_at or event.row.get("r") == "too_late"  # it may show how it ended
            is_skipped = not event.is_owed and not event.is_sent
            assert (step["state"] == "skipped") == is_skipped or is_either, ("skipped", step["name"], event, asked)
            assert event.is_open or event.is_sent or not event.is_owed, ("a step was lost", step["name"], event, asked)
            if event.is_open and not event.tried_at:
                assert max(now, int(event.row["da"])) == max(now, event.due), (
                    "it waits for another time",
                    event,
                    asked,
                )

    def _keep_reminder_that_is_put_off(self, step):
        """A heartbeat may leave a step its waiting reminder, if that is untried and not stored for a later time."""
        *earlier, event = self.events[step["name"]]
        kept = next((each for each in reversed(earlier) if each.row.get("k") == step["key"]), None)
        if kept and not event.row and kept.is_open and not kept.tried_at and int(kept.row["da"]) <= event.due:
            self.cases["a heartbeat kept its reminder"] += 1
            self.event_of[kept.row["pk"]], event.row = event, kept.row
        if event.is_open and not event.tried_at and int(event.row["da"]) < instant(step["due_at"]):
            event.row = event.row | {"da": instant(step["due_at"])}  # the stored time is only when to look

    def check_arrival(self, request):
        """Rule 3: each attempt has its event's id, and the recipient and content that its timer then had."""
        data = request.event["data"]
        expected = [content for at, id, content in self.attempts if id == request.id and at <= request.at]
        assert expected, ("a step came under the wrong id", request)
        assert expected[-1] == (data.get("recipient"), data["payload"]), ("stale content", expected, request)
        self.cases["a step arrived"] += request.accepted


def timers_follow_the_rules(run, cases):
    followers = {name: Follower(cases) for name in run.world.timer_names}
    for entry in run.world.record:
        match entry:
            case Write():
                followers[entry.after["ti"]].take_write(entry)
            case ("edit", calendar, now):
                for follower in followers.values():
                    follower.take_edit(calendar, now)
            case ("request", asked):
                followers[asked.path.split("/")[3]].take_request(asked)
            case ("reply", asked):
                followers[asked.path.split("/")[3]].check_reply(asked)
    for request in run.world.endpoints["https://desk.example.com/hook"].requests:
        if timer := request.event["data"].get("timer"):
            followers[timer["name"]].check_arrival(request)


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
    timers_follow_the_rules(run, cases)
    a_holds_warning_is_kept_until_the_hold_ends(run, cases)
    a_release_is_answered_by_the_state_of_its_hold(run, cases)
    checkers.g6_a_hold_ends_once_and_an_expiry_has_one_notice(run)
    checkers.g14_a_pool_says_what_its_reservations_say(run)
    checkers.g14_no_stock_is_granted_beyond_the_capacity(run)
    checkers.no_request_is_answered_500(run)
    for checker in endings.CHECKERS:
        checker(run)
    for row in run.last.values():
        assert row["s"] not in OPEN or int(row["na"]) > millis(world.now) - 3 * MINUTE, ("it was left open", row)
    return +cases
