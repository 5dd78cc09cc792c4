"""The guarantees, held against a history. They know the stored format and the wire contract, and no product code."""

import gzip
import json
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from itertools import groupby, pairwise

from tests.simulation import endings, timeliness
from tests.simulation.faults import MARK

ENDED = ("delivered", "failed", "cancelled", "suppressed")


def millis(at):
    return round(at.timestamp() * 1000)


def lines(archive):
    return [json.loads(line) for body in archive.values() for line in gzip.decompress(body).splitlines()]


def has_content(row):
    return "c" in row or "cx" in row


class Run:
    def __init__(self, world, exchanges):
        self.world, self.writes = world, world.writes
        self.answered = [each for each in exchanges if each.reply is not None and each.reply.status < 300]
        self.exchanges = exchanges
        self.last = {write.after["pk"]: write.after for write in world.writes}
        self.reminders = {row["k"]: row for row in self.last.values() if "k" in row}
        self.starts = [w for w in self.writes if "k" in w.after and int(w.after["n"]) > int(w.before.get("n", 0))]
        self.sends, self._writes_by_key = defaultdict(list), defaultdict(list)
        self._starts_again = defaultdict(list)
        for write in (write for write in self.starts if "ev" in write.after):
            self._starts_again[json.loads(write.after["ev"])["key"]].append(write)
        for write in self.writes:
            self._writes_by_key[write.after.get("k")].append(write)
        for endpoint in world.endpoints.values():
            for request in endpoint.requests:
                self.sends[self._sender_key(request)].append(request)

    def _sender_key(self, request):
        """Return the key of the row that sent it. A reminder that is made again goes under the first one's key."""
        started = (write.after["k"] for write in self._starts_again[request.key] if write.at <= request.at)
        return [request.key, *started][-1]

    def arrived(self, key):
        """Under `retry`, a 502 is taken at its word."""
        is_careful = self.is_careful(self.reminders[key])
        return [send for send in self.sends[key] if send.accepted and (send.status != 502 or is_careful)]

    def is_careful(self, row):
        return self.world.destinations[row["d"]].on_unknown == "hold"

    def of(self, key):
        return self._writes_by_key[key]


def g1_accepted_work_ends_in_a_state_with_a_reason(run):
    for each in run.answered:
        if each.path == "/v1/reminders":
            assert each.body["key"] in run.reminders
        if each.path == "/v1/reservations":
            assert set(each.reply["reminders"]) <= set(run.reminders)
    for row in run.last.values():
        assert row["s"] not in ("pending", "queued", "sending", "held", "active"), row
    for key, row in run.reminders.items():
        if row["s"] == "delivered":
            assert any(request.accepted for request in run.sends[key]), row
        else:
            assert row.get("r"), row


def g1_open_work_is_indexed_under_the_time_that_it_is_open_since(run):
    for row in (write.after for write in run.writes if write.after["s"] in ("pending", "queued", "sending")):
        is_postponed = row["s"] == "pending" and int(row["wa"]) > int(row["na"])
        assert row["dk"] == f"{row['d']}#{row['sh']}{'#leased' * is_postponed}", row
        assert is_postponed or row["wa"] == row["na"], row
        assert row.get("oa", row["wa"]) == row["op"], row


def g2_one_key_is_one_reminder_with_one_id(run):
    for key, row in run.reminders.items():
        assert sum(not write.before for write in run.of(key)) == 1, key
        event = json.loads(row["ev"]) if "ev" in row else {"id": row["pk"].removeprefix("reminder#"), "key": key}
        assert {(request.id, request.key) for request in run.sends[key]} <= {(event["id"], event["key"])}
        assert len(run.sends[key]) <= int(row["n"]), row
        assert len({request.body for request in run.sends[key]}) <= 1 + ("er" in row), key


def g2_an_occurrence_is_made_again_only_once_its_rule_has_dropped_it(run):
    replaced = {(write.after["nx"], write.after["w"]): write for write in run.writes if "nx" in write.after}
    for write in (write for write in run.writes if {"ev", "ri"} <= write.after.keys() and not write.before):
        again, dropped = write.after, replaced[write.after["k"], write.after["w"]]
        earlier = dropped.after
        assert (earlier["s"], earlier["r"]) == ("suppressed", "rule_inactive") and "nx" not in dropped.before, dropped
        assert (again["ri"], again["da"], again.get("ms")) == (earlier["ri"], earlier["da"], earlier.get("ms")), write


