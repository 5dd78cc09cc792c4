"""Takes out one safeguard at a time, in a copy of the code, and expects its named test to fail.

A mutant quotes an expression or a statement, and is matched by its syntax tree, so formatting does not matter.
Those of the scheduler, timers and replays name a history. With --simulation, the first histories judge the others.
"""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
CORE = ROOT / "layers/core/duework_core"
TRANSITIONS, WRITES = "store/reminder_transitions.py", "store/writes.py"

# Safeguard: the test that must catch it, the file, some code there, and what replaces it.
MUTANTS = {
    "the token fence": (
        "test_late_worker_cannot_finish_a_reclaimed_reminder",
        "sending/fenced_writes.py",
        "not (stored and stored.token == started.token)",
        "not (stored and stored.state == 'sending')",
    ),
    "the re-check before a send": (
        "test_confirm_between_selection_and_start_stops_the_reminder",
        "sending/attempt.py",
        "owner_kinds.guard(reminder, now)",
        "None",
    ),
    "the expiry's condition": (
        "test_expiry_loses_to_a_confirm_that_landed_first",
        WRITES,
        "Item.version == item.version",
        "Item.pk.exists() if 'expired' in row.attribute_values.values() else Item.version == item.version",
    ),
    "transitions are conditional on the version": (
        "test_stale_claim_does_not_send_a_backed_off_reminder_early",
        WRITES,
        "Item.version == item.version",
        "IndexRow.state == table.read(IndexRow, item.pk, item.sk).state if isinstance(item, Record) else Item.pk.exists()",  # noqa: E501
    ),
    "a cancel during a send is stored": (
        "test_cancel_during_a_send_is_honoured_by_finish_and_reclaim",
        TRANSITIONS,
        "row = ask_to_cancel(reminder, now=now)",
        "row = reminder.copy()",
    ),
    "no retry after a cancel": (
        "test_operator_retry_is_refused_once_a_cancel_was_asked",
        "domain/reminders.py",
        "raise Conflict('cancel_requested', 'A cancel was asked for it. Create a reminder under a new key.')",
        "pass",
    ),
    "no retry without content": (
        "test_operator_retry_is_refused_once_the_content_is_gone",
        "actions/reminders.py",
        "views.has_content(call, reminder)",
        "call.runtime.settings.retention.keeps_content(reminder.ended_at, call.now())",
    ),
    "the lease follows from the timeout": (
        "test_whatever_the_template_accepts_can_run",
        "runtime/settings.py",
        "self.function_timeout_seconds + SKEW_SECONDS",
        "0",
    ),
    "start renews a lease shorter than the timeout": (
        "test_stalled_worker_is_dead_before_its_lease_ends",
        TRANSITIONS,
        "reminder.lease_ends_at < after(now, settings.function_timeout_seconds + SKEW_SECONDS)",
        "False",
    ),
    "start needs expires_at to be ahead": (
        "test_start_requires_expires_at_to_be_ahead_not_only_held",
        "domain/decision.py",
        "cutoff_at is None or now < cutoff_at",
        "True",
    ),
    "the outcome is captured outside the decorator": (
        "test_failed_save_of_the_idempotency_record_does_not_send_again",
        "sending/once.py",
        "self._runtime.report('the idempotency table failed', error, id=lease.id)",
        "captured.clear()",
    ),
    "a gateway error under hold is unknown": (
        "test_gateway_error_under_hold_is_unknown",
        "channels/channel.py",
        "status in (500, 502, 504)",
        "False",
    ),
    "a refused write reads the row": (
        "test_write_whose_response_was_lost_goes_on_as_its_own",
        WRITES,
        "stored.write_id == first.write_id",
        "False",
    ),
    "a refused start goes on under its own token": (
        "test_refused_start_goes_on_if_the_token_is_its_own",
        "sending/fenced_writes.py",
        "return stored",
        "pass",
    ),
    "doubt stays in the outcome class": (
        "test_each_class_goes_in_its_turn",
        "store/reminders.py",
        "self.attempts = self.retries = None",
        "self.attempts = self.possible_duplicate = self.maybe_sent = None",
    ),
    "the strip is conditional on the version archived": (
        "test_operator_retry_racing_the_purge_keeps_its_content",
        "duties/purge.py",
        "save(self.runtime, stripped, updates=updates)",
        "(setattr(stripped, 'version', Item.get(item.pk, item.sk).version), save(self.runtime, stripped))",
    ),
    "finish stores no details on an erased row": (
        "test_finish_stores_no_transport_details_on_an_erased_row",
        "sending/fenced_writes.py",
        "transitions.finish(reminder, result, to, in_doubt=proven.outcome == 'unknown', now=now)",
        "transitions.finish(setattr(row := reminder.copy(), 'attempts', started.attempts) or row, result, to, in_doubt=False, now=now)",  # noqa: E501
    ),
    "erasure follows owners": (
        "test_erasure_follows_reminders_that_the_index_does_not_show_yet",
        "actions/bulk_endings.py",
        "_reminder_keys(each.row)",
        "[]",
    ),
    "a reservation's row goes last": (
        "test_reservation_row_goes_only_after_its_reminders",
        "duties/purge.py",
        "item.OUTLIVES_REMINDERS",
        "False",
    ),
    "a send that slips takes a new permit": (
        "test_send_that_slips_into_the_next_second_counts_against_that_one",
        "sending/attempt.py",
        "permits.renew(runtime, permit)",
        "True",
    ),
    "dropping a step is conditional on its version": (
        "test_step_that_starts_while_it_is_being_dropped_is_not_replaced",
        WRITES,
        "Item.version == item.version",
        "Item.pk.exists() if item.attribute_values.get('reason') == 'timer_changed' else Item.version == item.version",
    ),
    "a step under way stays listed": (
        "test_step_under_way_is_still_retried_after_a_change_that_leaves_its_time",
        "actions/timer_revisions.py",
        "set(revised.too_late_at_by_id.keys())",
        "{each.id for each in new}",
    ),
    "a step that is listed again gets a new version": (
        "test_step_that_is_listed_again_while_a_worker_suppresses_it_is_not_lost",
        "actions/replacement.py",
        "each.first_id not in was_allowed",
        "False",
    ),
    "a step that was owed is made however late": (
        "test_overdue_warning_is_not_lost_by_a_change_of_words",
        "domain/steps.py",
        "earlier == 'owed'",
        "False",
    ),
    "a cancel with a sequence is stored for an unknown timer": (
        "test_cancel_that_overtakes_its_create_is_kept",
        "actions/timers.py",
        "timer_views.require(call, name) if sequence is None else _read_or_new(call, name)",
        "timer_views.require(call, name)",
    ),
    "a timer's row goes last": (
        "test_timer_is_archived_and_its_row_goes_only_after_its_reminders",
        "duties/purge.py",
        "item.OUTLIVES_REMINDERS",
        "item.KIND == 'reservation'",
    ),
    "a fallback inherits its owner": (
        "test_fallback_is_bound_as_the_first_reminder_was",
        "sending/endings.py",
        "fallback.inherit_owner(first)",
        "None",
    ),
    "a cancel stops the fallback": (
        "test_cancel_that_was_asked_stops_the_fallback",
        "sending/endings.py",
        "reminder.cancel_asked",
        "False",
    ),
    "a subject's cancel stops a later bounce's fallback": (
        "test_bounce_after_its_subject_was_cancelled_has_no_fallback",
        "actions/bulk_endings.py",
        "transitions.ask_to_cancel(row, now=now)",
        "row",
    ),
    "erasure follows a reminder to its fallback": (
        "test_erasure_follows_a_reminder_to_its_fresh_fallback",
        "actions/bulk_endings.py",
        "table.records(runtime, fresh)",
        "[]",
    ),
    "each ending has its own report key": (
        "test_each_ending_has_its_own_report_and_only_the_first_a_fallback",
        "sending/endings.py",
        "keys.follower_key('report', ended.id, runtime.token())",
        "ended.key + '/report'",
    ),
    "the window is judged again at start": (
        "test_window_is_judged_again_at_start",
        "sending/attempt.py",
        "decisions.decide(runtime.settings, reminder, lanes, now=now)",
        "None",
    ),
    "waiting for a window does not run down the ceiling": (
        "test_weekend_between_two_attempts_does_not_run_down_the_ceiling",
        "store/reminders.py",
        "self.window_wait_seconds or 0",
        "0",
    ),
    "a calendar's old form lasts through the look-ahead": (
        "test_last_working_day_fires_once_however_the_calendar_is_edited",
        "actions/calendars.py",
        "runtime.settings.look_ahead_seconds + SKEW_SECONDS",
        "0",
    ),
    "a waiting worker takes more": (
        "test_ten_that_hang_together_delay_no_neighbour",
        "duties/deliver.py",
        "runtime.now() >= self.takes_until",
        "True",
    ),
    "a worker stops taking more in time": (
        "test_attempt_is_never_cut_short_by_a_worker_that_took_it_late",
        "duties/deliver.py",
        "runtime.now() >= self.takes_until",
        "False",
    ),
    "a row is announced": ("test_note_is_written_before_its_row", WRITES, "changed & indexed_by", "False"),
    "the sweep finds what was not": (
        "test_lost_note_costs_time_and_never_a_reminder",
        "sending/active_shards.py",
        "found - {each.shard for each in listed}",
        "set()",
    ),
    "a pool is taken from only while it has enough": (
        "test_last_unit_that_goes_between_the_read_and_the_write_is_sold_out",
        "store/pools.py",
        "available < 0",
        "False",
    ),
    "a pool changes by an add, with no version": (
        "test_buyer_does_not_lose_to_another_while_there_is_stock_for_both",
        "store/pools.py",
        "Pool.generation == self.generation",
        "Pool.change_count == self.change_count",
    ),
    "a pool changes in its hold's transaction": (
        "test_write_whose_answer_is_lost_counts_once",
        "actions/reservations.py",
        "save_change(call.runtime, change, updates=updates)",
        "save_change(call.runtime, Change(call.audit('stock')), updates=updates) and save_change(call.runtime, change)",
    ),
    "a release takes its share out of the archived count": (
        "test_release_after_the_purge_keeps_the_pool_right_and_is_archived_too",
        "sending/hold_endings.py",
        "-quantity if hold.ttl else 0",
        "0",
    ),
    "a release brings no content back": (
        "test_release_does_not_bring_back_content_that_a_late_purge_has_left",
        "store/reservations.py",
        "not self.keeps_content(retention, now)",
        "False",
    ),
    "an expiry that meets a conflict on its pool stays due": (
        "test_expiry_that_meets_a_conflict_on_its_pool_stays_due",
        WRITES,
        "not failed_its_condition(error)",
        "_send(writes, None, ()) if updates else not failed_its_condition(error)",
    ),
    "an erased hold's notice is made with no content": (
        "test_hold_that_its_subject_ends_returns_its_stock_and_tells_the_shop",
        "actions/bulk_endings.py",
        "not self.erase",
        "True",
    ),
    "a lease is kept apart from the due index": (
        "test_pass_leaves_a_live_lease_that_it_reads_again",
        "store/reminders.py",
        "now < self.lease_ends_at",
        "False",
    ),
    "a retry keeps its age": (
        "test_only_a_retry_enters_the_open_index_and_is_counted_and_listed_once",
        "store/record.py",
        "self.wake_at != since",
        "False",
    ),
    "a report makes no report": ("test_report_makes_no_report", "sending/endings.py", "reminder.is_report", "False"),
    "a repeated receipt is no news": (
        "test_events_twice_and_in_any_order_end_the_same",
        "sending/email_receipts.py",
        "status in (reminder.receipts or {})",
        "False",
    ),
    "a receipt before the finish is told": (
        "test_bounce_before_the_finish_takes_effect_with_it",
        "domain/endings.py",
        "[state, *receipt_statuses]",
        "[state]",
    ),
}

