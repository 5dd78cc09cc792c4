"""All that is known of what earlier releases stored. The rest of the code sees only today's format.

Release 1.0 wrote format 1, release 1.1 formats 1 and 2, and release 1.2 formats 1 to 3. A row is upgraded as it is
read, and is stored in today's format by its next save. What no single row can show has a function of its own here.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from botocore.exceptions import ClientError
from pynamodb.expressions.condition import And, Condition
from pynamodb.expressions.operand import Path

from duework_core.domain import holds, keys, states
from duework_core.domain.times import from_millis, to_millis
from duework_core.runtime.services import Runtime
from duework_core.store import destinations, table
from duework_core.store.destinations import EVERY_LANE, Destination
from duework_core.store.items import FORMAT, MAIN, Entry, Item, Shard

if TYPE_CHECKING:
    from duework_core.store.pools import Pool

Row = dict[str, Any]  # in DynamoDB's own form
Key = tuple[str, str]

# Release 1.0 kept its hints on a destination. Release 1.1 flagged a record's wake note and its shared purge marker.
_DROPPED = {Destination.KIND: ("tu", "lp")}
_DROPPED_FROM_RECORDS = ("wk", "mk")


# Rows


def upgraded(stored: Row) -> Row:
    """Return a row as today's format has it. Its number stays, since a save decides when to raise that."""
    kind = stored["pk"]["S"].partition("#")[0]
    row = {name: value for name, value in stored.items() if name not in _DROPPED.get(kind, _DROPPED_FROM_RECORDS)}
    if kind in _UPGRADES and (kind == Destination.KIND or row["sk"]["S"] == MAIN):
        _UPGRADES[kind](row)
    return row


def _upgrade_destination(row: Row) -> None:
    if "p" in row:  # release 1.0 counted no resumes, and the first resume of all must lift its pauses
        row.setdefault("rs", {"N": "0"})


def _upgrade_hold(row: Row) -> None:
    """Only a patched hold listed the warnings that may start, with "-" for none. Otherwise they are the last made."""
    ids = set(row.pop("li")["SS"]) - {"-"} if "li" in row else _latest_warning_ids(row)
    if ids:
        row["li"] = {"SS": sorted(ids)}
    row.pop("lk", None)  # one list had the holds of all pools


def _latest_warning_ids(row: Row) -> set[str]:
    times = holds.warning_times(from_millis(int(row["xa"]["N"])), json.loads(row["rb"]["S"]))
    if row["s"]["S"] == states.HELD:  # its last change made those that were still to come
        times = [at for at in times if at >= from_millis(int(row["ua"]["N"]))]
    floors = json.loads(row["nf"]["S"]) if "nf" in row else []
    positions = range(int(row["n"]["N"]), 0, -1)[: len(times)]
    id = row["pk"]["S"].partition("#")[2]
    return {keys.reminder_id(holds.warning_key(id, position, floors)) for position in positions}


def _upgrade_timer(row: Row) -> None:
    # Release 1.2 put the revision in front of a countdown, since release 1.1 revised a timer without knowing of it.
    if "cd" in row and isinstance((countdown := json.loads(row["cd"]["S"]))[3], list):
        del row["cd"]
        if countdown[0] == int(row["rv"]["N"]):
            row["cd"] = {"S": keys.compact_json([*countdown[1:], 0])}
    cancelled_at = int(row["ea"]["N"]) if row["s"]["S"] == states.CANCELLED else None
    for name in row.keys() & {"st", "sr"}:
        steps = json.loads(row[name]["S"])
        for step in steps:
            if step.pop("send_if_past", False):
                step["if_past"] = "send"
            if sent_key := step.pop("sent_key", None):
                step |= {"key": sent_key} if name == "sr" else {"sent_keys": [sent_key]}
            if name == "st" and step["key"] and cancelled_at and cancelled_at < step["due"]:
                step["withdrawn"] = True  # release 1.1 did not mark the steps that a cancel stopped
        row[name] = {"S": keys.compact_json(steps)}


_UPGRADES: dict[str, Callable[[Row], None]] = {
    Destination.KIND: _upgrade_destination,
    "reservation": _upgrade_hold,
    "timer": _upgrade_timer,
}


