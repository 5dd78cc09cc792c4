"""What a timer's times should be after each request. It is naive, and shares no code with the product.

Instants and spans are whole milliseconds. A calendar is a tuple of its forms: since when each held, and the minutes of
the day that it closed. Its zone is UTC, and it is closed on Fridays. Without one, days are counted in `ZONE`.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

SECOND, MINUTE, DAY = 1000, 60_000, 86_400_000
FOREVER = float("inf")
FRIDAY = 1  # in days since 1970, modulo 7
ZONE = "Europe/Berlin"


def instant(text):
    return round(datetime.fromisoformat(text).timestamp() * SECOND)


def _pieces(position, direction, pauses, calendar):
    """Walk from `position` to each whole minute, pause and edit. Yield each stride, and whether it counts."""
    edges = [edge for pause in pauses for edge in pause] + [since for since, _ in calendar]
    while True:
        ahead = (direction * (edge - position) for edge in edges)
        stride = min([-direction * position % MINUTE or MINUTE, *(each for each in ahead if each > 0)])
        at = min(position, position + direction)
        closed = next((minutes for since, minutes in reversed(calendar) if since <= at), None)
        is_closed = calendar and (at // DAY % 7 == FRIDAY or at % DAY // MINUTE in closed)
        yield stride, not is_closed and not any(a <= at < b for a, b in pauses)
        position += direction * stride


@lru_cache(1000)
def _count(position, span, pauses, calendar):
    """Return the instant at which `span` of open and unpaused time has gone by."""
    direction, left = (1 if span > 0 else -1), abs(span)
    pieces = _pieces(position, direction, pauses, calendar)
    while left:
        stride, counts = next(pieces)
        taken = min(stride, left) if counts else stride
        position, left = position + direction * taken, left - taken * counts
    return position


@lru_cache(1000)
def _between(since, until, pauses, calendar):
    """Return the open and unpaused time from one instant to another."""
    direction, left, total = (1 if until > since else -1), abs(until - since), 0
    pieces = _pieces(since, direction, pauses, calendar)
    while left > 0:
        stride, counts = next(pieces)
        total, left = total + min(stride, left) * counts, left - stride
    return direction * total


def _days_from(at, days, calendar, time=None):
    """Return the same local time, or `time`, that many dates or open days away."""
    local = datetime.fromtimestamp(at / SECOND, UTC if calendar else ZoneInfo(ZONE))
    while days:
        local += timedelta(days=(direction := 1 if days > 0 else -1))
        days -= direction * (not calendar or local.weekday() != 4)
    if time:
        local = local.replace(hour=int(time[:2]), minute=int(time[3:]), second=0, microsecond=0)
    return round(local.timestamp() * SECOND)


def _span(start, seconds, days, calendar):
    """Return a delay as open time. Days that start in closed time count from the next opening."""
    if not days:
        return round(seconds * SECOND)
    opening = _count(start, 1, (), calendar) - 1
    return _between(start, _days_from(opening, days, calendar), (), calendar)


@dataclass(frozen=True)
class Timer:
    is_set: bool = False
    since: int | None = None  # its countdown runs from here
    seconds: float = 0
    days: int = 0
    pauses: tuple = ()  # each a beginning and an end, which is FOREVER while it lasts
    calendar: tuple = ()
    start: float = -FOREVER  # of rule 1
    put: dict | None = None  # the last one, without its sequence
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
        return {step["name"]: step for step in (self.put or {}).get("steps", [])}

    @property
    def length(self):
        """Return its delay as open time. A pause keeps what was left, so no later edit changes what a day is worth."""
        forms = tuple(form for form in self.calendar if not self.pauses or form[0] <= self.pauses[0][0])
        return _span(self.since, self.seconds, self.days, forms)

    def content(self, name):
        return self.steps[name].get("recipient") or self.put.get("recipient"), self.put["payload"]

    def on(self, calendar):
        return replace(self, calendar=calendar if self.put and self.put["calendar"] else ())

    def pauses_until(self, now):
        return tuple((began, max(began, now) if ended == FOREVER else ended) for began, ended in self.pauses)

    def count(self, since, span, now):
        return _count(since, span, self.pauses_until(now), self.calendar)

    def running_time(self, since, until, now):
        return _between(since, until, self.pauses_until(now), self.calendar)

    def at(self, now):
        """Return its time, or while it is paused the time that it would have if it were resumed at `now`."""
        return self.count(self.since, self.length, now)

    def due(self, name, now):
        step = self.steps[name]
        if "offset_days" in step:
            return _days_from(self.at(now), step["offset_days"], self.calendar, step.get("time"))
        return self.count(self.at(now), step.get("offset_seconds", 0) * SECOND, now)

    def moved_to(self, at, now):
        since = self.pauses[-1][0] if self.is_paused else at
        return replace(self, since=since, seconds=self.running_time(since, at, now) / SECOND, days=0)

    def counted_from(self, at):
        """Return the same deadline, counted so that a pause from `at` stops it. None counts before `started_at`."""
        if at >= self.since or (self.put.get("started_at") and self.since == self.start):
            return self
        left = self.length + self.running_time(at, self.since, 0)
        return replace(self, since=at, seconds=left / SECOND, days=0)

    def delayed(self, body, now):
        since = max(now, self.pauses[-1][0]) if self.is_paused else now
        timer = replace(self, since=since, seconds=body.get("delay_seconds", 0), days=body.get("delay_days", 0))
        return timer.moved_to(timer.at(now), now) if self.is_paused else timer


def answer(timer, verb, body, *, now, calendar):
    """Return what a request is told, which is "ok" or a problem's code, and the timer after it."""
    sequence = body.get("sequence")
    if timer == Timer() and not (verb == "put" or (verb == "cancel" and sequence is not None)):
        return "not_found", timer
    if sequence is not None and timer.sequence is not None and sequence <= timer.sequence:
        if sequence < timer.sequence:
            return "stale_sequence", timer
        return "ok" if (verb, body) == timer.numbered else "sequence_conflict", timer
    if verb == "put":
        changed = _put(timer, body, now, calendar)
    elif verb == "move":
        changed = _move(replace(timer, is_set=True), body, now) if timer.put else "content_purged"
    elif (at := instant(body["at"]) if "at" in body else now) > now + MINUTE and timer.is_set:
        changed = "invalid"
    elif verb == "cancel":
        changed = replace(timer, is_set=False)
    else:
        changed = (
            {"pause": _pause, "resume": _resume}[verb](timer, body, at, now) if timer.is_set else "timer_cancelled"
        )
    if isinstance(changed, str):
        return changed, timer
    return "ok", changed if sequence is None else replace(changed, sequence=sequence, numbered=(verb, body))


