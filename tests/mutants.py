"""Takes out one safeguard at a time, in a copy of the code, and expects its named test to fail.

A mutant quotes an expression or a statement, and is matched by its syntax tree, so formatting does not matter.
"""

import argparse
import ast
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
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
    "the first opt-out is looked for after the start": (
        "test_first_opt_out_that_is_answered_just_before_the_start_holds",
        "sending/withholding.py",
        "not lanes.stack_row.has_opt_outs and recipient_of(started)",
        "False",
    ),
    "an opt-out of every destination counts": (
        "test_it_spares_a_holds_warning_and_not_its_notice",
        "store/opt_outs.py",
        "[(pk, EVERY_LANE), (pk, destination)]",
        "[(pk, destination)]",
    ),
    "a fallback does not get round an opt-out": (
        "test_fallback_goes_only_to_another_address_that_has_not_opted_out",
        "sending/withholding.py",
        "len(set(map(normal_form, recipients))) == 1",
        "False",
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
        "api/reminders/changes.py",
        "has_content(call, reminder)",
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
    "no start after the cutoff": (
        "test_reminder_past_deliver_by_is_suppressed",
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
        "api/bulk_endings.py",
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
        "sending/timer_edits.py",
        "set(timer.too_late_at_by_id.keys())",
        "{each.id for each in new}",
    ),
    "a step that is listed again gets a new version": (
        "test_fallback_that_is_listed_again_while_a_worker_suppresses_it_is_not_lost",
        "sending/replacement.py",
        "each.first_id not in was_allowed",
        "False",
    ),
    "a step that was owed is made however late": (
        "test_overdue_warning_is_not_lost_by_a_change_of_words",
        "domain/steps.py",
        "was_tried or bool(unsent and step.was_wanted)",
        "False",
    ),
    "a cancel with a sequence is stored for an unknown timer": (
        "test_cancel_that_overtakes_its_create_is_kept",
        "api/timers/changes.py",
        "views.require(call, name) if body.sequence is None else _read_or_new(call, name)",
        "views.require(call, name)",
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
        "fallback.inherit_owner(superseding.with_present_cutoff(runtime, first))",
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
        "api/bulk_endings.py",
        "transitions.ask_to_cancel(row, now=now)",
        "row",
    ),
    "erasure follows a reminder to its fallback": (
        "test_erasure_follows_a_reminder_to_its_fresh_fallback",
        "api/bulk_endings.py",
        "table.records_even_damaged(runtime, fresh)",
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
        "api/calendars.py",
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
        "api/reservations/changes.py",
        "save_change(call.runtime, change, updates=updates)",
        "save_change(call.runtime, Change(call.audit('stock')), updates=updates) and save_change(call.runtime, change)",
    ),
    "a release takes its share out of the archived count": (
        "test_release_after_the_purge_keeps_the_pool_right_and_is_archived_too",
        "sending/hold_endings.py",
        "-before if hold.ttl else 0",
        "0",
    ),
    "a booking moves only to a pool that is still there": (
        "test_move_to_a_pool_that_is_deleted_meanwhile_keeps_the_old_place",
        "sending/hold_endings.py",
        "len(wanted) < len(shares or [])",
        "False",
    ),
    "a pool's repeated put undoes no adjustment": (
        "test_repeat_of_the_last_put_undoes_no_adjustment",
        "api/pools.py",
        "pool.put_capacity != body.capacity",
        "pool.capacity != body.capacity",
    ),
    "a pool's bookings are forgotten only on request": (
        "test_booking_that_lands_during_a_delete_keeps_its_pool",
        "store/pools.py",
        "And(Pool.held == 0, Pool.confirmed == 0)",
        "Pool.held == 0",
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
        "api/bulk_endings.py",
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
        "sending/receipts.py",
        "status in (reminder.receipts or {})",
        "False",
    ),
    "a receipt before the finish is told": (
        "test_bounce_before_the_finish_takes_effect_with_it",
        "domain/endings.py",
        "[state, *receipt_statuses]",
        "[state]",
    ),
    "what was wanted and is too late has failed": (
        "test_warnings_that_become_too_late_are_failed_listed_alarmed_and_reported",
        "domain/decision.py",
        "End(states.FAILED, 'too_late')",
        "End(states.SUPPRESSED, 'too_late')",
    ),
    "a new destination of a name gets nothing of the old one": (
        "test_work_that_names_the_old_destination_never_reaches_the_new_one",
        "sending/attempt.py",
        "destination.is_newer_than(reminder)",
        "False",
    ),
    "a deleted rule's reminder does not start after its id is put again": (
        "test_deleted_rule_sends_nothing_more_though_its_id_is_put_again",
        "store/rules.py",
        "cls.first_revision <= reminder.rule_revision",
        "cls.first_revision.exists()",
    ),
    # One for each file of the scheduler.
    "a follow-up is run": (
        "test_shard_has_one_chain_of_passes_however_often_it_is_asked_for",
        "duties/reconcile.py",
        "Pass(runtime, Outbox(runtime), len(shards) + waiting).run(shards)",
        "None",
    ),
    "a worker that waits has room for more": (
        "test_ten_that_hang_together_delay_no_neighbour",
        "duties/deliver.py",
        "self.in_flight.has_room()",
        "False",
    ),
    "a shard with work stays on the list": (
        "test_overdue_work_of_a_paused_destination_is_measured_by_every_tick",
        "sending/active_shards.py",
        "each.shard in with_work",
        "False",
    ),
    "an open attempt is settled, and not sent again": (
        "test_receiver_accepts_and_the_worker_dies_under_hold",
        "sending/attempt.py",
        "reminder.attempt_open",
        "False",
    ),
    "due work keeps its shard listed": (
        "test_overdue_work_of_a_paused_destination_is_measured_by_every_tick",
        "sending/backlog.py",
        "each.due.number or each.unknown.number",
        "each.unknown.number",
    ),
    "a worker asks for a pass for what it puts back": (
        "test_reminder_that_gets_no_permit_in_two_seconds_does_not_wait_for_a_tick",
        "sending/batch.py",
        "pass_requests.follow_up(runtime, shard, runtime.now())",
        "None",
    ),
    "work that is due soon is handed off": (
        "test_work_due_soon_is_handed_off_without_a_pass",
        "sending/claims.py",
        "row.wake_at <= soon",
        "False",
    ),
    "the breaker knows a retry from a first attempt": (
        "test_good_reminder_does_not_wait_behind_bad_ones",
        "sending/decisions.py",
        "reminder.first_attempt_at is not None",
        "True",
    ),
    "a success releases what waited": (
        "test_retries_go_within_seconds_of_a_success",
        "sending/health.py",
        "after(now, 1)",
        "None",
    ),
    "a prompt answer raises the limit of open sends": (
        "test_burst_to_a_prompt_receiver_is_sent_in_parallel",
        "sending/in_flight.py",
        "1 + BATCH_SIZE if was_prompt else 1",
        "1",
    ),
    "a refused permit does not raise the limit of open sends": (
        "test_refused_permit_does_not_raise_the_limit_of_open_sends",
        "sending/batch.py",
        "self.limit.release(name, len(grant.refused), was_prompt=False)",
        "self.limit.release(name, len(grant.refused), was_prompt=True)",
    ),
    "what is claimed ahead counts toward a shard's share of the queue": (
        "test_what_is_claimed_ahead_of_its_time_fills_no_more_than_a_share_of_the_queue",
        "domain/pacing.py",
        "turn_at > due_at or is_full or not self.claims_ahead",
        "turn_at > due_at or not self.claims_ahead",
    ),
    "a crowd that rules make takes turns": (
        "test_occurrences_of_many_rules_fill_no_more_than_the_queue",
        "sending/due_owners.py",
        "claims.hand_off_or_leave",
        "claims.hand_off",
    ),
    "holds of one pool expire together": (
        "test_holds_that_expire_together_give_back_their_stock_and_delay_no_other_shop",
        "sending/due_owners.py",
        "len(ids) > 1",
        "False",
    ),
    "a released lease can be claimed again": (
        "test_batch_that_partly_fails_to_enqueue_is_left_to_the_next_pass",
        "sending/leases.py",
        "write_each(runtime, release_one, rows)",
        "None",
    ),
    "a message comes before its time": (
        "test_reminder_is_sent_at_its_time_and_not_a_millisecond_before",
        "sending/messages.py",
        "-LEAD_SECONDS",
        "5",
    ),
    "only a success is stored": (
        "test_backoff_doubles_with_jitter_up_to_the_cap",
        "sending/once.py",
        "sent.result.outcome != 'delivered'",
        "False",
    ),
    "a follow-up is not left to the tick": (
        "test_backlog_drains_at_its_rate_with_no_gap_between_passes",
        "sending/pass_requests.py",
        "each <= runtime.settings.look_ahead_seconds",
        "each <= 1",
    ),
    "a pass reads what the breaker postponed": (
        "test_retries_go_within_seconds_of_a_success",
        "sending/passes.py",
        "not lanes.hints(shard.lane).is_failing(now)",
        "False",
    ),
    "a permit is good for one send": (
        "test_reminders_that_are_created_one_by_one_keep_to_the_rate",
        "sending/permits.py",
        "max(0, left)",
        "len(wanted)",
    ),
    "a failing destination is probed": (
        "test_failing_destination_is_probed_until_it_recovers",
        "sending/probes.py",
        "runtime.now() < hints.probe_allowed_at",
        "hints.probed_at",
    ),
    "a hold is leased ahead of its expiry": (
        "test_hold_that_a_tick_finds_expires_on_time",
        "sending/due_owners.py",
        "each.needs_a_worker(settings, now)",
        "False",
    ),
    "the next pass comes before the turns run out": (
        "test_backlog_drains_at_its_rate_with_no_gap_between_passes",
        "domain/pacing.py",
        "-FOLLOW_UP_LEAD_SECONDS",
        "2 * FOLLOW_UP_LEAD_SECONDS",
    ),
    "a follow-up makes way for the next": (
        "test_backlog_drains_at_its_rate_with_no_gap_between_passes",
        "store/follow_ups.py",
        "FollowUp.of(shard).delete(FollowUp.at == at)",
        "None",
    ),
    "a throttle ends when it was asked to": (
        "test_sending_goes_on_as_soon_as_a_retry_after_ends",
        "store/hints.py",
        "field.set(until)",
        "field.set(after(until, 20))",
    ),
    "permits are counted": (
        "test_reminders_that_are_created_one_by_one_keep_to_the_rate",
        "store/counters.py",
        "self.rate - (row.permits - wanted)",
        "self.rate",
    ),
    "a wake note is written": (
        "test_later_work_is_on_time_without_the_scan_for_lost_notes",
        "store/wake_notes.py",
        "note.save()",
        "None",
    ),
    # Timers, and the warnings of holds.
    "a warning in its retries follows its timer to a later time": (
        "test_warning_that_is_being_retried_outlives_a_move_that_leaves_its_time_alone",
        "sending/replacement.py",
        "each.too_late_at != too_late_at",
        "False",
    ),
    "a warning's fallback follows its owner to a later time": (
        "test_fallback_of_a_warning_outlives_the_holds_earlier_expiry",
        "sending/replacement.py",
        "[each.fallback_key for each in kept if each.fallback_key]",
        "[]",
    ),
    "a warning in its retries follows its hold to a later time": (
        "test_warning_in_its_retries_outlives_the_holds_earlier_expiry",
        "api/reservations/changes.py",
        "dict.fromkeys(change.row.allowed_ids or (), hold.expires_at)",
        "{row.id: row.too_late_at for row in [*earlier.values(), *change.made] if row.id in change.row.allowed_ids}",
    ),
    "a timer's withdrawn step is not taken for a sent one once it is purged": (
        "test_step_that_was_cancelled_and_purged_is_not_taken_for_sent",
        "store/timers.py",
        "step.key in withdrawn_keys",
        "False",
    ),
    "a timer's sequence is kept for the outcome period from when it was stored": (
        "test_number_is_kept_for_the_outcome_period_from_when_it_was_stored",
        "store/timers.py",
        "max(self.ttl, retention.removal_at(now))",
        "self.ttl",
    ),
    "the same put counts a timer on its calendar as it is now": (
        "test_put_counts_on_the_calendar_as_it_is_now_unless_it_repeats_its_sequence",
        "api/timers/changes.py",
        "is_same_put and not has_content(call, timer)",
        "is_same_put",
    ),
    "no step starts while its timer is paused": (
        "test_step_that_was_being_retried_waits_out_a_pause_and_goes_once",
        "sending/timer_edits.py",
        "return replace(step, key=old.key if fate == 'same_event' else None, is_withdrawn=True), None",
        "pass",
    ),
    "step rule 1: a send from before the start does not count": (
        "test_one_name_pages_for_each_of_three_incidents",
        "domain/steps.py",
        "(each.tried_at or each.ended_at or since) >= since",
        "True",
    ),
    "step rule 1: a send that was purged does not count for a later start": (
        "test_alarm_that_has_been_purged_does_not_pass_for_that_of_a_later_start",
        "store/lookups.py",
        "min(step.due_at, self.purged_by)",
        "step.due_at",
    ),
    "step rule 2: only a put or a move repeats a step": (
        "test_step_that_was_sent_goes_again_after_a_move_and_not_after_a_pause",
        "domain/steps.py",
        "send is present and not step.has_moved",
        "False",
    ),
    "step rule 2: with a start, no step is repeated for a past time": (
        "test_scan_from_before_the_alarm_repeats_no_alarm",
        "domain/steps.py",
        "step.has_started_at",
        "False",
    ),
    "step rule 2: a slip is no news": (
        "test_slip_is_no_news_to_a_person",
        "domain/steps.py",
        "step.is_to_person",
        "False",
    ),
    "step rule 3: a step that was tried keeps its id": (
        "test_step_that_met_a_504_keeps_its_id",
        "sending/timer_edits.py",
        "reminder.repeat(tried)",
        "None",
    ),
    "step rule 3: each attempt has the present content": (
        "test_operators_retry_goes_to_the_corrected_recipient",
        "store/timers.py",
        "cls.revision == reminder.timer_revision",
        "cls.revision.exists()",
    ),
    "step rule 4: a put leaves a pause alone": (
        "test_put_of_another_payload_leaves_a_pause",
        "api/timers/changes.py",
        "body.restart or has_new_start or timer.state == states.CANCELLED",
        "True",
    ),
    "step rule 4: a put of the same time leaves a snooze alone": (
        "test_snooze_stays_until_a_put_has_another_time",
        "api/timers/changes.py",
        "not is_other_time",
        "False",
    ),
    "only the latest warning goes to a person": (
        "test_only_the_latest_warning_goes_when_the_window_opens",
        "sending/superseding.py",
        "None if is_same_time else next_at.get(person)",
        "None",
    ),
    # Replays and erasures.
    "a replay loses to an erasure that came first": (
        "test_erasing_a_subject_reaches_its_replays_and_stops_one_that_races_it",
        "api/reminders/replays.py",
        "save(runtime, new, replayed)",
        "save(runtime, new)",
    ),
    "erasing a destination leaves a neighbour's rows": (
        "test_erasing_a_destination_leaves_what_its_timer_sent_to_another",
        "api/erasures.py",
        "lambda row: row.destination == name",
        "lambda row: True",
    ),
    "erasing a destination reaches its owners": (
        "test_erasing_a_destination_reaches_all_its_work_and_nothing_of_a_neighbours",
        "api/erasures.py",
        "indexes.whole_table() | indexes.of_destination(name)",
        "indexes.of_destination(name)",
    ),
    "a replay has the first one's body": (
        "test_replay_repeats_the_body_and_id_of_every_kind_of_event",
        "api/reminders/replays.py",
        "rendered | {'body': body}",
        "rendered",
    ),
    "a replay makes no fallback": (
        "test_replay_goes_at_the_rate_and_makes_no_second_fallback",
        "api/reminders/replays.py",
        "new.content = numbers.dumps(rendered | {'body': body})",
        "new.content, new.fallback_to = numbers.dumps({'body': body, 'fallback': {}}), first.fallback_to",
    ),
    # The safeguards of G17.
    "a restoring stack sends nothing": (
        "test_nothing_happens_until_the_finish_which_marks_what_the_old_stack_may_have_sent",
        "domain/decision.py",
        "destination.restoring",
        "False",
    ),
    "a restoring stack runs no hold or rule": (
        "test_nothing_happens_until_the_finish_which_marks_what_the_old_stack_may_have_sent",
        "sending/passes.py",
        "lanes.is_restoring",
        "False",
    ),
    "a restoring stack lets an overdue hold be confirmed": (
        "test_hold_that_was_paid_for_after_the_backup_can_be_confirmed_again_and_is_not_sold_twice",
        "sending/due_owners.py",
        "read_lanes(runtime, []).is_restoring",
        "False",
    ),
    "a restored timer's revisions start above the floor": (
        "test_no_id_is_used_for_two_events_however_often_one_backup_is_restored",
        "sending/timer_edits.py",
        "self.lanes.number_floor",
        "0",
    ),
    "a restored hold's warnings start above the floor": (
        "test_no_id_is_used_for_two_events_however_often_one_backup_is_restored",
        "api/reservations/changes.py",
        "lanes.number_floor",
        "0",
    ),
    "an erasure leaves a line for a restore": (
        "test_what_was_erased_after_the_backup_stays_erased",
        "api/erasures.py",
        "restores.record_erasure(call.runtime, 'subject', body.subject, now=call.now())",
        "None",
    ),
    "nothing is past during a restore": (
        "test_rules_request_that_is_repeated_hours_later_loses_no_occurrence",
        "store/lanes.py",
        "min(now, self.backup_at)",
        "now",
    ),
    "a claim marks what the finish of a restore missed": (
        "test_what_the_indexes_hide_from_the_finish_is_marked_all_the_same",
        "sending/claims.py",
        "row.needs_doubt(lanes.stack_row.ran_until)",
        "False",
    ),
}