def g3_nothing_happens_before_its_time(run):
    for key, row in run.reminders.items():
        assert all(millis(request.sender_at) >= int(row["da"]) for request in run.sends[key]), key
    for write in run.starts:
        assert millis(write.writer_at) >= int(write.before["na"]), write
    for write in run.writes:
        if write.after["s"] == "expired":
            assert int(write.after["ea"]) >= int(write.after["xa"]), write


def g4_leases_are_fenced(run):
    holders = {}
    for write in run.writes:
        old, new = write.before, write.after
        assert int(new["v"]) == int(old.get("v", 0)) + 1, write
        if "k" not in new:
            continue
        if new["s"] == "queued" and old["s"] in ("queued", "sending") and old["le"] != new["le"]:
            assert millis(write.writer_at) >= int(old["le"]), write
            # Whoever held the token must be past its timeout.
            assert old["s"] == "queued" or holders[new["pk"]].ends_at <= write.at, write
        elif old.get("s") == "sending" and new["s"] != "sending":
            assert write.writer is holders[new["pk"]], write
        if new["s"] == "sending" and old["s"] != "sending":
            holders[new["pk"]] = write.writer


def g5_no_attempt_follows_a_cancel_or_the_end_of_its_hold(run):
    for each in run.answered:
        if each.path == "/v1/reminders/cancel":
            key = each.body["key"]
            assert not [write for write in run.starts if write.after["k"] == key and write.at > each.ended_at], key
            assert each.reply.status == 202 or not [send for send in run.sends[key] if send.at > each.ended_at], key
    for write in run.starts:
        row = write.after
        first_id = json.loads(row["ff"])["id"] if "ff" in row else row["pk"].partition("#")[2]
        assert "cq" not in write.before, write
        if row["t"] == "reservation.expiring":
            hold = write.others
            assert hold["s"] == "held" and first_id in hold["li"], write
            assert int(row["ua"]) < min(int(row["xa"]), int(hold["xa"])), write
        if "ri" in row:
            assert write.others["s"] in ("active", "ended"), write
        if "ti" in row:
            assert write.others["s"] != "cancelled" and first_id in write.others["li"], write
            assert int(row["da"]) >= int(row["ta"]) or int(row["ua"]) < int(write.others["ta"]), write


def g6_a_hold_ends_once_and_an_expiry_has_one_notice(run):
    for write in run.writes:
        old, new = write.before, write.after
        if new["pk"].startswith("reservation#") and old and old["s"] != new["s"]:
            assert old["s"] == ("confirmed" if new["s"] == "released" else "held"), write
            assert new["s"] in ("expired", "released") or int(new["ea"]) < int(new["xa"]), write
    for id, hold in ((pk.partition("#")[2], row) for pk, row in run.last.items() if pk.startswith("reservation#")):
        notice = run.reminders.get(f"reservation-{id}-expiry", {})
        assert (hold["s"] == "expired") == bool(notice) and notice.get("s") not in ("cancelled", "suppressed"), hold
        about_it = (each for each in run.exchanges if each.path.split("/")[2:4] == ["reservations", id])
        told = {each.reply.get("state") for each in about_it if each.reply}
        assert told <= {None, "held", hold["s"], "confirmed" if hold["s"] == "released" else None}, told


def g7_doubt_is_recorded_and_follows_the_policy(run):
    for key, row in run.reminders.items():
        sends = run.sends[key]
        arrived = run.arrived(key)
        assert not arrived or row["s"] == "delivered" or "ms" in row, row
        assert not arrived or arrived[0] is sends[-1] or "pd" in row, row
        if run.is_careful(row):
            reopened = [
                w for w in run.of(key) if w.before.get("s") in ("unknown", "failed") and w.after["s"] == "pending"
            ]
            assert len(arrived) <= 1 + len(reopened), row


def g8_no_second_is_over_the_rate(run):
    began = Counter((each.destination, int(each.began_by_sender)) for each in run.world.attempts)
    for (name, second), count in began.items():
        assert count <= max(run.world.destinations[name].rates_near(second, 5)), (name, run.world.clock_time(second))


