"""What a timer should be after each request, by the wire contract. It is naive, and shares no code with the product.

Instants and spans are whole milliseconds.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

SECOND, MINUTE, DAY = 1000, 60_000, 86_400_000
FOREVER = float("inf")
_TIMING = ("at", "delay_seconds", "started_at", "pauses", "restart", "sequence")


def instant(text):
    return round(datetime.fromisoformat(text).timestamp() * SECOND)


def _pieces(position, direction, pauses, closed):
    """Walk from `position` to each whole minute and each edge of a pause. Yield each stride, and whether it counts."""
    edges = [edge for pause in pauses for edge in pause]
    while True:
        ahead = (direction * (edge - position) for edge in edges)
        stride = min([-direction * position % MINUTE or MINUTE, *(each for each in ahead if each > 0)])
        inside = min(position, position + direction)
        yield stride, inside % DAY // MINUTE not in closed and not any(a <= inside < b for a, b in pauses)
        position += direction * stride


@lru_cache(1000)
def _count(position, span, pauses, closed):
    """Return the instant at which `span` of open and unpaused time has gone by."""
    direction, left = (1 if span > 0 else -1), abs(span)
    pieces = _pieces(position, direction, pauses, closed)
    while left:
        stride, counts = next(pieces)
        taken = min(stride, left) if counts else stride
        position, left = position + direction * taken, left - taken * counts
    return position


def _between(since, until, pauses, closed):
    """Return the open and unpaused time from one instant to another."""
    direction, left, total = (1 if until > since else -1), abs(until - since), 0
    pieces = _pieces(since, direction, pauses, closed)
    while left > 0:
        stride, counts = next(pieces)
        total, left = total + min(stride, left) * counts, left - stride
    return direction * total


@dataclass(frozen=True)
class Timer:
    is_set: bool = False
    start: int | None = None  # None until it is first set
    length: int = 0
    pauses: tuple = ()  # each a beginning and an end, which is FOREVER while it lasts
    closed: frozenset = frozenset()  # the minutes of the day that its calendar closed when it was last counted
    started_at: int | None = None  # of its last put, which a move leaves as it is
    fields: dict | None = None  # of its last put, apart from the timing
    made_by: dict | None = None  # that put, unless a move or a cancel has followed it
    sequence: int | None = None
    numbered: tuple | None = None  # the request that had that sequence

    @property
    def is_paused(self):
        return self.is_set and bool(self.pauses) and self.pauses[-1][1] == FOREVER

    @property
    def is_running(self):
        return self.is_set and not self.is_paused

    @property
    def steps(self):
        return {step["name"]: step for step in (self.fields or {}).get("steps", [])}

    def offset(self, name):
        return self.steps[name].get("offset_seconds", 0) * SECOND

    def on(self, closed):
        """Return it counted on the calendar that closes these minutes, if it uses one."""
        return replace(self, closed=closed if self.fields["calendar"] else frozenset())

    def stopped_at(self, now):
        return min(now, self.pauses[-1][0]) if self.is_paused else now

    def pauses_until(self, now):
        return tuple((began, max(began, now) if ended == FOREVER else ended) for began, ended in self.pauses)

    def at(self, now=0):
        """Return its time if it were resumed at `now`. By default, a pause that has not ended takes no time."""
        return _count(self.start, self.length, self.pauses_until(now), self.closed)

    def due(self, name, now=0):
        return _count(self.at(now), self.offset(name), self.pauses_until(now), self.closed)

    def running_time(self, since, until, now):
        return _between(since, until, self.pauses_until(now), self.closed)

    def appearance(self):
        """Return all that a caller can see of it, apart from its sequence."""
        times = [self.at(), *map(self.due, self.steps)] if self.fields else []
        return self.is_set, self.fields, self.pauses, self.started_at, times


def answer(timer, verb, body, *, now, closed, has_content):
    """Return what a request is told, which is "ok" or a problem's code, and the timer after it."""
    sequence = body.get("sequence")
    if timer == Timer() and not (verb == "put" or (verb == "cancel" and sequence is not None)):
        return "not_found", timer
    if sequence is not None and timer.sequence is not None and sequence <= timer.sequence:
        if sequence < timer.sequence:
            return "stale_sequence", timer
        return "ok" if (verb, body) == timer.numbered else "sequence_conflict", timer
    changed = _VERBS[verb](timer, body, now, closed, has_content and timer.fields is not None)
    if isinstance(changed, str):
        return changed, timer
    if changed.appearance() == timer.appearance():
        changed = timer
    return "ok", changed if sequence is None else replace(changed, sequence=sequence, numbered=(verb, body))


