from duework_core.domain.times import after
from tests.support.world import REFUSE, calls, writes_state

WARNING, NOTICE = "reservation-8472-reminder", "reservation-8472-expiry"


def test_hold_is_reminded_then_expires_once(world, shop):
    hold = world.hold(payload={"dock": 7}, message={"text": "Ends {{expires_at}}", "timezone": "Europe/Berlin"})
    assert (hold["state"], hold["expires_at"], hold["reminders"]) == ("held", "2026-10-24T14:30:00Z", [WARNING])
    world.advance(7200)
    warning, notice = shop.requests
    assert [world.seconds_since_start(each.at) for each in shop.requests] == [1200, 1800]
    assert warning.event["type"] == "reservation.expiring"
    assert warning.event["data"]["reservation"] == {
        "id": "8472",
        "expires_at": "2026-10-24T14:30:00Z",
        "version": 1,
        "items": [],
    }
    assert warning.event["data"]["message"] == {"title": None, "text": "Ends 2026-10-24 16:30 CEST"}
    assert (notice.event["type"], notice.key) == ("reservation.expired", NOTICE)
    assert (notice.event["data"]["message"], notice.event["data"]["payload"]) == (None, {"dock": 7})
    assert world.get("/v1/reservations/8472")["reminders"] == [WARNING, NOTICE]


def test_reminder_whose_time_is_past_is_not_made(world, shop):
    assert world.hold(hold_seconds=300, remind_before_seconds=[600, 60, 120, 60])["reminders"] == [
        WARNING,
        f"{WARNING}/2",
    ]
    world.advance(300)
    assert [world.seconds_since_start(each.at) for each in shop.requests] == [180, 240, 300]


def test_same_reservation_again_is_200_even_after_its_time(world, shop):
    request = {"id": "8472", "destination": "shop", "expires_at": "2026-10-24T14:05:00Z"}
    world.post("/v1/reservations", **request)
    world.advance(600, outage=True)
    again = world.post("/v1/reservations", **request)
    assert (again.status, again["state"]) == (200, "expired")
    assert world.post("/v1/reservations", id="8472", destination="shop")["code"] == "key_conflict"


def test_confirm_is_repeatable_and_final(world, shop):
    world.hold()
    assert world.post("/v1/reservations/8472/confirm", expected_version=2)["code"] == "version_conflict"
    for _ in range(2):
        reply = world.post("/v1/reservations/8472/confirm", expected_version=1)
        assert (reply.status, reply["state"], reply["version"]) == (200, "confirmed", 2)
    refusal = world.post("/v1/reservations/8472/cancel")
    assert (refusal.status, refusal["code"], refusal["state"]) == (409, "reservation_not_held", "confirmed")
    assert world.reminder(WARNING)["reason"] == "reservation_not_held"
    world.advance(7200)
    assert shop.requests == []


def test_confirm_at_expires_at_fails_before_any_pass(world, shop):
    world.hold()
    world.advance(1800, outage=True)
    refusal = world.post("/v1/reservations/8472/confirm")
    assert (refusal.status, refusal["state"]) == (409, "expired")
    world.advance(600)
    assert shop.keys == [NOTICE]


def test_confirm_racing_the_expiry_has_one_winner(world, shop):
    world.hold(remind_before_seconds=[])
    world.advance(1799.999, outage=True)

    def expire_meanwhile(call):
        world.clock.time = world.clock.time.replace(minute=30, second=0, microsecond=0)
        world.tick()

    world.before(writes_state("confirmed"), expire_meanwhile)
    assert world.post("/v1/reservations/8472/confirm")["state"] == "expired"
    world.advance(600)
    assert shop.keys == [NOTICE]


def test_expiry_loses_to_a_confirm_that_landed_first(world, shop):
    world.hold(remind_before_seconds=[])
    world.skew_seconds = lambda: 0

    def confirm_on_a_slow_clock(call):
        world.skew_seconds = lambda: -1
        assert world.post("/v1/reservations/8472/confirm").status == 200
        world.skew_seconds = lambda: 0

    hook = world.before(writes_state("expired"), confirm_on_a_slow_clock)
    world.advance(2400)
    assert (hook.fired, world.get("/v1/reservations/8472")["state"], shop.keys) == (1, "confirmed", [])


def test_confirm_between_selection_and_start_stops_the_reminder(world, shop):
    world.hold()
    # The API's own tidying of the reminder is lost, so only the check at start is left.
    world.before(writes_state("suppressed", "api"), lambda call: (500, {}, b"{}"), times=3)
    world.before(writes_state("sending"), lambda call: world.post("/v1/reservations/8472/confirm"))
    world.advance(1201)
    assert (world.reminder(WARNING)["reason"], shop.requests) == ("reservation_not_held", [])


