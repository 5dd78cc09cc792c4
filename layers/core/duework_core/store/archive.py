"""The archive: outcomes as gzipped JSON Lines in S3, in one folder for each day that they ended on."""

import gzip
import hashlib
import json
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from duework_core.domain.keys import compact_json
from duework_core.domain.times import stamp
from duework_core.runtime.services import Runtime
from duework_core.store.items import Entry, Retained
from duework_core.store.record import Record

PREFIX = "outcomes/ended_on="
FORMAT = 1


def line(item: Retained) -> dict[str, Any]:
    fields: dict[str, Any] = {"format": FORMAT, "ended_at": item.ended_at}
    if isinstance(item, Record):
        fields |= item.archive_fields()
    elif isinstance(item, Entry):
        key = item.id or item.facts["details"].get("key")
        fields |= {"kind": item.sk.partition("#")[0], "id": item.sk, "key": key, "facts": compact_json(item.facts)}
    return {name: stamp(value) if isinstance(value, datetime) else value for name, value in fields.items()}


def write(runtime: Runtime, items: list[Retained]) -> None:
    """Write one object, for rows that ended on one day. Its name is its hash, so a repeat writes it over itself."""
    text = "".join(sorted(compact_json(line(item)) + "\n" for item in items)).encode()
    name = f"{PREFIX}{items[0].ended_at.date()}/{hashlib.sha256(text).hexdigest()[:32]}.jsonl.gz"
    body = gzip.compress(text, mtime=0)
    runtime.aws.client("s3").put_object(Bucket=runtime.settings.archive_bucket, Key=name, Body=body)


def names(runtime: Runtime, *, first: date, last: date, after_name: str, limit: int) -> list[str]:
    answer = runtime.aws.client("s3").list_objects_v2(
        Bucket=runtime.settings.archive_bucket,
        Prefix=PREFIX,
        StartAfter=max(f"{PREFIX}{first}", after_name),
        MaxKeys=limit,
    )
    return [each["Key"] for each in answer.get("Contents", []) if each["Key"] < f"{PREFIX}{last}0"]


def read(runtime: Runtime, name: str) -> Iterator[dict[str, Any]]:
    body = runtime.aws.client("s3").get_object(Bucket=runtime.settings.archive_bucket, Key=name)["Body"].read()
    return map(json.loads, gzip.decompress(body).splitlines())