def _put(timer, body, now, closed, has_content):
    fields = {name: value for name, value in body.items() if name not in _TIMING}
    request = {name: value for name, value in body.items() if name != "sequence"}
    counts_from_now = "at" not in body and "started_at" not in body
    is_same_put = request == timer.made_by and not (counts_from_now and body.keys() & {"restart", "sequence"})
    if is_same_put and not has_content:
        return timer
    wanted = replace(timer, is_set=True, fields=fields, made_by=request).on(closed)
    length = body.get("delay_seconds", 0) * SECOND
    if "started_at" in body:
        start = instant(body["started_at"])
        pauses = timer.pauses if timer.started_at == start else ()
        if "pauses" in body:
            pauses = tuple((instant(p["from"]), instant(p["to"]) if "to" in p else FOREVER) for p in body["pauses"])
        return replace(wanted, start=start, length=length, pauses=pauses, started_at=start)
    if is_same_put and "sequence" not in body:
        return wanted
    start = now if counts_from_now else instant(body["at"])
    return replace(wanted, start=start, length=length, pauses=(), started_at=None)


def _move(timer, body, now, closed, has_content):
    if not has_content:
        is_there = timer.is_set and "at" in body and instant(body["at"]) == timer.at()
        return timer if is_there else "content_purged"
    moved = replace(timer.on(closed), is_set=True, made_by=None)
    if "at" in body:
        at = instant(body["at"])
    elif "delay_seconds" in body:
        at = _count(now, body["delay_seconds"] * SECOND, moved.pauses_until(now), moved.closed)
    else:
        shown = moved.at(now) if moved.is_paused else timer.at()
        at = _count(shown, body["by_seconds"] * SECOND, moved.pauses_until(now), moved.closed)
    start = moved.pauses[-1][0] if moved.is_paused else at
    return replace(moved, start=start, length=moved.running_time(start, at, now))


def _refusal_of_pause_or_resume(timer, at, now):
    return "timer_cancelled" if not timer.is_set else "invalid" if at > now + MINUTE else None


def _pause(timer, body, now, closed, has_content):
    at = instant(body["at"]) if "at" in body else now
    if (refusal := _refusal_of_pause_or_resume(timer, at, now)) or timer.is_paused:
        return refusal or timer
    if not has_content:
        return "content_purged"
    timer, pauses = timer.on(closed), timer.pauses
    if any(began == at < ended for began, ended in pauses):  # a late repeat of a pause that is over
        return timer
    if pauses and at < pauses[-1][0]:
        return "invalid"
    if pauses and at <= pauses[-1][1]:  # the two are one pause
        at, pauses = pauses[-1][0], pauses[:-1]
    if timer.start != timer.started_at and at < timer.start:  # what it has left is counted from the pause
        timer = replace(timer, start=at, length=timer.length + timer.running_time(at, timer.start, now))
    return replace(timer, pauses=(*pauses, (at, FOREVER)))


def _resume(timer, body, now, closed, has_content):
    at = instant(body["at"]) if "at" in body else now
    if (refusal := _refusal_of_pause_or_resume(timer, at, now)) or not timer.is_paused:
        return refusal or timer
    if "at" in body and any(ended == at for _, ended in timer.pauses):  # a late repeat of an earlier resume
        return timer.on(closed)
    if "at" in body and at < timer.pauses[-1][0]:
        return "invalid"
    return replace(timer.on(closed), pauses=timer.pauses_until(at))


def _cancel(timer, body, now, closed, has_content):
    return replace(timer, is_set=False, made_by=None)


_VERBS = {"put": _put, "move": _move, "pause": _pause, "resume": _resume, "cancel": _cancel}
