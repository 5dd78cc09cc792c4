"""Crashes, lost responses and races on the way from claim to finish."""

import json

import pytest
from moto.dynamodb.models.dynamo_type import DynamoType

from duework.local import events
from duework.local.emulator import json_reply
from duework.local.queue import Message
from duework_core.channels.http import Answer
from duework_core.domain import keys
from duework_core.domain.outcomes import Result
from duework_core.domain.times import after
from duework_core.sending import fenced_writes
from duework_core.store import table
from duework_core.store.lanes import read_lanes
from duework_core.store.reminders import Reminder
from tests.support.world import CRASH, HANG, LOSE, aws_error, calls, crash, lose_response, writes_state

IDEMPOTENCY = "-idempotency"
PK = f"reminder#{keys.reminder_id('k')}"


def overdue(world, key="k"):
    """Pending and due, with no message."""
    world.remind(key, 200)
    world.advance(200, outage=True)


def test_two_passes_claim_one_row_once(world, shop):
    overdue(world)
    world.before(writes_state("queued"), lambda call: world.tick())
    world.tick()
    assert (len(world.messages), world.metric("ClaimConflicts")) == (1, [1])
    world.advance(600)
    assert shop.keys == ["k"]


def test_stale_claim_does_not_send_a_backed_off_reminder_early(world, shop):
    overdue(world)
    shop.script.append(Answer(429, "600"))

    def another_pass_and_an_attempt(call):
        world.tick()
        queue = world.emulator.queues[world.settings.queue_url]
        world.invoke("deliver", events.sqs(world.settings.queue_url, queue.receive(world.now)))

    world.before(writes_state("queued"), another_pass_and_an_attempt)
    world.tick()
    assert (world.row()["s"], len(world.messages)) == ("pending", 1)
    world.advance(599)
    assert len(shop.requests) == 1


@pytest.mark.parametrize("step", ["queued", "sending"])
def test_cancel_racing_selection_wins(world, shop, step):
    overdue(world)
    replies = []
    world.before(writes_state(step), lambda call: replies.append(world.post("/v1/reminders/cancel", key="k")))
    world.advance(600)
    assert ([reply.status for reply in replies], shop.requests, world.row()["s"]) == ([200], [], "cancelled")


@pytest.mark.parametrize(("answer", "state"), [(500, "cancelled"), (CRASH, "cancelled"), (204, "delivered")])
def test_cancel_during_a_send_is_honoured_by_finish_and_reclaim(world, shop, answer, state):
    def cancel_then_answer(request):
        assert world.post("/v1/reminders/cancel", key="k").status == 202
        return answer

    shop.script.append(cancel_then_answer)
    world.remind()
    world.advance(1000)
    assert (len(shop.requests), world.reminder()["state"]) == (1, state)
    assert world.reminder()["maybe_sent"] == (answer == CRASH)


def test_receiver_accepts_and_the_worker_dies_under_retry(world, shop):
    shop.script.append(CRASH)
    world.remind()
    world.advance(119)
    assert len(shop.requests) == 1
    world.advance(100)
    reminder = world.reminder()
    assert [(each["outcome"], each["reason"]) for each in reminder["attempts"]] == [
        ("unknown", "worker_lost"),
        ("delivered", None),
    ]
    assert (len({each.id for each in shop.requests}), reminder["possible_duplicate"]) == (1, True)
    assert world.metric("LeaseExpirations") == [1]


def test_receiver_accepts_and_the_worker_dies_under_hold(world):
    shop = world.webhook(on_unknown="hold")
    shop.script.append(CRASH)
    world.remind()
    world.advance(5000)
    assert (len(shop.requests), world.reminder()["state"]) == (1, "unknown")


def test_stored_success_survives_a_crash_before_finish(world, shop):
    world.before(writes_state("delivered"), crash)
    world.remind()
    world.advance(1000)
    reminder = world.reminder()
    assert (len(shop.requests), reminder["state"], reminder["possible_duplicate"]) == (1, "delivered", False)


