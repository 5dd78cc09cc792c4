"""Nothing wanted is dropped in silence (G1), held against a history.

A reminder is free to go once it exists, is due, and its window is open. The checkers work that out from the stored
times and the history's own calendar. They believe a stored reason only if the record shows what it claims.
"""

import json

from tests.simulation.faults import OWNERS

MINUTE = 60_000
NEVER = float("inf")


def _endings(run, state):
    changes = (write for write in run.writes if "k" in write.after and write.before.get("s") != state)
    return [write for write in changes if write.after["s"] == state]


def _first(run, row):
    """Return the reminder that a fallback stands in for, or else the reminder itself."""
    return run.reminders[json.loads(row["ff"])["key"]] if "ff" in row else row


def _too_late_at(row):
    """Return the first millisecond after its deliver_by, or the time that it warns of if that is sooner."""
    warns_of = row["xa"] if row["t"] == "reservation.expiring" else NEVER
    if "ta" in row and int(row["da"]) < int(row["ta"]):
        warns_of = row["ta"]
    return min(float(row.get("db", NEVER)) + 1, float(row.get("la", warns_of)))


def _opens_at(run, row, at):
    while "wn" in row and at // MINUTE % 1440 - 14 * 60 in run.world.closed_minutes:
        at += MINUTE - at % MINUTE
    return at


def was_free(run, row):
    """Say whether a reminder that has just ended was free to go at some time before it was too late."""
    free_at = _opens_at(run, row, max(int(row["ca"]), int(row["da"])))
    return int(row["n"]) > 0 or free_at < min(_too_late_at(row), int(row["ua"]))


def _disowns(owner, first):
    if owner["s"] in ("paused", "deleted", "cancelled", "confirmed", "released"):
        return True
    return "ri" not in first and first["pk"].partition("#")[2] not in owner.get("li", ())


def _was_called_off(run, write):
    """Say whether a caller has moved, paused or ended its owner since it was made. An expiry is nobody's wish."""
    first = _first(run, write.after)
    made_at = max(each.at for each in run.of(first["k"]) if not each.before and each.at <= write.at)
    owners = [f"{kind}#{first[name]}" for name, kind in OWNERS.items() if name in first]
    changes = (each for each in run.writes if each.after["pk"] in owners and made_at <= each.at <= write.at)
    # A timer also replaces a step after a calendar's edit, and one that was in flight at a caller's change.
    asked = (each for each in changes if "ti" in first or each.writer.function == "api")
    return any(each.after["s"] != "expired" and _disowns(each.after, first) for each in asked)


def _is_warning_to_a_person(row):
    return (
        "pe" in row
        and "ff" not in row
        and (row["t"] == "reservation.expiring" or int(row["da"]) < int(row.get("ta", 0)))
    )


def _overtakes(later, first, now):
    is_alike = all(later.get(name) == first.get(name) for name in ("ti", "hi", "d")) and later["pk"] != first["pk"]
    since = 0 if first["da"] == first["ca"] else int(first["da"])  # one that is made late is due when it is made
    return is_alike and _is_warning_to_a_person(later) and since <= int(later["da"]) <= now


def _was_overtaken(run, write):
    """Say whether it is for a person, and a later occurrence of its rule or warning of its owner is made and due."""
    first = _first(run, write.after)
    if "ri" not in first:
        made = (each.after for each in run.writes if not each.before and each.at <= write.at)
        return _is_warning_to_a_person(first) and any(_overtakes(row, first, int(write.after["ua"])) for row in made)
    puts = [each.body for each in run.exchanges if each.path == f"/v1/rules/{first.get('ri')}"]
    made = (each.after for each in run.writes if not each.before and each.at <= write.at and "ff" not in each.after)
    due_times = [int(row["da"]) for row in made if (row.get("ri"), row.get("d")) == (first.get("ri"), first["d"])]
    is_for_a_person = any("recipient" in body and body["catch_up"] != "all" for body in puts)
    return is_for_a_person and any(int(first["da"]) < at <= int(write.after["ua"]) for at in due_times)


def _was_asked_to_cancel(run, write):
    row = write.after
    for each in (each for each in run.exchanges if each.began_at <= write.at):
        if each.path == "/v1/reminders/cancel" and each.body["key"] == row["k"]:
            return True
        if each.path in ("/v1/subjects/cancel", "/v1/subjects/erase") and each.body["subject"] == row.get("su"):
            return True
    return False


def g1_a_reminder_that_was_free_to_go_is_not_dropped_in_silence(run):
    """It ends delivered, failed or unknown, unless it is superseded or someone calls it off."""
    for write in _endings(run, "cancelled"):
        assert _was_asked_to_cancel(run, write), ("nobody cancelled it", write.at, write.after)
    for write in _endings(run, "suppressed"):
        row = write.after
        if row["r"] == "superseded":
            assert _was_overtaken(run, write), ("nothing superseded it", write.at, row)
        elif row["r"] != "opted_out" and was_free(run, row):  # opt_outs.py judges those
            is_unwanted = row["r"] not in ("too_late", "window_closed") and _was_called_off(run, write)
            assert is_unwanted, ("it was free to go, and was dropped in silence", write.at, row)


def g1_a_reminder_fails_as_too_late_only_if_it_was_free_to_go_and_can_go_no_more(run):
    for write in (each for each in _endings(run, "failed") if each.after["r"] == "too_late"):
        row, now = write.after, int(write.after["ua"])
        assert was_free(run, row), ("it was never free to go, and yet it failed", write.at, row)
        opens_at = _opens_at(run, row, now)
        is_skipped = opens_at > now and "skip" in row["wn"]
        has_expired = write.others.get("s") == "expired"  # by a clock that may be ahead of this writer's
        assert is_skipped or has_expired or _too_late_at(row) <= opens_at, ("it could still have gone", write.at, row)


def count_cases(run):
    """Return the name of each rare ending in the history, once for each time that it arose."""
    for write in (*_endings(run, "failed"), *_endings(run, "suppressed")):
        state, reason = write.after["s"], write.after["r"]
        if reason in ("too_late", "superseded"):
            yield f"({state} as {reason})"
        elif reason == "retries_exhausted" and int(write.after["n"]) < run.world.settings.retry_max_attempts:
            yield "(gave up for a fallback)" if int(write.after["n"]) else "(gave up for a fallback, untried)"
    yield from ("(occurrences that were made again)" for row in run.reminders.values() if {"ev", "ri"} <= row.keys())


CHECKERS = [
    g1_a_reminder_that_was_free_to_go_is_not_dropped_in_silence,
    g1_a_reminder_fails_as_too_late_only_if_it_was_free_to_go_and_can_go_no_more,
]
