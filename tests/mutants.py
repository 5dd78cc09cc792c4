"""Takes out one safeguard at a time, in a copy of the code, and expects its named test to fail.

With --simulation, the seeded simulation is the only judge, which shows how much its checkers see.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
REMINDERS, TABLE = "store/reminders.py", "store/table.py"

# Safeguard: the test that must catch it, the file, and each text with what replaces it.
MUTANTS = {
    "the token fence": (
        "test_late_worker_cannot_finish_a_reclaimed_reminder",
        REMINDERS,
        ("reminder and reminder.token == lease.token", "reminder and reminder.state == states.SENDING"),
    ),
    "the re-check before a send": (
        "test_confirm_between_selection_and_start_stops_the_reminder",
        REMINDERS,
        ("guard=_owner_guard(reminder)", "guard=None"),
    ),
    "the expiry's condition": (
        "test_expiry_loses_to_a_confirm_that_landed_first",
        TABLE,
        (
            "Item.version == item.version)",
            'Item.pk.exists() if "expired" in staged.attribute_values.values() else Item.version == item.version)',
        ),
    ),
    "transitions are conditional on the version": (
        "test_stale_claim_does_not_send_a_backed_off_reminder_early",
        TABLE,
        (
            "Item.version == item.version)",
            "Record.state == self.read(Record, item.pk, item.sk).state if isinstance(item, Record) else Item.pk.exists())",
        ),
    ),
    "a cancel during a send is stored": (
        "test_cancel_during_a_send_is_honoured_by_finish_and_reclaim",
        REMINDERS,
        ("reminder.changed(cancel_asked=True, updated_at=now)", "reminder.changed(updated_at=now)"),
    ),
    "no retry after a cancel": (
        "test_operator_retry_is_refused_once_a_cancel_was_asked",
        REMINDERS,
        ("    if reminder.cancel_asked:\n        raise", "    if False:\n        raise"),
    ),
    "no retry without content": (
        "test_operator_retry_is_refused_once_the_content_is_gone",
        REMINDERS,
        ("if not reminder.has_content or not", "if not"),
    ),
    "the settings keep the timeout under the lease": (
        "test_function_timeout_is_shorter_than_the_lease",
        "settings.py",
        ("self.lease_seconds >= self.function_timeout_seconds + SKEW_SECONDS", "True"),
    ),
    "start renews a lease shorter than the timeout": (
        "test_stalled_worker_is_dead_before_its_lease_ends",
        REMINDERS,
        ("if reminder.wake_at < after(now, settings.function_timeout_seconds + SKEW_SECONDS):", "if False:"),
    ),
    "start needs expires_at to be ahead": (
        "test_start_requires_expires_at_to_be_ahead_not_only_held",
        REMINDERS,
        ("reminder.type == states.EXPIRING and reminder.expires_at <= now", "False"),
    ),
    "the outcome is captured outside the decorator": (
        "test_failed_save_of_the_idempotency_record_does_not_send_again",
        "idempotency.py",
        ("id=lease.id)\n            return captured", "id=lease.id)\n            return None"),
    ),
    "a gateway error under hold is unknown": (
        "test_gateway_error_under_hold_is_unknown",
        "channels/outgoing.py",
        ("status in (500, 502, 504)", "False"),
    ),
    "a refused write reads the row": (
        "test_write_whose_response_was_lost_goes_on_as_its_own",
        TABLE,
        ("stored and stored.stamp == stamp", "False"),
    ),
    "a refused start goes on under its own token": (
        "test_refused_start_goes_on_if_the_token_is_its_own",
        REMINDERS,
        ("stored and stored.token == started.token", "False"),
    ),
    "doubt stays in the outcome class": (
        "test_each_class_goes_in_its_turn",
        "store/retention.py",
        ("changed(attempts=None)", "changed(attempts=None, possible_duplicate=None, maybe_sent=None)"),
    ),
    "the strip is conditional on the version archived": (
        "test_operator_retry_racing_the_purge_keeps_its_content",
        "purge.py",
        (
            "self.table.commit(changed)",
            "self.table.commit(changed.changed(version=self.table.read(Kept, item.pk, item.sk).version))",
        ),
    ),
    "finish stores no details on an erased row": (
        "test_finish_stores_no_transport_details_on_an_erased_row",
        REMINDERS,
        ("        if reminder.erased_at:\n            attempts = []\n", ""),
    ),
    "erasure follows holds and rules": (
        "test_erasure_follows_reminders_that_the_index_does_not_show_yet",
        "api/routes/subjects.py",
        ("ids = [*followed, ", "ids = ["),
    ),
    "a reservation's row goes last": (
        "test_reservation_row_goes_only_after_its_reminders",
        "purge.py",
        ("isinstance(item, Reservation) and not again_at", "False"),
    ),
    "a send that slips takes a new permit": (
        "test_send_that_slips_into_the_next_second_counts_against_that_one",
        "attempt.py",
        ("while (second := second_of(clock.now())) not in permitted:", "while False:"),
    ),
}


def is_caught(name):
    test, file, (old, new) = MUTANTS[name]
    with tempfile.TemporaryDirectory() as folder:
        core = shutil.copytree(ROOT / "layers/core/duework_core", Path(folder, "duework_core"))
        source = (core / file).read_text()
        assert source.count(old) == 1, f"{name}: its text is no longer in {file} exactly once"
        (core / file).write_text(source.replace(old, new))
        [path] = (path for path in ROOT.glob("tests/*/test_*.py") if f"def {test}(" in path.read_text())
        target = "tests/simulation" if "--simulation" in sys.argv else f"{path}::{test}"
        command = [sys.executable, "-m", "pytest", "-x", "-q", "--tb=line", "-p", "no:cacheprovider", target]
        run = subprocess.run(command, cwd=ROOT, env=os.environ | {"PYTHONPATH": folder}, capture_output=True, text=True)
    caught = run.returncode == 1 and "1 failed" in run.stdout
    print(f"{'caught  ' if caught else 'SURVIVED'} {name}", flush=True)
    return caught


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(is_caught, MUTANTS))
    print(f"{sum(results)} of {len(results)} mutants caught")
    sys.exit(not all(results))