def test_failed_save_of_the_idempotency_record_does_not_send_again(world, shop):
    world.before(calls("deliver", "UpdateItem", containing=IDEMPOTENCY), lambda call: aws_error("Down", 500), times=3)
    world.remind()
    world.advance(1000)
    assert (len(shop.requests), world.reminder()["state"]) == (1, "delivered")


def test_in_progress_record_with_no_rival_spends_no_attempt(world, shop):
    world.after(calls("deliver", "PutItem", containing=IDEMPOTENCY), lose_response)
    world.remind()
    world.advance(1)
    assert (shop.requests, world.reminder()["attempt_count"]) == ([], 0)
    world.advance(200)
    assert (len(shop.requests), world.reminder()["attempt_count"], world.reminder()["maybe_sent"]) == (1, 1, False)


@pytest.mark.parametrize("step", ["queued", "sending", "delivered"])
def test_write_whose_response_was_lost_goes_on_as_its_own(world, shop, step):
    hook = world.after(writes_state(step), lose_response)
    world.remind()
    world.advance(1)
    assert (hook.fired, len(shop.requests), world.reminder()["state"]) == (1, 1, "delivered")
    assert world.metric("Delivered") == [1]


def test_table_down_for_a_while_loses_nothing(world, shop):
    world.remind("soon", 30)
    world.remind("later", 300)
    world.hold(hold_seconds=200)
    outage = world.before(calls(service="dynamodb"), lambda call: aws_error("InternalServerError", 500), times=1e9)
    world.advance(600)
    assert (world.post("/v1/reminders/cancel", key="later").status, shop.requests) == (503, [])
    outage.times = 0
    world.advance(120)
    assert sorted(shop.keys) == ["later", "reservation-8472-expiry", "soon"]


def test_transaction_conflicts_and_throttles_are_retried_not_taken_for_a_lost_race(world, shop):
    reasons = [{"Code": "TransactionConflict"}, {"Code": "ThrottlingError"}]
    busy = aws_error("TransactionCanceledException", CancellationReasons=reasons)
    world.before(calls("api", "TransactWriteItems"), lambda call: busy, times=3)
    world.before(writes_state("delivered"), lambda call: aws_error("TransactionConflictException"), times=2)
    world.hold()
    world.advance(1201)
    assert (world.reminder("reservation-8472-reminder")["state"], world.metric("TransitionConflicts")) == (
        "delivered",
        [],
    )


def test_start_renews_a_lease_that_would_end_during_the_send(world, shop):
    shop.seconds = 14
    world.remind()
    world.advance(119, outage=True)
    world.advance(2)
    world.tick()
    world.advance(600)
    assert (len(shop.requests), world.metric("LeaseExpirations")) == (1, [])


def test_stalled_worker_is_dead_before_its_lease_ends(world, shop):
    world.before(calls("deliver", "PutItem", containing=IDEMPOTENCY), lambda call: world.clock.sleep(55))
    world.remind()
    world.advance(70, outage=True)  # 50 s of the queued lease are left
    world.advance(51)
    world.tick()
    world.advance(0)
    assert world.post("/v1/reminders/cancel", key="k").status == 202
    world.advance(600)
    assert (len(shop.requests), world.reminder()["state"]) == (1, "delivered")


def test_late_worker_cannot_finish_a_reclaimed_reminder(world, shop):
    world.remind()
    late = fenced_writes.start(
        world.runtime, table.get(world.runtime, Reminder, keys.reminder_id("k")), None, now=world.now
    )
    shop.answer = HANG
    world.advance(130)
    assert world.row()["s"] == "sending"
    before = world.row()
    lanes = read_lanes(world.runtime, ["shop"])
    assert fenced_writes.finish(world.runtime, late, Result("permanent"), lanes, now=world.now) is None
    assert world.row() == before