# One for each file of the scheduler, which a history must catch: its kind and seed, the file, the code, the change.
SCHEDULER_MUTANTS = {
    "a follow-up is run": ("large 41", "duties/reconcile.py", "Pass(runtime, Outbox(runtime)).run([shard])", "None"),
    "a worker that waits has room for more": ("large 68", "duties/deliver.py", "self.in_flight.has_room()", "False"),
    "a shard with work stays on the list": ("large 9", "sending/active_shards.py", "each.shard in with_work", "False"),
    "an open attempt is settled, and not sent again": (
        "small 17",
        "sending/attempt.py",
        "reminder.attempt_open",
        "False",
    ),
    "due work keeps its shard listed": (
        "large 9",
        "sending/backlog.py",
        "each.due.number or each.unknown.number",
        "each.unknown.number",
    ),
    "a worker asks for a pass for what it puts back": (
        "large 7",
        "sending/batch.py",
        "pass_requests.follow_up(runtime, shard, runtime.now())",
        "None",
    ),
    "work that is due soon is handed off": ("large 7", "sending/claims.py", "row.wake_at <= soon", "False"),
    "the breaker knows a retry from a first attempt": (
        "large 0",
        "sending/decisions.py",
        "reminder.first_attempt_at is not None",
        "True",
    ),
    "a success releases what waited": ("large 46", "sending/health.py", "after(now, 1)", "None"),
    "a prompt answer raises the limit of open sends": (
        "large 7",
        "sending/in_flight.py",
        "1 + BATCH_SIZE if was_prompt else 1",
        "1",
    ),
    "a released lease can be claimed again": (
        "large 41",
        "sending/leases.py",
        "write_each(runtime, release_one, rows)",
        "None",
    ),
    "a message comes before its time": ("large 7", "sending/messages.py", "-LEAD_SECONDS", "5"),
    "only a success is stored": ("small 17", "sending/once.py", "sent.result.outcome != 'delivered'", "False"),
    "a follow-up is not left to the tick": (
        "large 41",
        "sending/pass_requests.py",
        "delay_seconds > runtime.settings.look_ahead_seconds",
        "delay_seconds > 1",
    ),
    "a pass reads what the breaker postponed": (
        "large 0",
        "sending/passes.py",
        "not lanes.hints(shard.lane).is_failing(now)",
        "False",
    ),
    "a permit is good for one send": ("large 41", "sending/permits.py", "max(0, left)", "len(wanted)"),
    "a failing destination is probed": (
        "large 60",
        "sending/probes.py",
        "runtime.now() < hints.probe_allowed_at",
        "hints.probed_at",
    ),
    "a hold is leased ahead of its expiry": (
        "large 41",
        "sending/due_owners.py",
        "each.needs_a_worker(settings, now)",
        "False",
    ),
    "the next pass comes before the turns run out": (
        "large 41",
        "domain/pacing.py",
        "-FOLLOW_UP_LEAD_SECONDS",
        "2 * FOLLOW_UP_LEAD_SECONDS",
    ),
    "a follow-up makes way for the next": (
        "large 41",
        "store/follow_ups.py",
        "FollowUp.of(shard).delete(FollowUp.at == at)",
        "None",
    ),
    "a throttle ends when it was asked to": (
        "large 0",
        "store/hints.py",
        "field.set(until)",
        "field.set(after(until, 20))",
    ),
    "permits are counted": ("large 41", "store/counters.py", "self.rate - (row.permits - wanted)", "self.rate"),
    "a wake note is written": ("large 41", "store/wake_notes.py", "note.save()", "None"),
}