def g9_a_reminder_is_never_moved_or_rewritten(run):
    for write in run.writes:
        if "k" in write.before:
            assert all(write.before.get(name) == write.after.get(name) for name in ("da", "d", "su", "rv")), write
            assert write.after.get("c") in (write.before.get("c"), None), write


def g10_only_archived_outcomes_are_purged(run):
    for write in run.writes:
        old, new = write.before, write.after
        if has_content(old) and not has_content(new) and "er" not in new:
            # Cancelling a finished timer gives it a new end.
            ended = old["ua"] if new["s"] == "cancelled" and "st" in new and new["ea"] == new["ua"] else new["ea"]
            assert millis(write.writer_at - timedelta(days=1)) >= int(ended), write
        if "ttl" in new and "ttl" not in old:
            id = new["pk"].partition("#")[2]
            assert not has_content(new) and "ea" in new, write
            assert any((line["id"], line.get("state")) == (id, new["s"]) for line in lines(write.archive)), write
        if "k" in new and new["s"] not in ENDED:
            assert "ttl" not in new and "ea" not in new, write


def ended_rows_are_purged_in_the_end(run):
    present = {row["pk"] for row in run.world.emulator.rows() if row["sk"] == "main"}
    for pk, row in run.last.items():
        assert pk in present or "ttl" in row, row
        assert "ea" not in row or not has_content(row), row
        # A hold outlives its reminders so that a later hold of its id cannot meet their keys. A fallback's is random.
        if "hi" in row and "ff" not in row and pk in present and "ttl" not in row:
            assert "ttl" not in run.last[f"reservation#{row['hi']}"], row


def g11_content_stays_in_the_table(run):
    world = run.world
    for place in (world.logs, world.metrics, world.messages, lines(world.archive())):
        assert MARK not in str(place)
    for write in run.writes:
        assert "er" not in write.after or not (has_content(write.after) or "at" in write.after), write
    for row in world.emulator.rows():
        assert row["sk"] != "content" or "cx" in run.last[row["pk"]], row


def g12_a_timer_ends_as_its_highest_number_says(run):
    asked = [each for each in run.exchanges if each.path.startswith("/v1/timers")]
    history = [write.after for write in run.writes if write.after["pk"] == "timer#t"]
    acknowledged = [each.body["sequence"] for each in asked if each in run.answered]
    if not history:
        assert not acknowledged
        return
    numbers, last = [int(row["sq"]) for row in history], history[-1]
    assert numbers == sorted(numbers) and numbers[-1] >= max(acknowledged, default=0), numbers
    winner = next(each.body for each in asked if each.body["sequence"] == numbers[-1])
    if "at" not in winner:
        assert last["s"] == "cancelled", last
    elif not any(each.body.get("subject") == "t" and "subjects" in each.path for each in run.exchanges):
        assert last["s"] != "cancelled" and int(last["ta"]) == millis(datetime.fromisoformat(winner["at"])), last
    is_parked = any(row["s"] == "unknown" and "ti" in row for row in run.reminders.values())
    assert last["s"] != "set" or is_parked, last


def g12_a_step_is_sent_once_and_not_lost_while_its_time_stays(run):
    history = [write.after for write in run.writes if write.after["pk"] == "timer#t"]
    by_name = defaultdict(list)
    for row in history:
        for step in json.loads(row.get("st", "[]")):
            timer = {"cancelled": row["s"] == "cancelled", "at": int(row["ta"]), "written_at": int(row["ua"])}
            by_name[step["name"]].append(step | timer)
    for forms in by_name.values():
        for _, stretch in groupby(forms, key=lambda step: (step["due"], step["at"])):
            stretch = list(stretch)
            keys = {step["key"] for step in stretch} - {None}
            assert len({request.id for key in keys for request in run.arrived(key)}) <= 1, stretch
            for before, after in pairwise(stretch):
                is_over = after["due"] < after["at"] <= after["written_at"]  # a warning, once its time has come
                assert after["key"] or not before["key"] or before["cancelled"] or is_over, stretch
        if forms[-1]["key"] and not forms[-1]["cancelled"] and "withdrawn" not in forms[-1]:
            row = run.reminders[forms[-1]["key"]]
            assert row.get("r") != "timer_changed" and (row.get("r") != "timer_cancelled" or "ms" in row), row


