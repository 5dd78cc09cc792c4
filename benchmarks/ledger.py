"""A world that bills every call by AWS's rules. moto's own consumed capacity is wrong."""

import json
from collections import Counter
from math import ceil

from duework.local import resources
from duework.local.dynamo import writes_of
from duework_core.domain.times import seconds_between
from tests.support import template
from tests.support.world import World, running

LAMBDA_LOG_BYTES = 300  # START, END and REPORT
ITEM_OVERHEAD_BYTES = 100
INDEX_ENTRY_BYTES = 70 + ITEM_OVERHEAD_BYTES


def size(item):
    def of(kind, value):
        return (
            1 + ceil(len(value.strip("-0")) / 2)
            if kind == "N"
            else len("".join(value).encode())
            if kind in ("S", "SS")
            else 1
        )

    return sum(len(name) + of(*next(iter(value.items()))) for name, value in item.items())


def index_writes(before, after):
    """Count the writes to each index. They hold only keys: one write adds or removes an entry, and two move it."""
    writes = Counter()
    for index, keys in resources.INDEXES.items():
        old, new = (all(name in item for name in keys) and [item[name] for name in keys] for item in (before, after))
        if old != new:
            writes[index] = bool(old) + bool(new)
    return writes


class Ledger(World):
    def __init__(self, megabytes=None, **options):
        self.megabytes = template.megabytes() | (megabytes or {})
        self.used = Counter()
        super().__init__(aws_seconds=0.01, **options)

    def item(self, table, key):
        found = self.emulator.backend("dynamodb").get_item(table, key)
        return found.to_json()["Attributes"] if found else {}

    def apply(self, call):
        used, request = self.used, json.loads(call.body) if call.operation else {}
        used[f"calls by {running.get().function}"] += 1
        parts = [part for each in request.get("TransactItems", []) for part in each.values()]
        parts = parts or writes_of(call.operation, request)
        keys = [
            (
                part["TableName"],
                part.get("Key") or {name: part["Item"][name] for name in ("pk", "sk", "id") if name in part["Item"]},
            )
            for part in parts
        ]
        before = [self.item(*key) for key in keys]
        reply = super().apply(call)
        for old, new in zip(before, (self.item(*key) for key in keys), strict=True):
            # A write that is refused, and a transaction's condition check, are billed too.
            used["table writes"] += 1
            used["write units"] += ceil(max(size(old), size(new), 1) / 1024) * (2 if "TransactItems" in request else 1)
            for index, writes in index_writes(old, new).items():
                used.update({"write units": writes, f"writes to the {index} index": writes})
        answer = json.loads(reply[2]) if call.service == "dynamodb" else {}
        if call.operation == "GetItem":
            used["read units"] += ceil(max(size(answer.get("Item", {})), 1) / 4096)
        elif call.operation == "BatchGetItem":
            [wanted], [found] = request["RequestItems"].values(), answer["Responses"].values()
            [table] = request["RequestItems"]
            whole = (self.item(table, {"pk": each["pk"], "sk": each["sk"]}) for each in found)  # whatever is projected
            units = len(wanted["Keys"]) + sum(ceil(size(item) / 4096) - 1 for item in whole)
            used["read units"] += units / (1 if wanted.get("ConsistentRead") else 2)
        elif call.operation in ("Query", "Scan"):
            filtered_out = answer["ScannedCount"] - len(answer["Items"])
            items = answer["Items"]
            if "ProjectionExpression" in request and "IndexName" not in request:  # the whole item is billed
                items = [self.item(request["TableName"], {"pk": each["pk"], "sk": each["sk"]}) for each in items]
            read = sum(map(size, items)) + 100 * filtered_out
            used["read units"] += ceil(max(read, 1) / 4096) / (1 if request.get("ConsistentRead") else 2)
        elif call.service in ("sqs", "s3"):
            used[f"{call.service} requests"] += 1
            # Fair queuing is charged on each request that sends, receives or deletes a message with a group.
            used["fair queue requests"] += call.operation.endswith("MessageBatch") or b'"ReceiptHandle"' in reply[2]
        return reply

    def invoke(self, function, event):
        began_at = self.now
        reply = super().invoke(function, event)
        self.used.update({"invocations": 1, "api requests": function == "api", "log bytes": LAMBDA_LOG_BYTES})
        self.invocations["tick"] += function == "reconcile" and "Records" not in event
        if "aws:sqs" in str(event):  # Lambda's receive and delete
            self.used.update({"sqs requests": 2, "fair queue requests": 2})
        self.used["lambda GB-seconds"] += seconds_between(began_at, self.now) * self.megabytes[function] / 1024
        return reply

    def _take_line(self, line):
        super()._take_line(line)
        self.used["log bytes"] += len(json.dumps(line))

    def stored_bytes(self):
        """Return the bytes that records take in the table and in each index, with what DynamoDB adds to each."""
        stored = Counter()
        for each in self.emulator.backend("dynamodb").tables[self.settings.table].all_items():
            item = each.to_json()["Attributes"]
            if item["pk"]["S"].startswith(("re", "timer")):
                stored["table"] += size(item) + ITEM_OVERHEAD_BYTES
                stored.update(dict.fromkeys(index_writes({}, item), INDEX_ENTRY_BYTES))
        return stored
