"""What a restore keeps: its own progress in the table, and the record of erasures outside it."""

import hashlib
from datetime import datetime
from typing import Any

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute

from duework_core.domain.times import EPOCH, to_millis
from duework_core.runtime.services import Runtime
from duework_core.store import table
from duework_core.store.attributes import Instant, Integer, Json
from duework_core.store.items import MAIN, Item

# In the archive's bucket. The objects are empty: their names say it all.
ERASURES = "erasures/"


class Restore(Item):
    KIND = "restore"

    source = UnicodeAttribute(attr_name="so")
    ran_until = Instant(attr_name="ru")  # the last moment at which the old stack can have sent anything
    backup_at = Instant(attr_name="ba", default=EPOCH)  # the latest write that the copy has met in the backup
    cursor = Json[Any](attr_name="sc", null=True)
    row_count = Integer(attr_name="n", default=0)
    is_copied = BooleanAttribute(attr_name="dn", null=True)


def read() -> Restore | None:
    return table.read(Restore, Restore.KIND, MAIN)


def erasure_id(kind: str, name: str) -> str:
    """Return what stands for an erased subject or destination in the record of erasures."""
    return hashlib.sha256(f"{kind} {name}".encode()).hexdigest()[:32]


def record_erasure(runtime: Runtime, kind: str, name: str, *, now: datetime) -> None:
    """Leave a line outside the table, so that a restore from an earlier backup can erase it again.

    Call this after the rows are erased. A restore spares what was written later than the line, and a rule can run
    while its erasure is under way.
    """
    key = f"{ERASURES}{erasure_id(kind, name)}/{to_millis(now)}"
    runtime.aws.client("s3").put_object(Bucket=runtime.settings.archive_bucket, Key=key, Body=b"")