def test_duplicate_messages_send_once(world, shop):
    shop.seconds = 1
    world.remind()
    for _ in range(25):
        world.emulator.queues[world.settings.queue_url].send(world.messages[0], world.now)
    world.advance(600)
    assert len(shop.requests) == 1


def test_stray_message_does_not_start_a_reminder_early(world, shop):
    world.remind(delay_seconds=100)
    world.emulator.queues[world.settings.queue_url].send(world.messages[0], after(world.now, 98))
    world.emulator.queues[world.settings.queue_url].send(world.messages[0], world.now)
    world.advance(600)
    assert [world.seconds_since_start(each.at) for each in shop.requests] == [100]


def test_batch_that_partly_fails_to_enqueue_is_left_to_the_next_pass(world, shop):
    def refuse_the_last_three(call):
        request = json.loads(call.body)
        for entry in request["Entries"][:-3]:
            world.emulator.queues[request["QueueUrl"]].send(entry["MessageBody"], world.now)
        failed = [
            {"Id": entry["Id"], "SenderFault": False, "Code": "InternalError"} for entry in request["Entries"][-3:]
        ]
        return json_reply(200, {"Successful": [], "Failed": failed})

    world.advance(1)
    world.before(calls("api", "SendMessageBatch"), refuse_the_last_three)
    world.remind_many(10)
    world.advance(1)
    assert len(shop.requests) == 7
    world.advance(58)
    assert sorted(shop.keys) == [f"k{n}" for n in range(10)]


def test_lost_message_is_made_up_for_by_the_lease(world, shop):
    world.remind()
    world.emulator.queues[world.settings.queue_url].messages.clear()
    world.advance(119)
    assert shop.requests == []
    world.advance(1)
    assert shop.keys == ["k"]


@pytest.mark.parametrize("status", [500, 502, 504])
def test_gateway_error_under_hold_is_unknown(world, status):
    shop = world.webhook(on_unknown="hold")
    shop.script.append(status)
    world.remind()
    world.advance(1000)
    assert (len(shop.requests), world.reminder()["state"]) == (1, "unknown")


def test_only_the_unreadable_message_of_a_batch_fails(world, shop):
    world.remind()
    batch = [Message(world.now, 1, "not json", "first"), Message(world.now, 2, world.messages[0], "second")]
    reply = world.invoke("deliver", events.sqs(world.settings.queue_url, batch))
    assert (reply, shop.keys) == ({"batchItemFailures": [{"itemIdentifier": batch[0].id}]}, ["k"])


@pytest.mark.parametrize("damage", [{"s": {"S": "snoozed"}}, {"f": {"N": "99"}}, {"at": {"S": "{"}}])
def test_row_that_this_release_cannot_read_is_left_alone_and_blocks_nothing(world, shop, damage):
    world.remind("other", 200)
    overdue(world)
    world.stored(PK).attrs.update({name: DynamoType(value) for name, value in damage.items()})
    before = world.row()
    world.advance(600)
    assert (shop.keys, world.row()) == (["other"], before)
    assert world.get("/v1/status")["oldest_due_age_seconds"] == 600
    assert world.post("/v1/reminders/cancel", key="k").status == 409
    assert world.reminder().status in (200, 409)
    assert world.row() == before


def test_attributes_of_a_later_release_survive_every_transition(world, shop):
    shop.script.append(LOSE)
    overdue(world)
    world.stored(PK).attrs["new"] = DynamoType({"S": "kept"})
    world.advance(10 * 86400)
    assert (world.row()["s"], world.row()["new"], "c" in world.row()) == ("delivered", "kept", False)