class Stale(Exception):
    """A mutant's file, quote or test is no longer as it says."""


def _shape(node):
    return ast.dump(node).replace("Store()", "Load()")


def _parsed(code):
    [statement] = ast.parse(code).body
    return statement.value if isinstance(statement, ast.Expr) else statement


def mutated(source, old, new):
    quote, found = _parsed(old), []

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            if type(node) is not type(quote) or _shape(node) != _shape(quote):
                return self.generic_visit(node)
            found.append(node)
            return _parsed(new)

    tree = Swap().visit(ast.parse(source))
    if len(found) != 1:
        raise Stale(f"`{old}` is there {len(found)} times")
    return ast.unparse(tree)


@cache
def _test_sources():
    return {path.relative_to(ROOT).as_posix(): path.read_text() for path in ROOT.glob("tests/*/test_*.py")}


def node_id(test):
    paths = [path for path, source in _test_sources().items() if f"def {test}(" in source]
    if len(paths) != 1:
        raise Stale(f"{len(paths)} tests are named {test}")
    return f"{paths[0]}::{test}"


def applies(name):
    test, file, old, new = MUTANTS[name]
    try:
        mutated((CORE / file).read_text(), old, new)
        node_id(test)
    except (Stale, FileNotFoundError) as error:
        print(f"STALE    {name} ({file}): {error}", flush=True)
        return False
    return True


