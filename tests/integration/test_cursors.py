"""A cursor is good only for the list, and the filters, that gave it out."""

import pytest

from duework_core.api import pages
from duework_core.api.call import Call, current
from duework_core.domain.times import stamp
from tests.support.world import START

LISTS = [
    ("/v1/reminders", {}),
    ("/v1/reminders", {"state": "open"}),
    ("/v1/reminders", {"state": "failed"}),
    ("/v1/reminders", {"subject": "s"}),
    ("/v1/reservations", {}),
    ("/v1/reservations", {"subject": "s"}),
    ("/v1/rules", {}),
    ("/v1/rules/r0/revisions", {}),
    ("/v1/rules/r0/occurrences", {"until": stamp(START.replace(day=28))}),
    ("/v1/destinations", {}),
    ("/v1/audit", {}),
    ("/v1/reminders/retry-all", {"destination": "shop", "state": "failed", "dry_run": True}),
    ("/v1/subjects/cancel", {"subject": "s", "dry_run": True}),
]


@pytest.fixture
def ask(world, shop):
    world.webhook("other")
    shop.answer = 400
    world.remind_many(3, prefix="failed")
    world.advance(1)
    for n in range(3):
        world.remind(f"k{n}", 600, subject="s")
        world.hold(f"h{n}", subject="s")
        world.rule(f"r{n}", cron="0 9 * * *")
        world.rule("r0", cron=f"{n} 10 * * *")
    return lambda path, filters, **more: (world.post if "dry_run" in filters else world.get)(path, **filters, **more)


def test_cursor_of_another_list_is_refused(ask):
    given = [ask(*each, limit=1)["next_cursor"] for each in LISTS]
    for own, each in zip(given, LISTS, strict=True):
        assert [ask(*each, cursor=cursor).status for cursor in given] == [200 if c == own else 422 for c in given]


def test_altered_cursor_is_refused(ask):
    for each in LISTS:
        cursor = ask(*each, limit=1)["next_cursor"]
        for altered in (cursor[:-3], cursor[1:], cursor.swapcase(), cursor + "AAAA", "é"):
            assert ask(*each, cursor=altered).status == 422


@pytest.mark.parametrize(
    "place",
    [
        7,
        ["subject", 7],
        ["subject", {"pk": {"S": "reminder#x"}}],
        ["subject", {"pk": {"S": "reminder#x"}, "sk": {"S": "main"}, "su": {"S": "another"}}],
        ["subject", {"pk": {"N": "1"}, "sk": {"S": "main"}, "su": {"S": "s"}}],
        ["table", None],
    ],
)
def test_cursor_with_a_good_checksum_and_a_bad_place_is_refused(world, place):
    event = {"rawPath": "/v1/reminders", "queryStringParameters": {"subject": "s"}, "body": "{}"}
    current.set(Call(world.runtime, "forger", None, event))
    good, bad = pages.cursor([None, None]), pages.cursor([None, place])
    assert [world.get("/v1/reminders", subject="s", cursor=each).status for each in (good, bad)] == [200, 422]