def _asked_time(put):
    return [put.get(name) for name in ("at", "started_at", "delay_seconds", "delay_days")]


def _put(timer, body, now, calendar):
    """Rule 4: a put leaves a pause and a snooze alone, unless it starts the timer afresh."""
    put, last = {name: value for name, value in body.items() if name != "sequence"}, timer.put or {}
    started_at = put.get("started_at")
    is_afresh = not timer.is_set or "restart" in put or started_at not in (None, last.get("started_at"))
    start = now if "restart" in put else instant(started_at) if started_at else timer.start
    if last.get("started_at") and not started_at and "restart" not in put:
        start = -FOREVER
    pauses = () if is_afresh else timer.pauses
    if "pauses" in put:
        pauses = tuple((instant(p["from"]), instant(p["to"]) if "to" in p else FOREVER) for p in put["pauses"])
        new = {began for began, _ in pauses} - {began for began, _ in timer.pauses}
        timer = timer if is_afresh else timer.counted_from(min(new, default=FOREVER))
    timer = replace(timer, is_set=True, put=put, start=start, pauses=pauses).on(calendar)
    counts_from_now = "at" not in put and not started_at
    is_same = put == last and "sequence" not in body if counts_from_now else _asked_time(put) == _asked_time(last)
    if is_same and not is_afresh:
        return timer
    if started_at:
        return replace(timer, since=start, seconds=put.get("delay_seconds", 0), days=put.get("delay_days", 0))
    timer = replace(timer, pauses=pauses[-1:] * timer.is_paused)  # those that are over belong to the earlier time
    return timer.delayed(put, now) if counts_from_now else timer.moved_to(instant(put["at"]), now)


def _move(timer, body, now):
    if "at" in body:
        return timer.moved_to(instant(body["at"]), now)
    kind, since = ("by", timer.at(now)) if body.keys() & {"by_seconds", "by_days"} else ("delay", now)
    at = timer.count(since, _span(since, body.get(f"{kind}_seconds", 0), body.get(f"{kind}_days"), timer.calendar), now)
    counted = replace(timer, since=now, seconds=timer.running_time(now, at, now) / SECOND, days=0)
    follows_edits = timer.calendar and not timer.is_paused and counted.at(now) == at
    return counted if follows_edits else timer.moved_to(at, now)


def _pause(timer, body, at, now):
    pauses = timer.pauses
    if timer.is_paused or any(began == at < ended for began, ended in pauses):  # a late repeat of one that is over
        return timer
    if pauses and at < pauses[-1][0]:
        return "invalid"
    if pauses and at <= pauses[-1][1]:  # the two are one pause
        at, pauses = pauses[-1][0], pauses[:-1]
    return replace(timer.counted_from(at), pauses=(*pauses, (at, FOREVER)))


def _resume(timer, body, at, now):
    if not timer.is_paused or ("at" in body and any(ended == at for _, ended in timer.pauses)):  # a late repeat
        return timer
    if "at" in body and at < timer.pauses[-1][0]:
        return "invalid"
    return replace(timer, pauses=timer.pauses_until(at))
