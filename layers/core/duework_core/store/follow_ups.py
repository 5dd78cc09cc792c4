"""The row that says when a shard's next follow-up pass will run. It keeps each shard to one chain of passes.

The rows share a partition, so that one query tells how many shards are competing for a queue.
"""

from datetime import datetime

from pynamodb.attributes import BooleanAttribute
from pynamodb.exceptions import DeleteError, PutError

from duework_core.domain.times import after, to_millis
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import TICK_SECONDS
from duework_core.store.attributes import Instant
from duework_core.store.items import Item, Shard
from duework_core.store.writes import failed_its_condition


class FollowUp(Item):
    KIND = "follow-up"

    at = Instant(attr_name="na", null=True)
    is_slow = BooleanAttribute(attr_name="sl", null=True)

    @classmethod
    def of(cls, shard: Shard) -> "FollowUp":
        return cls(cls.KIND, f"{shard.lane}#{shard.number}")


def reserve(runtime: Runtime, shard: Shard, at: datetime, *, is_slow: bool, now: datetime) -> bool:
    """Record a follow-up for `at`. Return False if one is already waiting that will run no later."""
    row = FollowUp.of(shard)
    row.at = at
    row.is_slow = is_slow
    row.write_id = runtime.token()
    row.ttl = after(at, 3600)
    was_lost = FollowUp.at < after(now, -TICK_SECONDS)
    is_our_own = FollowUp.write_id == row.write_id  # the SDK resends a write whose response was lost
    try:
        row.save(FollowUp.at.does_not_exist() | (FollowUp.at > at) | was_lost | is_our_own)
    except PutError as error:
        if failed_its_condition(error):
            return False
        raise
    return True


def count(*, is_slow: bool, until: datetime, now: datetime) -> int:
    """Count the shards of the slow queue, or of the others, whose follow-up is waiting to run by `until`."""
    # One page, which holds about 10,000 rows. Each shard's share is at its least by then.
    page = next(FollowUp.query(FollowUp.KIND).page_iter)["Items"]
    times = (int(row["na"]["N"]) for row in page if row["sl"]["BOOL"] == is_slow)  # unparsed, as there may be many
    first, last = to_millis(after(now, -TICK_SECONDS)), to_millis(until)
    return sum(first <= at <= last for at in times)


def take(shard: Shard, at: datetime) -> None:
    """Remove the record of the follow-up for `at`, which is now running, so that it can ask for the next."""
    try:
        FollowUp.of(shard).delete(FollowUp.at == at)
    except DeleteError as error:
        if not failed_its_condition(error):  # an earlier one may have replaced it
            raise
