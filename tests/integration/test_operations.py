import pytest

from duework.local import events
from tests.support.world import CRASH, LOSE

ACTOR = "arn:aws:iam::000000008600:user/local"


@pytest.fixture
def held(world):
    """A destination that parks unknown outcomes, and one reminder that it has parked."""
    endpoint = world.webhook(on_unknown="hold")
    endpoint.script.append(LOSE)
    world.remind()
    world.advance(1)
    return endpoint


def test_operator_retry_keeps_the_id_and_gets_a_fresh_ceiling(new_world):
    world = new_world(retry_max_attempts=2)
    shop = world.webhook()
    shop.script += [500, 500, 500]
    world.remind()
    world.advance(60)
    assert world.post("/v1/reminders/retry", key="k").status == 200
    world.advance(60)
    assert (world.reminder()["state"], world.reminder()["attempt_count"]) == ("delivered", 4)
    assert len({each.id for each in shop.requests}) == 1
    assert world.post("/v1/reminders/retry", key="k")["code"] == "not_retryable"
    entry = world.get("/v1/audit")["items"][0]
    assert (entry["actor"], entry["action"], entry["details"]["key"]) == (ACTOR, "reminder.retry", "k")


def test_unknown_reminder_is_retried_only_with_allow_duplicate(world, held):
    assert world.post("/v1/reminders/retry", key="k")["code"] == "possible_duplicate"
    assert world.post("/v1/reminders/retry-all", destination="shop", state="unknown")["code"] == "possible_duplicate"
    world.advance(60)
    assert (world.metric("UnknownWaiting")[-1], world.metric("OldestDueAge")[-1]) == (1, 0)
    world.post("/v1/reminders/retry", key="k", allow_duplicate=True)
    world.advance(1)
    assert (len(held.requests), world.reminder()["possible_duplicate"]) == (2, True)


def test_resolve_settles_an_unknown_reminder_once(world, held):
    for _ in range(2):
        assert (
            world.post("/v1/reminders/resolve", key="k", state="delivered", note="in their log")["state"] == "delivered"
        )
    assert world.post("/v1/reminders/resolve", key="k", state="failed", note="x")["code"] == "not_unknown"
    [entry] = (each for each in world.items("/v1/audit", limit=1) if each["action"] == "reminder.resolve")
    assert entry["details"] == {"key": "k", "state": "delivered", "note": "in their log"}


@pytest.mark.parametrize("answer", [400, CRASH])
def test_operator_retry_is_refused_once_a_cancel_was_asked(world, answer):
    shop = world.webhook(on_unknown="hold")
    shop.script.append(lambda request: world.post("/v1/reminders/cancel", key="k") and answer)
    world.remind()
    world.advance(300)
    assert world.post("/v1/reminders/retry", key="k", allow_duplicate=True)["code"] == "cancel_requested"


def test_operator_retry_is_refused_once_the_content_is_gone(world, shop):
    shop.answer = 400
    world.remind("erased", subject="s")
    world.remind("aged")
    world.advance(1)
    world.post("/v1/subjects/erase", subject="s")
    assert world.post("/v1/reminders/retry", key="erased")["code"] == "content_purged"
    world.advance(7 * 86400, outage=True)
    assert world.post("/v1/reminders/retry", key="aged")["code"] == "content_purged"


def test_retry_all_pages_has_a_dry_run_and_retries_each_once(world, shop):
    shop.answer = 400
    world.remind_many(5)
    world.advance(1)

    def retry_all(**fields):
        page = world.post("/v1/reminders/retry-all", destination="shop", state="failed", limit=2, **fields)
        world.advance(1)  # they fail again before the next page is asked for
        return page["items"] + (retry_all(**fields | {"cursor": page["next_cursor"]}) if page["next_cursor"] else [])

    assert (len(retry_all(dry_run=True)), len(shop.requests)) == (5, 5)
    assert sorted(retry_all()) == [f"k{n}" for n in range(5)]
    assert len(shop.requests) == 10


def test_resuming_all_lifts_a_single_pause_too_but_not_the_reverse(world, shop):
    world.post("/v1/pause", destination="shop")
    world.post("/v1/pause")
    assert world.post("/v1/resume", destination="shop")["code"] == "all_paused"
    world.post("/v1/resume")
    assert not world.get("/v1/destinations/shop")["paused"]


def test_rate_changes_for_every_destination_and_nothing_else(world, shop):
    world.webhook("other", on_unknown="hold")
    saved = world.post("/v1/rate", rate_per_second=7)["items"]
    assert [(each["rate_per_second"], each["on_unknown"]) for each in saved] == [(7, "hold"), (7, "retry")]


def test_status_names_the_oldest_due_work_and_caps_its_counts(world, shop, monkeypatch):
    monkeypatch.setattr("duework_core.store.indexes.MAX_COUNTED", 3)
    world.advance(0)
    world.hold(hold_seconds=200, remind_before_seconds=[])
    world.remind("oldest", 250)
    world.remind_many(4, 300)
    world.advance(400, outage=True)
    status = world.get("/v1/status")
    assert (status["oldest_due_age_seconds"], status["oldest_due_key"]) == (200, "reservation-8472-expiry")
    assert (status["last_pass_at"], status["overdue_reservations"]) == ("2026-10-24T14:00:00Z", 1)
    [own] = status["destinations"]
    assert (own["oldest_due_key"], own["backlog"], own["backlog_capped"], own["failed"]) == ("oldest", 3, True, 0)


def test_subject_cancel_ends_reminders_rules_and_holds_but_no_notice(world, shop):
    world.hold("gone", hold_seconds=10, subject="s")
    world.advance(10, outage=True)
    world.remind("mine", 600, subject="s")
    world.remind("theirs", 600, subject="t")
    world.hold(subject="s")
    world.rule(subject="s")
    preview = world.post("/v1/subjects/cancel", subject="s", dry_run=True)["items"]
    assert world.reminder("mine")["state"] == "pending"
    ended = world.post("/v1/subjects/cancel", subject="s")["items"]
    assert [each["key"] for each in ended] == [each["key"] for each in preview]
    assert {each["state"] for each in ended} == {"cancelled", "deleted"}
    assert world.post("/v1/subjects/cancel", subject="s")["items"] == []
    world.advance(3600)
    assert shop.keys == ["reservation-gone-expiry", "reservation-8472-cancelled", "theirs"]


@pytest.mark.parametrize("authorizer", [None, {}, {"iam": None}, {"iam": {}}, {"jwt": {"claims": {}}}])
def test_event_with_no_iam_identity_is_refused(world, shop, authorizer):
    event = events.http("POST", "/v1/pause", b"{}", world.now)
    event["requestContext"]["authorizer"] = authorizer
    assert world.invoke("api", event)["statusCode"] == 403
    assert not world.get("/v1/status")["paused"]
