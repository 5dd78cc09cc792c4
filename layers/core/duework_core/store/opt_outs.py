"""Who has opted out. A row holds a keyed hash and no address, so neither an erasure nor retention need remove it.

Each change also leaves an empty object in the archive's bucket, by which a restore knows of those after its backup.
"""

from datetime import datetime
from urllib.parse import quote, unquote

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute

from duework_core.domain.times import MILLISECOND, from_millis, to_millis
from duework_core.runtime.services import Runtime
from duework_core.store import table
from duework_core.store.attributes import Instant
from duework_core.store.destinations import EVERY_LANE
from duework_core.store.items import Damaged, Item
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.writes import retry_lost_race, save

RECORD = "opt-outs/"  # in the archive's bucket
KEY_NAME = "opt-out-key"  # not the key for secrets, which is made anew if it is lost


class OptOut(Item):
    """The last word on one address. Its sort key is a destination's name, or EVERY_LANE."""

    KIND = "opt-out"

    is_removed = BooleanAttribute(attr_name="x", null=True)
    changed_at = Instant(attr_name="ua")
    changed_by = UnicodeAttribute(attr_name="by")

    @property
    def record_name(self) -> str:
        verb = "removed" if self.is_removed else "added"
        return f"{RECORD}{self.id}/{self.sk}/{to_millis(self.changed_at)}/{verb}/{quote(self.changed_by, safe='')}"

    @classmethod
    def from_record_name(cls, name: str) -> "OptOut":
        hashed, scope, millis, verb, actor = name.removeprefix(RECORD).split("/")
        row = cls(f"{cls.KIND}#{hashed}", scope, version=1, is_removed=verb == "removed" or None)
        row.changed_at = from_millis(int(millis))
        row.changed_by = unquote(actor)
        return row


def _pk(runtime: Runtime, address: str) -> str:
    return f"{OptOut.KIND}#{runtime.secrets.keyed_hash(KEY_NAME, address)}"


def applies(runtime: Runtime, address: str, destination: str) -> bool:
    """Say whether an address, in its normal form, has opted out of a destination. A damaged row counts."""
    pk = _pk(runtime, address)
    rows = OptOut.batch_get([(pk, EVERY_LANE), (pk, destination)], consistent_read=True)
    return any(isinstance(row, Damaged) or not row.is_removed for row in rows)


def of(runtime: Runtime, lanes: Lanes, address: str) -> dict[str, OptOut]:
    """Return an address's opt-outs, by the name of their destination, or by EVERY_LANE."""
    if not lanes.stack_row.has_opt_outs:
        return {}
    rows = map(table.checked, OptOut.query(_pk(runtime, address), consistent_read=True))
    return {row.sk: row for row in rows if row and not row.is_removed}


@retry_lost_race
def begin(runtime: Runtime) -> Lanes:
    """Make the key, and have workers look for opt-outs from now on. A second key would hide all the earlier ones."""
    lanes = read_lanes(runtime, [])
    if lanes.stack_row.has_opt_outs:
        return lanes
    runtime.secrets.make_key(KEY_NAME)
    marked = lanes.stack_row.copy()
    marked.has_opt_outs = True
    save(runtime, marked)
    return read_lanes(runtime, [])


@retry_lost_race
def change(runtime: Runtime, address: str, scope: str, actor: str, *, is_removed: bool, now: datetime) -> None:
    """Add or remove an opt-out. Call `begin` first. If this stops half way, a restore errs toward sending nothing."""
    pk = _pk(runtime, address)
    stored = table.read_even_damaged(OptOut, pk, scope)
    if isinstance(stored, OptOut) and bool(stored.is_removed) == is_removed:
        row = stored
    elif stored or not is_removed:
        row = table.to_mend(stored, OptOut) if isinstance(stored, Damaged) else stored or OptOut(pk, scope)
        row = row.copy()
        row.is_removed = is_removed or None
        row.changed_at = max(now, row.changed_at + MILLISECOND) if row.changed_at else now  # clocks differ
        row.changed_by = actor
        if not is_removed:
            _record(runtime, row)
        save(runtime, row)
    else:
        return
    if is_removed:
        _record(runtime, row)


def _record(runtime: Runtime, row: OptOut) -> None:
    runtime.aws.client("s3").put_object(Bucket=runtime.settings.archive_bucket, Key=row.record_name, Body=b"")