def test_rule_that_throws_is_put_off_and_blocks_no_other(world, shop):
    world.rule("broken", cron="0 15 * * *")
    world.rule("sound", cron="0 15 * * *")
    world.stored("rule#broken").attrs["sc"] = DynamoType({"S": '{"cron": "0 15 * * *", "timezone": "Gone/Zone"}'})
    world.advance(3900)
    assert shop.keys == ["sound/2026-10-24T15:00:00Z"]
    assert world.get("/v1/status")["oldest_due_age_seconds"] == 300
    assert {line["id"] for line in world.errors()} == {"broken"}
    world.logs.clear()


def test_write_that_times_out_on_every_try_is_a_503(world, shop):
    world.before(calls("api", "PutItem"), lose_response, times=3)
    assert world.post("/v1/reminders", key="k", destination="shop", delay_seconds=0).status == 503


def test_refused_start_goes_on_if_the_token_is_its_own(world, shop):
    def cancel_and_lose_the_response(call):
        assert world.post("/v1/reminders/cancel", key="k").status == 202
        lose_response(call)

    world.after(writes_state("sending"), cancel_and_lose_the_response)
    world.remind()
    world.advance(1)
    assert (len(shop.requests), world.reminder()["state"]) == (1, "delivered")


def test_failed_second_permit_is_no_unknown_outcome(world, shop):
    def slip_and_break_the_counter(call):
        world.before(calls("deliver", containing="permits#"), lambda call: aws_error("Down", 500), times=3)
        world.clock.sleep(1)

    world.after(writes_state("sending"), slip_and_break_the_counter)
    world.remind()
    world.advance(5)
    assert (len(shop.requests), world.reminder()["attempt_count"], world.reminder()["maybe_sent"]) == (1, 1, False)


def test_notice_for_a_destination_newer_than_the_pass_lands_where_passes_read(world):
    world.webhook("wide", rate_per_second=1000)

    def create_meanwhile(call):
        world.webhook("new")
        world.hold(destination="new", hold_seconds=1)
        world.clock.time = after(world.now, 1)

    world.before(calls("reconcile", "Query", containing="_expiries"), create_meanwhile)
    world.before(calls("api", "SendMessageBatch"), lambda call: aws_error("Down", 500), times=3)
    world.tick()
    assert world.row("reservation-8472-expiry")["dk"].removesuffix("#leased") == "new#0"


def test_one_lost_response_is_no_duplicate_until_a_second_attempt_starts(world, shop):
    shop.script += [LOSE, LOSE]
    world.remind("cancelled")
    world.remind("repeated")
    world.advance(1)
    cancelled = world.post("/v1/reminders/cancel", key="cancelled")
    assert (cancelled["maybe_sent"], cancelled["possible_duplicate"]) == (True, False)
    assert not world.reminder("repeated")["possible_duplicate"]
    world.advance(10)
    assert world.reminder("repeated")["possible_duplicate"]


def test_second_attempt_that_is_withdrawn_is_no_duplicate(world, shop):
    shop.script.append(LOSE)
    world.remind()
    world.advance(1)
    world.before(calls("deliver", "PutItem", containing=IDEMPOTENCY), lambda call: aws_error("AccessDeniedException"))
    world.advance(10)
    assert (world.reminder()["attempt_count"], world.reminder()["possible_duplicate"]) == (1, False)


def test_start_that_lands_though_every_try_times_out_is_not_in_doubt(world):
    shop = world.webhook(on_unknown="hold")
    world.after(writes_state("sending"), lose_response, times=3)
    world.remind()
    world.advance(1)
    assert (world.reminder()["state"], world.reminder()["maybe_sent"], shop.keys) == ("delivered", False, ["k"])


def test_tick_goes_on_when_its_heartbeat_cannot_be_written(world, shop):
    world.remind_many(3, 200)
    world.advance(200, outage=True)
    busy = world.before(
        calls("reconcile", "UpdateItem", containing="learned#_all"),
        lambda call: aws_error("TransactionConflictException"),
        99,
    )
    world.advance(1)
    assert busy.fired and len(shop.keys) == 3
