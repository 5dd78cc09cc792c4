"""A deadline's arithmetic, against a count that goes minute by minute."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from functools import cache
from random import Random

import pytest

from duework_core.domain.calendar_history import CalendarHistory, CalendarVersion
from duework_core.domain.calendars import Calendar
from duework_core.domain.deadlines import Countdown, Pause, RunningTime
from duework_core.domain.timers import StepSpec, times_of
from duework_core.domain.times import zone

MINUTE, WEEK = timedelta(minutes=1), 7 * 1440
# Each is four weeks around a change of the clock. Lord Howe's is half an hour, and Santiago's is at midnight.
PLACES = [
    ("Europe/Berlin", "2026-10-25"),
    ("Europe/Berlin", "2027-03-28"),
    ("Australia/Lord_Howe", "2026-10-04"),
    ("America/Santiago", "2027-04-04"),
]
HOURS = {
    "office": ([{"days": "mon-fri", "from": "09:00", "to": "17:00"}], lambda t: t.weekday() < 5 and 9 <= t.hour < 17),
    "nights": ([{"days": "mon-sun", "from": "22:00", "to": "03:00"}], lambda t: not 3 <= t.hour < 22),
    "always": (None, lambda t: True),
}


@cache
def open_minutes(place, hours):
    middle = datetime.fromisoformat(place[1]).replace(tzinfo=UTC)
    every = (middle + n * MINUTE for n in range(-2 * WEEK, 2 * WEEK))
    return middle, [minute for minute in every if HOURS[hours][1](minute.astimezone(zone(place[0])))]


def naive_add(running, at, minutes):
    position = bisect_left(running, at)
    return (
        at if not minutes else running[position + minutes - 1] + MINUTE if minutes > 0 else running[position + minutes]
    )


@pytest.mark.parametrize("hours", HOURS)
@pytest.mark.parametrize("place", PLACES)
def test_deadline_steps_and_remaining_time_agree_with_a_count_of_minutes(place, hours):
    random, (middle, opened) = Random(f"{place}{hours}"), open_minutes(place, hours)
    terms = {"timezone": place[0], "hours": HOURS[hours][0]}
    calendar = CalendarHistory([CalendarVersion(Calendar.of(terms))]) if terms["hours"] else None

    def some_time():  # often on the hour, so that counts end at the edges of spans
        return middle + random.randrange(-72 * 4, 48 * 4) * 15 * MINUTE

    for _ in range(10):
        starts = sorted(some_time() for _ in range(random.randrange(5)))  # they may overlap
        pauses = tuple(Pause(since, since + random.choice([0, 7, 60, 900]) * MINUTE) for since in starts)
        running = [minute for minute in opened if not any(since <= minute < until for since, until in pauses)]
        start, length, now = some_time(), random.choice([0, 1, 60, 240, 480, 777]), some_time()
        offsets = {"before": -random.choice([1, 60, 300]), "after": random.choice([0, 45, 300])}

        countdown = Countdown(start, 60 * length, pauses, started_at=start)
        at, steps = times_of(countdown, [StepSpec(name, 60 * by) for name, by in offsets.items()], calendar, None)

        assert at == naive_add(running, start, length)
        assert [step.due_at for step in steps] == [naive_add(running, at, by) for by in offsets.values()]
        remaining = bisect_left(running, at) - bisect_left(running, now)
        assert RunningTime(calendar, pauses).seconds_between(now, at) == 60 * remaining
