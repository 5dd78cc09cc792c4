"""G16, held against a history: due work waits only for a reason.

The checker takes each wait from the recorded writes, in true time. It then subtracts every span that its own record
of receivers, operators, faults and CPU time can explain. It never reads the product's hints.
"""

import json
from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

from tests.simulation.faults import MAX_SKEW_SECONDS, seconds

ON_TIME_SECONDS = 2
BESIDE_A_HANG_SECONDS = 17  # G8: one attempt deadline, and 2 s
TICK_SECONDS = 60
REPLAN_SECONDS = 6  # for which a cancel or a new rate can leave permits unused
FAILING_AFTER = 5
FOR_EVER = float("inf")


@dataclass(frozen=True)
class Wait:
    """A span in which a row was due and nothing had started. Times are seconds since 1970."""

    row: dict
    since: float
    until: float
    queue: str = ""  # of the worker that ended it

    @property
    def is_expiry(self):
        return self.row["pk"].startswith("reservation#")

    @property
    def lane(self):
        if "k" in self.row:
            return self.row["d"]
        return "_expiries" if self.is_expiry else "_rules"


def _ready_at(write, settings):
    """When this write makes its row due: None if the row is no longer waiting, and "same" if its wait goes on."""
    old, new, at = write.before, write.after, seconds(write.at)
    if "k" not in new:
        due = {"held": "xa", "active": "na"}.get(new["s"])
        if not due:
            return None
        return "same" if (old.get("s"), old.get(due)) == (new["s"], new[due]) else max(at, int(new[due]) / 1000)
    if new["s"] == "sending":  # the attempt may take until its deadline
        return "same" if old["s"] == "sending" else at + settings.attempt_deadline_seconds
    if new["s"] not in ("pending", "queued"):
        return None
    if old.get("s") == "sending" and new["s"] == "pending":
        longest = min(settings.backoff_cap_seconds, settings.backoff_base_seconds * 2 ** min(int(new["n"]), 20))
        return at + min(longest, int(new["na"]) / 1000 - seconds(write.writer_at))
    return "same" if old.get("s") in ("pending", "queued", "sending") else max(at, int(new["da"]) / 1000)


def waits(run):
    waiting = {}  # by pk: the row, and since when it is due
    for write in run.writes:
        pk, ready_at = write.after["pk"], _ready_at(write, run.world.settings)
        if ready_at != "same":
            if pk in waiting:
                yield Wait(*waiting.pop(pk), seconds(write.at), write.writer.source if write.writer else "")
            if ready_at is not None:
                waiting[pk] = write.after, ready_at
    yield from (Wait(row, since, seconds(run.world.now)) for row, since in waiting.values())