# Faults of timers, which a history of timers must catch.
TIMER_MUTANTS = {
    "a warning in its retries follows its timer to a later time": (
        "timers 2",
        "actions/replacement.py",
        "each.too_late_at != too_late_at",
        "False",
    ),
    "a warning's fallback follows its owner to a later time": (
        "timers 4",
        "actions/replacement.py",
        "[each.fallback_key for each in kept if each.fallback_key]",
        "[]",
    ),
    "a warning in its retries follows its hold to a later time": (
        "timers 2",
        "actions/reservations.py",
        "dict.fromkeys(allowed, expires_at)",
        "dict.fromkeys(allowed, hold.expires_at)",
    ),
    "a timer's withdrawn step is not taken for a sent one once it is purged": (
        "timers 29",
        "domain/timers.py",
        "'owed' if is_paused else 'none'",
        "'owed' if is_paused else 'spent' if step.key else 'none'",
    ),
    "a timer's sequence is kept for the outcome period from when it was stored": (
        "timers 6",
        "store/timers.py",
        "max(self.ttl, retention.removal_at(now))",
        "self.ttl",
    ),
    "the same put counts a timer on its calendar as it is now": (
        "timers 2",
        "actions/timers.py",
        "is_same_put and not views.has_content(call, timer)",
        "is_same_put",
    ),
    "no step starts while its timer is paused": (
        "timers 5",
        "domain/timers.py",
        "status == 'retrying' and change.is_paused",
        "False",
    ),
}