def g13_no_attempt_starts_in_a_closed_window_and_waiting_costs_nothing(run):
    def is_closed(millis):
        minute = int(millis) // 60_000 % 1440
        return minute - 14 * 60 in run.world.closed_minutes

    for write in run.starts:
        assert "wn" not in write.after or not is_closed(write.after["ua"]), write
    for write in run.writes:
        old, new = write.before, write.after
        if old.get("s") in ("pending", "queued") and new["s"] == "pending" and old["na"] != new["na"]:
            assert "wn" in new and (new["n"], new["op"]) == (old["n"], new["na"]), write
            assert is_closed(int(new["na"]) - 1) and not is_closed(new["na"]), write
        assert new.get("r") != "window_closed" or "skip" in new["wn"], write


def share_of(hold, name, pool):
    shares = json.loads(hold.get("it", "[]"))
    return sum(quantity for of, quantity, generation in shares if (of, generation) == (name, pool.get("g")))


def _counts(pool):
    return [int(pool.get(name, 0)) for name in ("cp", "av", "hd", "cf", "ar")]


def g14_a_pool_says_what_its_reservations_say(run):
    for pools, holds, _ in run.world.stock:
        for name, pool in pools.items():
            said = Counter()
            for hold in holds:
                quantity = share_of(hold, name, pool)
                said.update({hold["s"]: quantity, "archived": quantity * (hold["s"] == "confirmed" and "ttl" in hold)})
            capacity, available, held, confirmed, archived = _counts(pool)
            assert (held, confirmed, archived) == (said["held"], said["confirmed"], said["archived"]), (pool, holds)
            assert capacity >= 0 and available == capacity - held - confirmed, pool


def g14_no_stock_is_granted_beyond_the_capacity(run):
    def asked_at(at):
        return (each for each in run.exchanges if each.began_at <= at <= each.ended_at)

    for (earlier, earlier_holds, _), (pools, holds, at) in pairwise(run.world.stock):
        for name, pool in pools.items():
            (_, was_available, held, confirmed, _), (_, available, *taken, _) = _counts(earlier[name]), _counts(pool)
            if earlier[name].get("g") != pool.get("g"):
                assert not held, earlier
                assert not confirmed or any("forget_bookings" in each.path for each in asked_at(at)), earlier
            elif available < min(0, was_available):
                assert taken == [held, confirmed], (earlier, pool)
                assert any(each.body.get("allow_overbooked") for each in asked_at(at)), (earlier, pool)
        had = {hold["pk"]: hold.get("it") for hold in earlier_holds}
        for hold in (hold for hold in holds if hold.get("it") != had.get(hold["pk"])):
            assert all(share_of(hold, name, pools[name]) for name, *_ in json.loads(hold.get("it", "[]"))), hold


def g15_an_ending_has_one_report_and_one_fallback_in_its_own_write(run):
    owed, made = Counter(), Counter()
    for write in run.writes:
        old, new = write.before, write.after
        if "k" not in new or old.get("s") == new["s"]:
            continue
        for kind in ("ro", "ff"):
            if kind in new and not old:
                made[kind, json.loads(new[kind])["key"], new["w"]] += 1
        if new["s"] in run.world.destinations[new["d"]].reports and "ro" not in new:
            owed["ro", new["k"], new["w"]] += 1
        is_certain = "ms" not in new or new.get("r") == "resolved"
        is_of_use = new["s"] == "failed" and new["r"] != "too_late"
        if is_of_use and "fb" in new and is_certain and not old.keys() & {"cq", "er", "fk"}:
            owed["ff", new["k"], new["w"]] += 1
    assert made == owed


def no_request_is_answered_500(run):
    assert not [each for each in run.exchanges if each.reply and each.reply.status == 500]


CHECKERS = [check for name, check in list(globals().items()) if name[0] == "g" and name[1].isdigit()]
CHECKERS += [no_request_is_answered_500, *endings.CHECKERS, *timeliness.CHECKERS]


def check(world, exchanges, *, is_purged):
    """Raises if the history breaks a guarantee. `is_purged` says that it ran for longer than outcomes are kept."""
    run = Run(world, exchanges)
    for checker in CHECKERS + [ended_rows_are_purged_in_the_end] * is_purged:
        checker(run)
    return run
