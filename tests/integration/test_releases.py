"""A program written against any release keeps working: see tests/releases."""

import json
import re

import pytest

from duework_core import __version__
from tests.releases import story, surface
from tests.releases.comparing import has_all_of
from tests.support.template import ROOT

# Wrong results of a release that have been put right.
# A schedule's description is for people, and now has local times in words.
IN_WORDS = re.compile(r"printed (\d+ )?\S*description: was|fingerprint: was")
CORRECTED = {
    "57. GET /v1/reminders?key=late body items 0 state: was 'suppressed', is 'failed'",
    # The second attempt has not started yet.
    "33. reminders retry lost --allow-duplicate printed possible_duplicate: was True, is False",
}
# The defaults of a release's template parameters that have changed since.
OLD_DEFAULTS = {
    "6fd2f95": {
        # 100 attempts ended after 18 hours, where the manual said 24.
        "RetryMaxAttempts": 100,
        # These now default to 0, which stands for what PeakPerSecond gives: by default, the same.
        "Workers": 3,
        "SlowWorkers": 2,
        "PassWorkers": 2,
        "DeepQueueMessages": 1000,
    }
}


@pytest.fixture(params=sorted((ROOT / "tests/releases").glob("*.json")), ids=lambda path: path.stem)
def release(request):
    """A release's pin, with today's version number wherever it gave its own."""
    text = re.sub(r'("(?:version|value)": )"\d+\.\d+\.\d+"', rf'\1"{__version__}"', request.param.read_text())
    return json.loads(text) | {"old defaults": OLD_DEFAULTS.get(request.param.stem, {})}


def admits_as_much(then, now):
    """For what a caller gives: every old value is still taken, and means what it did."""
    for aspect in then.keys() | now.keys():
        old, new = then.get(aspect), now.get(aspect)
        if aspect == "required":
            kept = old or not new
        elif aspect == "default":
            kept = has_all_of(old, new) or then.get("required")
        elif aspect.startswith(("min", "max", "enum", "pattern")) and None in (old, new):
            kept = new is None
        elif aspect.startswith(("min", "max")):
            kept = new <= old if aspect.startswith("min") else new >= old
        else:
            kept = set(old) <= set(new) if aspect == "enum" else old == new
        if not kept:
            return False
    return True


def breaks(then, now):
    def is_kept(name):
        if " takes " in name:
            return admits_as_much(then[name], now[name])
        return (
            then[name].get("required", False) <= now[name].get("required", False)
            if " gives " in name
            else then[name] == now[name]
        )

    def is_newly_needed(name):
        parent = name.rpartition(".")[0] + " as object" if " takes body" in name else name.partition(" takes ")[0]
        return " takes " in name and now[name].get("required") and parent in {*then, "stack"}

    def is_newly_null(name):
        return " gives " in name and name.endswith(" as null") and name.removesuffix(" as null") in then

    changed = [name for name in then if name not in now or not is_kept(name)]
    return changed + [name for name in now if name not in then and (is_newly_needed(name) or is_newly_null(name))]


def differences(then, now, path=""):
    """An object may gain fields. Nothing else may change."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [found for name in then for found in differences(then[name], now.get(name, ...), f"{path} {name}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [
            found for n, pair in enumerate(zip(then, now, strict=True)) for found in differences(*pair, f"{path} {n}")
        ]
    return [] if then == now else [f"{path}: was {then!r}, is {now!r}"]


def test_nothing_that_was_released_has_gone_or_narrowed(release, duework_sandbox):
    today = json.loads(json.dumps(surface.of(duework_sandbox)))
    for name, default in release["old defaults"].items():
        today[f"stack takes {name}"]["default"] = default
    # A stack that had this output has never set KeepFirstReleaseNames.
    today["output ScheduleName"]["value"] = today["output ScheduleName"]["value"]["Fn::If"][2]
    assert breaks(release["surface"], today) == []


def test_same_story_gets_the_same_answers(release, duework_sandbox):
    found = differences(release["story"], story.told(duework_sandbox))
    assert [each for each in found if each.strip() not in CORRECTED and not IN_WORDS.search(each)] == []


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("POST /v1/reminders takes body.key as string", {"maxLength": 255}),
        ("POST /v1/reminders takes body.subject", {"required": True}),
        ("POST /v1/reminders takes body.colour", {"required": True}),
        ("GET /v1/status gives 200 body.paused", {"required": False}),
        ("GET /v1/status gives 200 body.paused as null", {}),
        ("duework.Client.get_reminder takes key", {"position": None}),
        ("duework rules put takes --catch-up", {"default": "'all'"}),
        ("duework rules put takes --catch-up", {"enum": ["latest"]}),
        ("stack takes Workers", {"minimum": 3}),
        ("output ApiUrl", {"value": "other"}),
        ("output TableName", None),
    ],
)
def test_each_kind_of_break_is_noticed(name, change):
    then = json.loads((ROOT / "tests/releases/6fd2f95.json").read_text())["surface"]
    now = then | {name: then.get(name, {}) | (change or {})}
    if change is None:
        del now[name]
    assert breaks(then, now) == [name]