# Faults of replays and erasures, which a history of those must catch.
REPLAY_MUTANTS = {
    "a replay loses to an erasure that came first": (
        "test_erasing_a_subject_reaches_its_replays_and_stops_one_that_races_it",
        "actions/replays.py",
        "save(runtime, new, replayed)",
        "save(runtime, new)",
    ),
    "erasing a destination leaves a neighbour's rows": (
        "replays 1",
        "actions/erasures.py",
        "lambda row: row.destination == name",
        "lambda row: True",
    ),
    "erasing a destination reaches its owners": (
        "replays 0",
        "actions/erasures.py",
        "indexes.whole_table() | indexes.of_destination(name)",
        "indexes.of_destination(name)",
    ),
    "a replay has the first one's body": (
        "replays 0",
        "actions/replays.py",
        "rendered | {'body': body}",
        "rendered",
    ),
    "a replay makes no fallback": (
        "replays 6",
        "actions/replays.py",
        "new.content = numbers.dumps(rendered | {'body': body})",
        "new.content, new.fallback_to = numbers.dumps({'body': body, 'fallback': {}}), first.fallback_to",
    ),
}

# The safeguards of G17.
RESTORE_MUTANTS = {
    "a restoring stack sends nothing": ("restores 1", "domain/decision.py", "destination.restoring", "False"),
    "a restoring stack runs no hold or rule": ("restores 1", "sending/passes.py", "lanes.is_restoring", "False"),
    "a restoring stack lets an overdue hold be confirmed": (
        "test_hold_that_was_paid_for_after_the_backup_can_be_confirmed_again_and_is_not_sold_twice",
        "sending/due_owners.py",
        "read_lanes(runtime, []).is_restoring",
        "False",
    ),
    "a restored timer's revisions start above the floor": (
        "restores 0",
        "actions/timer_revisions.py",
        "self.lanes.number_floor",
        "0",
    ),
    "a restored hold's warnings start above the floor": (
        "test_no_id_is_used_for_two_events_however_often_one_backup_is_restored",
        "actions/reservations.py",
        "lanes.number_floor",
        "0",
    ),
    "an erasure leaves a line for a restore": (
        "restores 4",
        "actions/erasures.py",
        "restores.record_erasure(call.runtime, 'subject', subject, now=call.now())",
        "None",
    ),
    "a claim marks what the finish of a restore missed": (
        "test_what_the_indexes_hide_from_the_finish_is_marked_all_the_same",
        "sending/claims.py",
        "row.needs_doubt(lanes.stack_row.ran_until)",
        "False",
    ),
}
MUTANTS |= SCHEDULER_MUTANTS | TIMER_MUTANTS | REPLAY_MUTANTS | RESTORE_MUTANTS


