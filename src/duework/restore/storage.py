"""Where a stack keeps its state: in AWS, or in the folder of `duework dev --data`."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from botocore.config import Config

from duework.local import resources
from duework.local.disk import Disk
from duework_core.domain.times import stamp
from duework_core.store import archive

if TYPE_CHECKING:
    import boto3

Row = dict[str, dict[str, Any]]  # in DynamoDB's wire format

PAGE_ROWS = 1000
_WRITERS = 32
# A new table throttles until DynamoDB has split its partitions, so the copy slows down and does not give up.
_PATIENT = Config(retries={"mode": "adaptive", "max_attempts": 20}, max_pool_connections=_WRITERS)


class Storage(Protocol):
    @property
    def name(self) -> str: ...

    def page(self, cursor: Any) -> tuple[list[Row], Any]:
        """Return the rows from `cursor` on, and the next cursor, which is None after the last page."""

    def get(self, pk: str, sk: str) -> Row | None: ...

    def put(self, row: Row) -> None: ...

    def add(self, rows: Sequence[Row]) -> None:
        """Write those of the rows that are not there yet. One that is may have been changed since it was copied."""

    def secrets(self) -> dict[str, str]:
        """Return the stack's parameters by name. One is the key for its secrets."""

    def put_secret(self, name: str, value: str) -> None: ...

    def object_names(self, prefix: str) -> Iterator[str]:
        """Yield the names of the objects in the archive's bucket."""

    def put_empty_objects(self, names: Sequence[str]) -> None: ...


class AwsStorage:
    def __init__(self, session: "boto3.Session", table: str, secrets_path: str, bucket: str) -> None:
        self.name = table
        self._secrets_path = secrets_path.rstrip("/") + "/"
        self._bucket = bucket
        self._dynamodb = session.client("dynamodb", config=_PATIENT)
        self._ssm = session.client("ssm", config=_PATIENT)
        self._s3 = session.client("s3", config=_PATIENT)

    def check(self) -> None:
        """Raise unless the table is ready and is duework's own, and the bucket exists."""
        try:
            table = self._dynamodb.describe_table(TableName=self.name)["Table"]
            self._s3.list_objects_v2(Bucket=self._bucket, MaxKeys=1)
        except self._dynamodb.exceptions.ResourceNotFoundException:
            raise ValueError(f"There is no table {self.name} in {self._dynamodb.meta.region_name}.") from None
        except self._s3.exceptions.NoSuchBucket:
            raise ValueError(f"There is no bucket {self._bucket}. Name the old stack's ArchiveBucket.") from None
        if {key["AttributeName"] for key in table["KeySchema"]} != {"pk", "sk"}:
            raise ValueError(
                f"{self.name} has other keys than duework's table. Restore the one in the TableName output."
            )
        if table["TableStatus"] == "CREATING":
            raise ValueError(f"DynamoDB is still restoring {self.name}. Run this again once the table is ACTIVE.")

    def page(self, cursor: Any) -> tuple[list[Row], Any]:
        start = {"ExclusiveStartKey": cursor} if cursor else {}
        answer = self._dynamodb.scan(TableName=self.name, ConsistentRead=True, Limit=PAGE_ROWS, **start)
        return answer["Items"], answer.get("LastEvaluatedKey")

    def get(self, pk: str, sk: str) -> Row | None:
        key = {"pk": {"S": pk}, "sk": {"S": sk}}
        row: Row | None = self._dynamodb.get_item(TableName=self.name, Key=key, ConsistentRead=True).get("Item")
        return row

    def put(self, row: Row) -> None:
        self._dynamodb.put_item(TableName=self.name, Item=row)

    def add(self, rows: Sequence[Row]) -> None:
        def add_one(row: Row) -> None:
            with suppress(self._dynamodb.exceptions.ConditionalCheckFailedException):
                self._dynamodb.put_item(TableName=self.name, Item=row, ConditionExpression="attribute_not_exists(pk)")

        with ThreadPoolExecutor(_WRITERS) as pool:
            list(pool.map(add_one, rows))

    def secrets(self) -> dict[str, str]:
        path = self._secrets_path
        pages = self._ssm.get_paginator("get_parameters_by_path").paginate(
            Path=path.rstrip("/"), Recursive=True, WithDecryption=True
        )
        return {each["Name"].removeprefix(path): each["Value"] for each in pages.search("Parameters[]")}

    def put_secret(self, name: str, value: str) -> None:
        self._ssm.put_parameter(Name=self._secrets_path + name, Value=value, Type="SecureString")

    def object_names(self, prefix: str) -> Iterator[str]:
        pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix)
        return (each["Key"] for page in pages for each in page.get("Contents", []))

    def put_empty_objects(self, names: Sequence[str]) -> None:
        with ThreadPoolExecutor(_WRITERS) as pool:
            list(pool.map(lambda name: self._s3.put_object(Bucket=self._bucket, Key=name, Body=b""), names))


class FolderStorage:
    """A folder, laid out as `duework.local.persistence` does it. `later` is the same stack's, from after it."""

    _TABLE = resources.settings().table
    _SECRETS = f"/duework/{resources.STACK}/"

    def __init__(self, folder: Path, disk: Disk, later: Disk | None = None) -> None:
        self.name = str(folder.resolve())
        self._disk = disk
        self._disks = [disk, later] if later else [disk]

    def page(self, cursor: Any) -> tuple[list[Row], Any]:
        found = self._disk.page("item", after=cursor or "", limit=PAGE_ROWS)
        rows = [row for key, row in found if json.loads(key)[0] == self._TABLE]
        return rows, found[-1][0] if len(found) == PAGE_ROWS else None

    def get(self, pk: str, sk: str) -> Row | None:
        row: Row | None = self._disk.get("item", json.dumps([self._TABLE, pk, sk]))
        return row

    def put(self, row: Row) -> None:
        self._write([row])

    def add(self, rows: Sequence[Row]) -> None:
        self._write([row for row in rows if self.get(row["pk"]["S"], row["sk"]["S"]) is None])

    def _write(self, rows: list[Row]) -> None:
        self._disk.write(("item", json.dumps([self._TABLE, row["pk"]["S"], row["sk"]["S"]]), row) for row in rows)

    def secrets(self) -> dict[str, str]:
        found = (each for disk in reversed(self._disks) for each in disk.read("parameter"))
        return {name.removeprefix(self._SECRETS): value for name, value in found}

    def put_secret(self, name: str, value: str) -> None:
        self._disk.write([("parameter", self._SECRETS + name, value)])

    def object_names(self, prefix: str) -> Iterator[str]:
        return (name for name, _ in self._objects(prefix))

    def put_empty_objects(self, names: Sequence[str]) -> None:
        self._disk.write(("object", name, "") for name in names)

    def _objects(self, prefix: str) -> Iterator[tuple[str, str]]:
        for disk in self._disks:
            last = prefix
            while found := [each for each in disk.page("object", after=last, limit=100) if each[0].startswith(prefix)]:
                yield from found
                last = found[-1][0]

    @property
    def last_written_at(self) -> datetime | None:
        """Return what the stack's own clock said when it last wrote anything."""
        times = [disk.get("clock", "") for disk in self._disks]
        return max((datetime.fromisoformat(each) for each in times if each), default=None)

    def take_archive_and_clock(self, source: "FolderStorage") -> None:
        for name, body in source._objects(archive.PREFIX):
            self._disk.write([("object", name, body)])
        if source.last_written_at and not self.last_written_at:
            self._disk.write([("clock", "", stamp(source.last_written_at))])
