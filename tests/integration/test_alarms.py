"""The template's age alarm, evaluated over the metrics that the functions really emit."""

import pytest

from duework_core.domain.times import after
from tests.support import template
from tests.support.world import START, aws_error, calls, crash, writes_state


@pytest.fixture
def world(new_world):
    return new_world(every_tick=True)


def first_alarm_minute(world):
    alarm = template.properties("OldestDueAgeAlarm")
    assert (alarm["Statistic"], alarm["ComparisonOperator"]) == ("Maximum", "GreaterThanThreshold")
    name, period, periods = alarm["MetricName"], alarm["Period"], alarm["EvaluationPeriods"]
    [warm_up_minutes] = alarm["WarmUpConfiguration"].values()  # by default, a full window of data ends it early
    [dimension] = alarm["Dimensions"]
    assert dimension["Value"] == {"Ref": "AWS::StackName"}

    def is_this_series(line):
        [group] = line["_aws"]["CloudWatchMetrics"]
        same = (group["Namespace"], group["Dimensions"]) == (alarm["Namespace"], [[dimension["Name"]]])
        return same and name in line and line[dimension["Name"]] == world.settings.stack

    breaches, periods_with_data, is_warm = [], 0, False
    for n in range(int(world.seconds_since_start(world.now)) // period):
        since, until = after(START, n * period), after(START, (n + 1) * period)
        values = [line[name][0] for line in world.metrics if is_this_series(line) and since <= line["at"] < until]
        missing = alarm["TreatMissingData"] == "breaching"
        breaches.append(max(values) > template.resolved(alarm["Threshold"]) if values else missing)
        periods_with_data = periods_with_data + 1 if values else 0
        is_warm |= periods_with_data >= periods or until >= after(START, warm_up_minutes * 60)
        if is_warm and sum(breaches[-periods:]) >= alarm.get("DatapointsToAlarm", periods):
            return n + 1
    return None


def test_alarm_fires_for_a_dead_reconciler(world):
    world.advance(150)
    world.down.add("reconcile")
    world.advance(600)
    assert first_alarm_minute(world) == 6


@pytest.mark.parametrize(("first_tick_minute", "alarm_minute"), [(12, None), (20, 15)])
def test_new_stack_pages_only_if_its_first_tick_is_long_in_coming(world, first_tick_minute, alarm_minute):
    world.down.add("reconcile")
    world.advance(first_tick_minute * 60)
    world.down.clear()
    world.advance(600)
    assert first_alarm_minute(world) == alarm_minute


@pytest.mark.parametrize("trouble", ["dead workers", "one reminder fails for ever", "forgotten pause"])
def test_alarm_fires_when_work_is_late(world, shop, trouble):
    if trouble == "dead workers":
        world.down.add("deliver")
    elif trouble == "forgotten pause":
        world.post("/v1/pause")
    else:
        shop.answer = 500
    world.remind()
    world.advance(600)
    assert first_alarm_minute(world) == 6


def test_alarm_fires_when_the_age_cannot_be_measured(world):
    world.advance(150)
    world.before(calls("reconcile", "Query", containing="#open"), lambda call: aws_error("AccessDenied"), times=999)
    world.advance(300)
    assert first_alarm_minute(world) == 6


def test_alarm_is_quiet_when_idle_even_if_a_minute_has_no_tick(world):
    world.advance(130)
    world.advance(115, outage=True)
    world.advance(400)
    assert first_alarm_minute(world) is None


def test_alarm_is_quiet_for_a_reminder_created_with_a_past_due_at(world, shop):
    for n in range(6):
        world.post("/v1/reminders", key=f"k{n}", destination="shop", due_at="2020-01-01T00:00:00Z")
        world.tick()
        world.advance(60)
    assert (len(shop.requests), first_alarm_minute(world)) == (6, None)


def test_age_is_published_before_the_work_that_may_die(world, shop):
    world.remind(delay_seconds=200)
    world.advance(500, outage=True)
    world.before(writes_state("queued"), crash)
    world.tick()
    assert (world.metric("OldestDueAge"), world.metric("DueCount")) == ([300], [1])


@pytest.mark.parametrize("down", [set(), {"purge"}])
def test_only_a_purge_that_never_runs_is_called_silent(world, down):
    world.down |= down
    for _ in range(6):
        world.advance(86400, outage=True)
        world.advance(130)
    assert bool(world.metric("PurgeSilent")) == bool(down)