def _shape(node):
    return ast.dump(node).replace("Store()", "Load()")


def _parsed(code):
    [statement] = ast.parse(code).body
    return statement.value if isinstance(statement, ast.Expr) else statement


def mutated(source, old, new):
    wanted, found = _shape(_parsed(old)), []

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            if _shape(node) != wanted:
                return self.generic_visit(node)
            found.append(node)
            return _parsed(new)

    tree = Swap().visit(ast.parse(source))
    assert len(found) == 1, f"`{old}` is there {len(found)} times"
    return ast.unparse(tree)


def _command(test):
    if not test.startswith("test_"):
        kind, seed = test.split()
        return [sys.executable, "-m", "tests.simulation.run", "1", seed, kind]
    [path] = (path for path in ROOT.glob("tests/*/test_*.py") if f"def {test}(" in path.read_text())
    target = "tests/simulation" if "--simulation" in sys.argv else f"{path}::{test}"
    return [sys.executable, "-m", "pytest", "-x", "-q", "--tb=line", "-p", "no:cacheprovider", target]


def is_caught(name):
    test, file, old, new = MUTANTS[name]
    with tempfile.TemporaryDirectory() as folder:
        core = shutil.copytree(CORE, Path(folder, "duework_core"))
        (core / file).write_text(mutated((core / file).read_text(), old, new))
        environ = os.environ | {"PYTHONPATH": folder}
        run = subprocess.run(_command(test), cwd=ROOT, env=environ, capture_output=True, text=True, timeout=600)
    # A mutant that cannot even run proves nothing.
    caught = run.returncode == 1 and "1 failed" in run.stdout and "NameError" not in run.stdout
    print(f"{'caught  ' if caught else 'SURVIVED'} {name}", flush=True)
    return caught


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "--simulation"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(is_caught, [name for name in MUTANTS if all(word in name for word in words)]))
    print(f"{sum(results)} of {len(results)} mutants caught")
    sys.exit(not all(results))
