"""What replays, erasures and the history promise, held against stored rows and what the receivers got."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from tests.simulation import checkers, endings
from tests.simulation.checkers import has_content

LEAVING, FORGOTTEN = "shop", "forgotten"  # the destination and the subject that are erased
LAG_SECONDS = 5


@dataclass(frozen=True)
class Erasure:
    """One that ran to its last page."""

    target: str
    began_at: datetime
    ended_at: datetime
    left: set  # the pk of each item that still had its content then


@dataclass(frozen=True)
class Listing:
    destination: str
    order: str
    began_at: datetime
    ids: list


def mark_of(name):
    """Return the text that is in all content of this destination or subject."""
    return f"<{name}>"


def rows_with(world, text):
    dynamo = world.emulator.dynamo
    return {pk for pk, sk in dynamo.partition() if text in str(dynamo.row(pk, sk))}


def _id(row):
    return row["pk"].partition("#")[2]


def _event_id(row):
    return json.loads(row["rp"])["id"] if "rp" in row else _id(row)


class Run(checkers.Run):
    def __init__(self, world, support):
        super().__init__(world, support.exchanges)
        self.support, self.cases = support, Counter()
        self.created_at = {write.after["pk"]: write.at for write in self.writes if not write.before}
        self.replays, self.requests = defaultdict(list), defaultdict(list)  # by the first reminder's id
        for row in self.reminders.values():
            if "rp" in row:
                self.replays[_event_id(row)].append(row)
        for endpoint in world.endpoints.values():
            for request in endpoint.requests:
                self.requests[request.id].append(request)

    def reminder(self, id):
        return self.last[f"reminder#{id}"]

    def is_of(self, target, row):
        """Say whether erasing this subject or destination reaches the row. Its fallbacks and replays go with it."""
        if target == FORGOTTEN:
            return row["su"] == target
        link = row.get("ff") or row.get("rp")
        return row["d"] == target or bool(link and self.is_of(target, self.reminder(json.loads(link)["id"])))

    def was_indexed_by(self, row, at):
        return self.created_at[row["pk"]] <= at - timedelta(seconds=LAG_SECONDS)


def a_key_replays_each_delivered_reminder_once(run):
    told = defaultdict(set)
    for each in run.answered:
        for item in each.reply["items"] if each.path == "/v1/reminders/replay" else []:
            told[item["id"], each.body["key"]].add(item["replay_key"])
    assert all(len(made) == 1 and made <= set(run.reminders) for made in told.values()), told
    for first in run.reminders.values():
        keys = [key for key, name in run.support.replays.items() if name == first["d"]]
        began = {key: int(run.world.emulator.dynamo.row(f"replay#{key}", "replay#terms")["ea"]) for key in keys}
        is_replayable = first["s"] == "delivered" and "rp" not in first
        owed = {key for key in keys if is_replayable and int(first["ea"]) <= began[key]}
        made = run.replays.get(_id(first), [])
        assert {key for key in keys if (_id(first), key) in told} <= owed and len(made) <= len(owed), (first, made)
        assert "er" in first or {row["k"] for row in made} == {min(told[_id(first), key]) for key in owed}, first


def a_replay_sends_the_first_ones_body_and_id_and_never_falls_back(run):
    assert not [id for id in run.requests if "rp" in run.reminder(id)]
    for id, replays in run.replays.items():
        rows, requests = [run.reminder(id), *replays], run.requests[id]
        assert len({row["d"] for row in rows}) == len({request.body for request in requests}) == 1, rows
        delivered = sum(row["s"] == "delivered" for row in rows)
        assert delivered <= sum(request.accepted for request in requests), rows
        assert len(requests) <= sum(int(row["n"]) for row in rows), rows
        assert not any("fk" in row for row in rows), rows
        run.cases["(replays that were delivered)"] += delivered - 1
        run.cases["(replays that failed, of a reminder with a fallback)"] += sum(
            row["s"] == "failed" and "fb" in rows[0] for row in replays
        )


def nothing_is_copied_from_an_erased_reminder(run):
    erased = set()
    for write in run.writes:
        if "er" in write.after:
            erased.add(_id(write.after))
        for link in {"rp", "ff"} & set(write.after) if not write.before else []:
            assert json.loads(write.after[link])["id"] not in erased, write


def an_erasure_leaves_no_content_and_no_new_attempt_carries_it(run):
    assert {each.target for each in run.support.erasures} == {LEAVING, FORGOTTEN}
    for erasure in run.support.erasures:
        mark = mark_of(erasure.target)
        left = [run.last[pk] for pk in erasure.left | rows_with(run.world, mark)]
        assert not [row for row in left if run.is_of(erasure.target, row)], erasure
        for id, requests in run.requests.items():
            starts = [write for write in run.starts if _event_id(write.after) == id]
            # Each of these may send once more: it had started, or its row is not this erasure's to reach.
            allowed = [
                each for each in starts if each.at <= erasure.ended_at or not run.is_of(erasure.target, each.after)
            ]
            for request in requests:
                if request.at > erasure.ended_at and mark.encode() in request.body:
                    assert any(each.at <= request.at <= each.writer.ends_at for each in allowed), (erasure, request)


def a_neighbours_work_is_untouched(run):
    for pk, row in run.last.items():
        if run.is_of(LEAVING, row) or run.is_of(FORGOTTEN, row):
            continue
        assert has_content(row) and not row.keys() & {"er", "cq"}, row
        if row.get("ti") == LEAVING:  # a step for the neighbour, which ends with its timer
            continue
        is_unwanted = row["s"] == "suppressed" and row["r"] == "too_late" and not endings.was_free(run, row)
        assert row["s"] in ("delivered", "failed", "expired", "ended", "set") or is_unwanted, row
        assert row["s"] != "delivered" or any(request.accepted for request in run.requests[_event_id(row)]), row
        # Only the request that made it writes it, though a repeated replay may hand off what it finds.
        # That puts it back if the queue refuses its message. A replay also leaves its key on the first reminder.
        first, *later = (write for write in run.writes if write.after["pk"] == pk)
        by_others = [write for write in later if write.writer.function == "api" and write.writer is not first.writer]
        for write in by_others:
            changed = {name for name in write.before | write.after if write.before.get(name) != write.after.get(name)}
            assert changed == {"rl", "v", "w"} or ("rp" in row and write.after["s"] in ("queued", "pending")), (
                changed,
                write,
            )


def the_history_lists_each_reminder_once_in_order(run):
    assert {each.destination for each in run.support.listings} == set(run.world.destinations)
    for listing in run.support.listings:
        own = [row for row in run.reminders.values() if row["d"] == listing.destination]
        owed = {_id(row) for row in own if run.was_indexed_by(row, listing.began_at)}
        assert owed <= set(listing.ids) <= set(map(_id, own)) and len(set(listing.ids)) == len(listing.ids), listing
        times = [int(run.reminder(id)["da"]) for id in listing.ids]
        assert times == sorted(times, reverse=listing.order == "desc"), listing


def all_work_ends_and_no_request_is_refused(run):
    assert not [row for row in run.last.values() if row["s"] in ("pending", "queued", "sending", "held", "active")]
    assert {each.reply.status for each in run.exchanges if each.reply} <= {200, 503}


CHECKERS = [
    a_key_replays_each_delivered_reminder_once,
    a_replay_sends_the_first_ones_body_and_id_and_never_falls_back,
    nothing_is_copied_from_an_erased_reminder,
    an_erasure_leaves_no_content_and_no_new_attempt_carries_it,
    a_neighbours_work_is_untouched,
    the_history_lists_each_reminder_once_in_order,
    all_work_ends_and_no_request_is_refused,
    endings.g1_a_reminder_fails_as_too_late_only_if_it_was_free_to_go_and_can_go_no_more,
    checkers.g4_leases_are_fenced,
    checkers.g8_no_second_is_over_the_rate,
    checkers.g11_content_stays_in_the_table,
]


def check(world, support):
    """Raise if the history breaks a promise. Return how often some rare cases arose."""
    run = Run(world, support)
    for checker in CHECKERS:
        checker(run)
    return run.cases