def test_extend_between_selection_and_start_stops_the_reminder(world, shop):
    world.hold()
    extend = {"expires_at": "2026-10-24T15:00:00Z"}
    world.before(writes_state("sending"), lambda call: world.post("/v1/reservations/8472/extend", **extend))
    world.advance(1201)
    assert (world.reminder(WARNING)["reason"], shop.requests) == ("reservation_extended", [])


def test_extend_after_the_reminder_went_makes_a_new_one(world, shop):
    world.hold()
    world.advance(1750)
    for _ in range(2):
        hold = world.post("/v1/reservations/8472/extend", expires_at="2026-10-24T15:00:00Z", expected_version=1)
        assert (hold["version"], hold["reminders"]) == (2, [WARNING, f"{WARNING}/2"])
    assert world.post("/v1/reservations/8472/extend", expires_at="2026-10-24T14:59:00Z")["code"] == "cannot_shorten"
    world.advance(7200)
    sent = [(each.key, world.seconds_since_start(each.at)) for each in shop.requests]
    assert sent == [(WARNING, 1200), (f"{WARNING}/2", 3000), (NOTICE, 3600)]


def test_outage_past_the_expiry_sends_no_stale_reminder(world, shop):
    world.hold()
    world.advance(3600, outage=True)
    world.advance(60)
    assert (shop.keys, world.reminder(WARNING)["state"]) == ([NOTICE], "failed")


def test_start_requires_expires_at_to_be_ahead_not_only_held(world, shop):
    world.hold()
    world.advance(1190)
    world.down.add("reconcile")
    world.advance(700, outage=True)
    world.advance(0)
    assert world.row(pk="reservation#8472")["s"] == "held"
    assert (world.reminder(WARNING)["reason"], shop.requests) == ("too_late", [])


def test_notice_has_no_ceiling_and_cannot_be_cancelled(new_world):
    world = new_world(retry_max_attempts=2)
    shop = world.webhook()
    shop.script += [REFUSE] * 4
    world.hold(hold_seconds=10)
    world.advance(11)
    assert world.post("/v1/reminders/cancel", key=NOTICE)["code"] == "not_cancellable"
    world.advance(200)
    assert (world.reminder(NOTICE)["state"], world.reminder(NOTICE)["attempt_count"]) == ("delivered", 5)


def test_pause_holds_back_the_notice_but_not_the_expiry(world, shop):
    world.hold(hold_seconds=300)
    world.post("/v1/pause")
    world.advance(300)
    assert (world.row(pk="reservation#8472")["s"], shop.requests) == ("expired", [])
    world.post("/v1/resume")
    world.advance(1)
    assert shop.keys == [NOTICE]


def test_email_hold_needs_a_destination_for_its_notice(world, shop):
    world.put("/v1/destinations/mail", channel="email", sender="a@example.com")
    request = {"id": "1", "destination": "mail", "recipient": "b@example.com", "message": {"text": "Soon"}}
    assert "expiry_destination" in world.post("/v1/reservations", **request)["detail"]
    world.hold(**request, expiry_destination="shop")
    world.advance(1800)
    assert (len(world.emulator.outbox), shop.keys) == (1, ["reservation-1-expiry"])


def test_notice_for_a_deleted_destination_fails_with_a_reason(world, shop):
    world.hold(remind_before_seconds=[])
    assert world.call("DELETE", "/v1/destinations/shop").status == 204
    world.advance(1800)
    assert (world.reminder(NOTICE)["reason"], world.metric("FailedNotices")) == ("destination_deleted", [1])


def test_failed_creation_leaves_no_half_of_a_reservation(world, shop):
    world.before(calls("api", "TransactWriteItems"), lambda call: (500, {}, b"{}"), times=3)
    reply = world.post("/v1/reservations", id="8472", destination="shop", payload={"a": "x" * 5000})
    assert (reply.status, reply["code"], reply.headers["Retry-After"]) == (503, "unavailable", "1")
    assert not [row for row in world.emulator.rows() if row["pk"].startswith("re")]


def test_list_expires_what_is_overdue(world, shop):
    world.hold("a", hold_seconds=60, subject="s")
    world.hold("b", subject="s")
    world.advance(60, outage=True)

    def found(**query):
        return sorted((item["id"], item["state"]) for item in world.items("/v1/reservations", limit=1, **query))

    assert found(state="expired") == [("a", "expired")]
    assert found(state="held") == [("b", "held")]
    assert found(subject="s") == found() == [("a", "expired"), ("b", "held")]


def test_subject_cancel_judges_and_ends_a_hold_at_one_instant(world, shop):
    world.hold(hold_seconds=10, subject="s")

    def slow_read(call):
        world.clock.time = after(world.now, 20)

    world.before(calls("api", "GetItem"), slow_read)
    world.post("/v1/subjects/cancel", subject="s")
    hold = world.get("/v1/reservations/8472")
    assert hold["state"] == "cancelled" and hold["ended_at"] < hold["expires_at"]