def is_leased_by_earlier_release(item: Item, now: datetime) -> bool:
    """Say whether a save must leave the row's format alone, because an old worker has yet to record its attempt."""
    stored = item.earlier_row or {}
    if item.kind != "reminder" or stored.get("s", {}).get("S") not in states.LEASED:
        return False
    lease_ends_at = from_millis(int(stored.get("le", stored["wa"])["N"]))  # release 1.0 kept it in `wa`
    return now < lease_ends_at and item.format != FORMAT and not item.changed_fields & {"state", "leased_until"}


def hold_allows(expires_at: datetime) -> Condition:
    """Return the condition on a hold that does not list its warnings, under which one for this end may start."""
    is_unlisted = And(Path("f") < FORMAT, Path("li").does_not_exist())
    return And(is_unlisted, (Path("s") == states.HELD) & (Path("xa") == to_millis(expires_at)))


def marked_keys(key: Key) -> list[Key]:
    """Return the rows that a purge marker names. Release 1.1 shared one marker among many records."""
    pk, sk = key
    return [(each, MAIN) for each in pk.split(" ")[1:]] if sk == "many" else [key]


# Hints, which release 1.0 kept on a destination's row


def throttled_until(destination: Destination | None) -> datetime | None:
    return _hint(destination, "tu")


def last_pass_at(stack_row: Destination) -> datetime | None:
    return _hint(stack_row, "lp")


def _hint(row: Destination | None, name: str) -> datetime | None:
    stored = (row.earlier_row or {}).get(name) if row else None
    return from_millis(int(stored["N"])) if stored else None


def without_hints(row: Row) -> Row:
    return {name: value for name, value in row.items() if name not in _DROPPED[Destination.KIND]}


# Secrets, which release 1.0 kept in a parameter each


def open_secret(runtime: Runtime, id: str, sealed: str | None) -> str:
    return runtime.secrets.open(id, sealed) if sealed else runtime.secrets.parameter(f"secrets/{id}")


def discard_secrets(runtime: Runtime, before: Destination, after: Destination) -> None:
    """Delete the parameters of secrets that sign no more. One that an error leaves behind is harmless."""
    gone = dict(before.secrets).keys() - dict(after.secrets).keys() - (before.sealed_secrets or {}).keys()
    if gone:
        with suppress(ClientError):
            names = [f"{runtime.secrets.prefix}secrets/{id}" for id in sorted(gone)]
            runtime.aws.client("ssm").delete_parameters(Names=names)


# Pools


def may_lack_links(pool: Item) -> bool:
    """Say whether an earlier release may have made reservations of it. A pool keeps the format that it was made in."""
    return (pool.format or 1) < FORMAT


def was_last_put(pool: "Pool", capacity: int) -> bool:
    """Say whether a pool's last put may have had this capacity. Earlier releases kept only its adjustments."""
    found = Entry.query(pool.pk, Entry.sk.startswith(pool.adjustment_prefix), consistent_read=True)
    latest_first = sorted(
        (each for each in found if isinstance(each, Entry)), key=lambda each: each.ended_at, reverse=True
    )
    return capacity in accumulate((-each.facts["by"] for each in latest_first), initial=pool.capacity)


# Work with no wake note


def with_counts(stack_row: Destination) -> Destination:
    """Return a copy of the stack's row. If release 1.0 left it, count the destinations, and list their shards."""
    row = stack_row.copy()
    if row.polled_shards is None:
        stored = destinations.rows_after("", None)
        row.polled_shards = {each.name: max(1, each.shards) for each in stored}
        row.destination_count = sum(each.name != EVERY_LANE and not each.deleted for each in stored)
    return row


def unannounced_shards(built_in_lanes: list[str]) -> list[Shard]:
    """Read the shards that release 1.0 has used. It wrote no wake notes, so every tick reads them."""
    stored = table.read_even_damaged(Destination, Destination.KIND, EVERY_LANE) or Destination.new(EVERY_LANE)
    counts = with_counts(destinations.salvaged(stored)).polled_shards or {}
    counts = counts | dict.fromkeys(built_in_lanes, counts.get(EVERY_LANE, 0))
    return [Shard(name, number) for name, count in counts.items() if name != EVERY_LANE for number in range(count)]


def may_lack_notes(destination: Destination) -> bool:
    """Say whether its unknown outcomes may have no wake note. Release 1.1 kept none for one that pages nobody."""
    return bool(destination.pages_nobody)