def _pytest(*arguments, **environ):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=line", "--color=no", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=ROOT, env=os.environ | environ, capture_output=True, text=True, timeout=900)


def passed_in(report, target):
    """Say whether pytest's summary has the target, and shows that each of its cases passed."""
    return set(re.findall(rf"^(PASSED|FAILED|ERROR) {re.escape(target)}\b", report, re.MULTILINE)) == {"PASSED"}


def is_caught(name, target, unmutated_report):
    if not passed_in(unmutated_report, target):
        print(f"UNPROVEN {name}: {target} does not pass without the mutation", flush=True)
        return False
    _, file, old, new = MUTANTS[name]
    with tempfile.TemporaryDirectory() as folder:
        core = shutil.copytree(CORE, Path(folder, "duework_core"))
        (core / file).write_text(mutated((core / file).read_text(), old, new))
        run = _pytest("-x", target, PYTHONPATH=folder)
    # A mutant that cannot even run proves nothing.
    caught = run.returncode == 1 and "1 failed" in run.stdout and "NameError" not in run.stdout
    print(f"{'caught  ' if caught else 'SURVIVED'} {name}", flush=True)
    return caught


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutants", description=__doc__)
    parser.add_argument("words", nargs="*", help="select the mutants whose names have all of these")
    parser.add_argument("--check", action="store_true", help="only check that each quote and test is still there")
    parser.add_argument("--simulation", action="store_true", help="judge by the first histories instead")
    options = parser.parse_args()
    selected = [name for name in MUTANTS if all(word in name for word in options.words)]
    if not selected:
        parser.error("no mutant's name has all of those words")
    names = [name for name in selected if applies(name)]
    print(f"{len(names)} of {len(selected)} mutants apply", flush=True)
    if options.check or not names:
        return len(names) < len(selected)
    targets = {name: "tests/simulation" if options.simulation else node_id(MUTANTS[name][0]) for name in names}
    # One run for all the tests, since starting pytest takes longer than most of them.
    report = _pytest("-rpfE", "-n", "auto", *sorted(set(targets.values()))).stdout
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        caught = sum(pool.map(lambda name: is_caught(name, targets[name], report), names))
    print(f"{caught} of {len(selected)} mutants caught")
    return caught < len(selected)


if __name__ == "__main__":
    sys.exit(main())