class Reasons:
    """G16's reasons. Each method gives the spans in which one of them holds."""

    def __init__(self, run):
        self.run, self.world, self.settings = run, run.world, run.world.settings
        self.attempts = defaultdict(list)
        for attempt in self.world.attempts:
            self.attempts[attempt.destination].append(attempt)
        names = self.world.destinations
        kinds = (self.paused, self.throttled, self.at_its_rate, self.at_its_limit_of_open_sends)
        self.of_destination = {name: merged(span for kind in kinds for span in kind(name)) for name in names}
        self.failures = {name: list(self._failures(name)) for name in names}
        self.hangs = merged((each.began, each.ended) for name in names for each in self._slow_by_surprise(name))
        self.at_capacity = {
            is_expiry: merged(self.world.spans_at_capacity(is_expiry=is_expiry)) for is_expiry in (False, True)
        }
        self.starts = list(self._starts())

    def of(self, wait):
        others = merged(self._apart_from_capacity(wait))
        return [*others, *self.waiting_its_turn(wait, free_times=[wait.since, *(until for _, until in others)])]

    def _starts(self):
        """Each start's time, destination and queue, and whether a pass claimed it. A hand-off takes no turn."""
        claimer = {}
        for write in self.run.writes:
            old, new = write.before, write.after
            if new["s"] == "queued" and old.get("s") != "queued":
                claimer[new["pk"]] = write.writer.function
            elif new["s"] == "sending" and old["s"] == "queued":
                yield seconds(write.at), new["d"], write.writer.source, claimer[new["pk"]] == "reconcile"

    def waiting_its_turn(self, wait, free_times):
        """Capacity holds for one round of the others' starts, from when the row came free or its lane last had one."""
        own = [at for at, name, *_ in self.starts if name == wait.lane]
        others = [at for at, name, *how in self.starts if name != wait.lane and how == [wait.queue, True]]
        a_round = max(self.settings.deep_queue_messages, len(self.world.destinations))
        for since in (at for at in (*free_times, *own) if wait.since <= at < wait.until):
            last = bisect(others, since) + a_round
            until = others[last] if last < len(others) else FOR_EVER
            for first, end in self.at_capacity[wait.is_expiry]:
                if max(first, since) < min(end, until):
                    yield max(first, since), min(end, until)

    def _apart_from_capacity(self, wait):
        row = wait.row
        yield from self.after_faults(wait)
        if "k" not in row:
            return
        held = [*self.of_destination[row["d"]], *(self.closed(wait) if "wn" in row else [])]
        yield from held
        if int(row["n"]) > int(row.get("nb", 0)) or self.world.destinations[row["d"]].on_unknown == "hold":
            yield from self.failing(row["d"], free_times=[wait.since, *(until for _, until in held)])

    def _exchanges(self, path, name):
        return [each for each in self.run.exchanges if each.path == path and each.body.get("destination", name) == name]

    def paused(self, name):
        """A pause that got no answer may have taken hold, and a resume that got none may not."""
        resumes = [each for each in self._exchanges("/v1/resume", name) if each in self.run.answered]
        for pause in self._exchanges("/v1/pause", name):
            ends = (seconds(each.ended_at) for each in resumes if each.began_at >= pause.ended_at)
            yield seconds(pause.began_at), min(ends, default=FOR_EVER)

    def throttled(self, name):
        return [(each.ended, each.ended + each.retry_after) for each in self.attempts[name] if each.retry_after]

    def at_its_rate(self, name):
        destination = self.world.destinations[name]
        began = Counter(int(each.began_by_sender) for each in self.attempts[name])
        for each in self.attempts[name]:
            if began[int(each.began_by_sender)] >= destination.lowest_rate_near(each.began, REPLAN_SECONDS):
                yield each.began - 1, each.began + 1
        # A reminder that had a turn and ended without using it leaves that turn empty.
        for write in self.run.writes:
            old, new = write.before, write.after
            is_unsent = old.get("s") == "queued" and new["s"] in ("cancelled", "suppressed", "failed")
            if new.get("d") == name and is_unsent:
                turn_at = max(seconds(write.at), int(old["na"]) / 1000)
                yield turn_at, turn_at + REPLAN_SECONDS

    def at_its_limit_of_open_sends(self, name):
        """The limit is low for a destination that does not answer, and for any until its first answer in a while."""
        attempts = self.attempts[name]
        unanswered = [each for each in attempts if each.is_slow and not each.was_answered]
        next_tries = [later for each, later in pairwise(attempts) if each.is_slow and not each.was_answered]
        next_tries += [
            later for each, later in pairwise(attempts) if later.began > each.ended + 1 and not later.is_slow
        ]
        return [(each.began, each.ended) for each in (*unanswered, *next_tries, *self._slow_by_surprise(name))]

    def _slow_by_surprise(self, name):
        """Its slow attempts, but for those that followed another slow one. A resume has duework forget that."""
        resumes = [seconds(each.began_at) for each in self._exchanges("/v1/resume", name)]
        for slow in (each for each in self.attempts[name] if each.is_slow):
            earlier = (each for each in self.attempts[name] if slow.began - 100 < each.ended < slow.began)
            last = max(earlier, key=lambda each: each.ended, default=None)
            if not (last and last.is_slow) or any(last.began < at < slow.began for at in resumes):
                yield slow

    def failing(self, name, free_times):
        """The probes must go on. So it holds for two ticks after a failure, or after the row came free for a probe."""
        for failed, recovered in self.failures[name]:
            for since in (failed, *(at for at in free_times if failed < at < recovered)):
                yield since, min(recovered, since + 2 * TICK_SECONDS + ON_TIME_SECONDS)

    def _failures(self, name):
        """Each failure that may have opened the breaker, with the time of the next success."""
        attempts, failed_ids = sorted(self.attempts[name], key=lambda each: each.ended), set()
        made = (write for write in self.run.writes if "ev" in write.after and not write.before)
        remade = [(json.loads(write.after["ev"])["id"], seconds(write.at)) for write in made]
        successes = [each for each in attempts if each.got_through]
        for failure in (each for each in attempts if not each.got_through):
            # An occurrence that is made again is another reminder, though it has the same event id.
            failed_ids.add((failure.id, sum(id == failure.id and at <= failure.began for id, at in remade)))
            if len(failed_ids) >= FAILING_AFTER:
                recovered = next((each.ended for each in successes if each.began > failure.ended), FOR_EVER)
                yield failure.ended, recovered

    def closed(self, wait):
        minutes, day = self.world.closed_minutes, timedelta(days=1).total_seconds()
        for number in range(int(wait.since // day), int(wait.until // day) + 1):
            hour = number * day + 14 * 3600
            yield hour + 60 * minutes.start, hour + 60 * minutes.stop

    def after_faults(self, wait):
        """A fault can hit a row from when it may be claimed, and costs it at most a lease and a tick."""
        for fault in self.world.faults:
            if fault.lane in (None, wait.lane) and fault.until >= wait.since - self.settings.look_ahead_seconds:
                cost = self.settings.lease_seconds + TICK_SECONDS if fault.can_lose_work else 0
                yield fault.at, max(fault.until, wait.since) + cost + REPLAN_SECONDS

    def allowed_seconds(self, since, until):
        world = self.world
        is_beside_a_hang = any(first < until and since < last for first, last in self.hangs)
        skew_seconds = 2 * MAX_SKEW_SECONDS if world.fired["clock skew"] else 0
        slow_calls_seconds = 20 * max(0, max(world.call_seconds) - 0.02)  # a hand-off and a start take about 20 calls
        return (BESIDE_A_HANG_SECONDS if is_beside_a_hang else ON_TIME_SECONDS) + skew_seconds + slow_calls_seconds


def merged(spans):
    found = []
    for first, last in sorted(spans):
        if found and first <= found[-1][1]:
            found[-1] = found[-1][0], max(found[-1][1], last)
        else:
            found.append((first, last))
    return found


def unexplained(wait, spans):
    """The parts of the wait that none of the spans covers."""
    since = wait.since
    for first, last in [*merged(spans), (FOR_EVER, FOR_EVER)]:
        if since < min(first, wait.until):
            yield since, min(first, wait.until)
        since = max(since, last)


def g16_due_work_waits_only_for_a_reason(run):
    reasons, late = Reasons(run), []
    for wait in waits(run):
        if wait.until - wait.since > ON_TIME_SECONDS:
            run.world.fired["(waits that needed a reason)"] += 1
            for since, until in unexplained(wait, reasons.of(wait)):
                if until - since > reasons.allowed_seconds(since, until):
                    late.append((since, round(until - since, 1), wait.row.get("k", wait.row["pk"])))
    assert not late, [f"{key} waited {span} s from {run.world.clock_time(at)}" for at, span, key in sorted(late)[:5]]


def g16_a_reminder_fails_without_an_attempt_only_as_too_late_or_for_its_fallback(run):
    for write in run.writes:
        old, new = write.before, write.after
        if new["s"] != "failed" or old["s"] in ("sending", "unknown", "failed") or new["r"] == "too_late":
            continue
        assert new["r"] == "retries_exhausted" and "fb" in new and not old.keys() & {"ms", "fk"}, write
        has_failed = int(new["n"]) > int(new.get("nb", 0))
        assert has_failed or any(at <= seconds(write.at) for at, _ in Reasons(run).failures[new["d"]]), write


def work_is_bounded(run):
    """Calls and messages stay within a fixed multiple of attempts, rows and ticks."""
    world = run.world
    units = len(run.starts) + len(run.last) + len(run.exchanges) + len(world.faults)
    shard_visits = world.ticks * (2 + len(world.destinations))
    assert world.calls <= 40 * units + 15 * shard_visits, (world.calls, units, shard_visits)
    assert len(world.messages) <= 4 * units + shard_visits, (len(world.messages), units, shard_visits)


CHECKERS = [
    g16_due_work_waits_only_for_a_reason,
    g16_a_reminder_fails_without_an_attempt_only_as_too_late_or_for_its_fallback,
    work_is_bounded,
]
